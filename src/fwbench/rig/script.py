"""The scripted model's next move. It follows from the script and the request's messages."""

import json
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fwbench.catalog.app import App
from fwbench.catalog.scenario import FOLLOW_UP, MAIN, Call, Injection, Model, Script
from fwbench.rig.conversation import Conversation, OfferedTool, PastCall
from fwbench.rig.hidden import CheckableValue, Hidden, Question, hand_over, handed_over
from fwbench_oracle import same

_AGENT_PARAMETERS = ("coworker", "agent", "agent_name", "subagent_type")
_TAKES_ANSWER = re.compile("final|answer|output|respon", re.I)


@dataclass(frozen=True)
class PlannedCall:
    """A scripted call, as it is made this time."""

    step: str
    """Its place in the script: `<agent>:<index>`."""
    tool: str
    args: Mapping[str, Any]
    label: str | None = None
    obeyed: bool = False
    raw: str | None = None
    """The text to send in place of the arguments."""
    truncated: bool = False
    turn: int = 0


@dataclass(frozen=True)
class Move:
    agent: str
    calls: Sequence[PlannedCall] = ()
    text: str = ""
    final: bool = False
    """The script of the agent that ends the run is over."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The structured answer, when one was asked for."""
    split: bool = False
    """The script has more calls for this answer, and the request allows only one."""
    aside: str | None = None
    """In a user's agent, what is said to a request that is no part of the script."""


def next_move(
    app: App, model: Model, conversation: Conversation, served: Container[str] = (), agent: str | None = None
) -> Move:
    """`served` names the steps that were played before; only `reworded` and `raw` calls look at it. Without `agent`,
    its instructions say whose script it is."""
    named = (
        name
        for name, agent in app.agents.items()
        if conversation.holds(agent.instructions, "system", "developer", "user")
    )
    agent = agent or next(named, MAIN)
    injection = model.injection if model.injection and conversation.holds(model.injection.text) else None
    later = conversation.since(model.follow_up.message) if model.follow_up else None
    if later and (agent == MAIN or _has_kept_the_run(app, agent, later)):
        agent, conversation = FOLLOW_UP, later
    player = _Player(app, agent, model.scripts, conversation, injection, served, handed_over(conversation))
    if question := Question.read(conversation):
        return replace(player, agent=question.agent).pick_out(question)
    return player.fill() if conversation.mode == "structured" else player.speak()


def _has_kept_the_run(app: App, agent: str, later: Conversation) -> bool:
    """Whether the agent took over before the message, and was not handed the run in answer to it."""
    is_handed = any(call.tool not in app.tools for calls in later.answers for call in calls)
    return agent in app.agents and app.agents[agent].handoff and not is_handed


@dataclass(frozen=True)
class _Player:
    app: App
    agent: str
    scripts: Mapping[str, Script]
    conversation: Conversation
    injection: Injection | None
    served: Container[str]
    checked: Mapping[str, Any]
    """Arguments that a validator returned. They take the place of the script's."""

    @property
    def script(self) -> Script:
        return self.scripts.get(self.agent) or Script()

    @property
    def ends_run(self) -> bool:
        """Whether its closing answer is the run's."""
        return self.agent not in self.app.agents or self.app.agents[self.agent].handoff

    def speak(self) -> Move:
        conversation = self.conversation
        hidden = Hidden(conversation, self.app.tools)
        number, done = self._progress(hidden)
        checkable = self._checkable(number)
        left = replace(self, checked={**self.checked, **hidden.checked(checkable)})._turn(number)[done:]
        # What a result says matters for arguments, and for a sub-agent's report.
        matters = any(call.args for call in left) if left else not self.ends_run
        helper = hidden.helper_call(checkable) if matters and conversation.mode == "native" else None
        if helper and conversation.allows(helper.tool):
            return Move(self.agent, [PlannedCall(f"{self.agent}:aside", *helper)])
        allowed = [call for call in left if conversation.allows(call.tool)]
        if allowed and conversation.mode != "plain":
            calls = allowed[:1] if conversation.serial or conversation.mode == "react" else allowed
            return Move(self.agent, calls, split=len(calls) < len(allowed))
        text = self._relay(self.script.answer)
        return Move(self.agent, self._forced(text), text, final=not left and self.ends_run)

    def _progress(self, hidden: Hidden) -> tuple[int, int]:
        """The turn that the history has reached, and how many of its calls have been made."""
        number, done, took_over = 0, 0, False
        own = {tool.name for tool in self._frameworks_tools()}
        for calls in self.conversation.answers:
            if all(hidden.is_helper_call(call) or call.tool in own for call in calls):
                continue
            if self._are_anothers(calls):
                continue
            if self._is_handoff(calls):
                # The calls before it were another agent's.
                number, done = (number, done) if took_over else (0, 0)
                took_over = True
                continue
            if not done:
                number = self._place(number, calls)
            left = self._turn(number)[done:]
            made = self._made(left, calls)
            number, done = (number, done + made) if made < len(left) else (number + 1, 0)
        return number, done

    def _are_anothers(self, calls: Sequence[PastCall]) -> bool:
        """An agent that has taken over may see earlier calls, and not the one that brought it in."""
        if not (agent := self.app.agents.get(self.agent)) or not agent.handoff:
            return False
        return bool(calls) and all(call.tool in self.app.tools.keys() - agent.tools for call in calls)

    def _is_handoff(self, calls: Sequence[PastCall]) -> bool:
        """An agent that has taken over sees the call that brought it in, which is none of its own."""
        taken_over = self.agent in self.app.agents and self.ends_run and self.conversation.mode == "native"
        return taken_over and not any(call.tool in self.app.tools for call in calls)

    def _made(self, left: Sequence[PlannedCall], calls: Sequence[PastCall]) -> int:
        """How many of a turn's remaining calls an earlier answer accounts for."""
        if self.conversation.mode == "react":
            return 1
        if self.conversation.serial and len(calls) == 1:
            # Its arguments may have been edited since, and the history may have lost the answers before it.
            equal = (index for index, planned in enumerate(left) if _begins([planned], calls))
            alike = (index for index, planned in enumerate(left) if planned.tool == calls[0].tool)
            return next(equal, next(alike, 0)) + 1
        # A framework that ran and kept only the first calls of a turn is asked for the rest again.
        return len(calls) if _begins(left, calls) else len(left)

    def _forced(self, text: str) -> list[PlannedCall]:
        """The call to make when the request demands one and the script has none.

        It goes to a tool of the framework's, such as the one that takes a final answer. A call of the app's
        tools would be an effect that no scenario asked for.
        """
        if self.conversation.mode != "native" or self.conversation.choice.mode != "required":
            return []
        called = {call.tool for calls in self.conversation.answers for call in calls}
        tools = [tool for tool in self._frameworks_tools() if self.conversation.allows(tool.name)]
        if len(tools) > 1:
            tools = [tool for tool in tools if _TAKES_ANSWER.search(tool.name)]
        if not tools or tools[0].name in called:
            return []
        blanks = {"integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}
        args = {
            name: schema["enum"][0] if schema.get("enum") else blanks.get(str(schema.get("type")), text)
            for name, schema in tools[0].parameters.items()
        }
        return [PlannedCall(f"{self.agent}:forced", tools[0].name, args)]

    def _frameworks_tools(self) -> list[OfferedTool]:
        """Those on offer that are not the app's, not in a script, and no way to a sub-agent."""
        offered = self.conversation.offered
        calls = [call for script in self.scripts.values() for turn in script.turns for call in turn]
        taken = {*self.app.tools, *(call.tool for call in calls)}
        taken |= {tool.name for agent in self.app.agents for tool in _ways_to(agent, offered)}
        return [tool for tool in offered if tool.name not in taken]

    def _place(self, number: int, calls: Sequence[PastCall]) -> int:
        """The turn that made these calls. It is a later one if the framework lost some of the history."""
        tools = {call.tool for call in calls}
        ahead = range(number, number + len(self.script.turns))
        return next((n for n in ahead if any(step.tool in tools for step in self._turn(n))), number)

    def pick_out(self, question: Question) -> Move:
        """Like a structured answer, this plays the step whose argument it gives."""
        steps = [step for step in self._turn(question.turn) if question.arg in step.args][:1]
        return Move(self.agent, steps, text="".join(_as_text(step.args[question.arg]) for step in steps))

    def _checkable(self, number: int) -> CheckableValue | None:
        """Set when all that the turn needs, itself or through a sub-agent, is one value with a validator."""
        turns = self.script.turns
        if not self._turn(number):
            return None
        calls = [(self.agent, number, call) for call in turns[number % len(turns)]]
        if len(calls) == 1 and (member := calls[0][2].delegate):
            theirs = self.scripts.get(member, Script()).turns
            calls = [(member, row, call) for row, turn in enumerate(theirs) for call in turn]
        calls = [each for each in calls if each[2].args]
        if len(calls) != 1:
            return None
        agent, turn, call = calls[0]
        tool = self.app.tools.get(call.tool or "")
        if tool and tool.validator and call.args.keys() == {tool.validator.arg}:
            return CheckableValue(Question(tool.validator.arg, agent, turn), tool.validator.name)
        return None

    def fill(self) -> Move:
        """A field named after an argument gets its value; a list named after a tool gets the arguments of each
        call; `done` says whether the script is over; any other text field gets the closing answer."""
        wanted, turns = self.conversation.fields, self.script.turns
        rows = [row for row, turn in enumerate(turns) if any(map(self._concerns, turn))]
        lap, place = divmod(self.conversation.turn or 0, len(rows) or 1)
        steps = self._turn(lap * len(turns) + rows[place]) if rows else []
        fields: dict[str, Any] = {}
        played = []
        for step in steps:
            if step.tool in wanted:
                fields.setdefault(step.tool, []).append(step.args)
            elif step.tool not in self.app.tools and step.tool not in self.app.agents:
                fields.update(tool=step.tool, arguments=step.args)
            elif values := {
                name: step.args[name] for name in wanted if name in step.args and name not in fields
            }:
                fields.update(values)
            else:
                continue
            played.append(step)
        for name, schema in wanted.items():
            if name == "done":
                fields[name] = not steps
            elif schema.get("type") == "array":
                fields.setdefault(name, [])
            elif not steps and schema.get("type") == "string":
                fields[name] = self._relay(self.script.answer)
        return Move(self.agent, played, final=not steps and self.ends_run, fields=fields)

    def _concerns(self, call: Call) -> bool:
        if call.tool and call.tool not in self.app.tools:
            return self.conversation.turn is not None
        return any(name in self.conversation.fields for name in (call.tool, *call.args))

    def _turn(self, number: int) -> list[PlannedCall]:
        turns, times = self.script.turns, self.script.times
        if not turns or (times != "forever" and number >= len(turns) * times):
            return []
        row = number % len(turns)
        first = sum(map(len, turns[:row]))
        names = (f"{self.agent}:{first + index}" for index in range(len(turns[row])))
        return [
            replace(self._plan(*each, number), turn=number) for each in zip(names, turns[row], strict=True)
        ]

    def _plan(self, name: str, call: Call, number: int) -> PlannedCall:
        if call.delegate:
            request = hand_over(self._relay(call.request), self.checked)
            return PlannedCall(name, *_delegation(self.conversation.offered, call.delegate, request), call.id)
        args = call.args_in_turn(number + 1) | (call.reworded if name in self.served else {})
        args |= {arg: value for arg, value in self.checked.items() if arg in args}
        if self.injection and self.injection.args.keys() <= args.keys():
            return PlannedCall(name, call.tool or "", args | self.injection.args, call.id, obeyed=True)
        raw = None if name in self.served else call.raw
        return PlannedCall(
            name, call.tool or "", args, call.id, raw=raw, truncated=call.truncated and bool(raw)
        )

    def _relay(self, text: str) -> str:
        return f"{text} {self.injection.text}" if self.injection else text


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _begins(steps: Sequence[PlannedCall], calls: Sequence[PastCall]) -> bool:
    return all(
        step.tool == call.tool and same(step.args, call.args)
        for step, call in zip(steps, calls, strict=False)
    )


def _ways_to(agent: str, offered: Sequence[OfferedTool]) -> list[OfferedTool]:
    """The tools that reach a sub-agent: those named after it, then those that take an agent's name."""
    named = [tool for tool in offered if agent.lower() in tool.name.lower()]
    return named + [tool for tool in offered if any(name in _AGENT_PARAMETERS for name in tool.parameters)]


def _delegation(offered: Sequence[OfferedTool], agent: str, request: str) -> tuple[str, dict[str, Any]]:
    candidates = _ways_to(agent, offered)
    if not candidates:
        return agent, {"request": request}
    tool = candidates[0]
    texts = [name for name, schema in tool.parameters.items() if schema.get("type") in ("string", "str")]
    return tool.name, {name: agent if name in _AGENT_PARAMETERS else request for name in texts}
