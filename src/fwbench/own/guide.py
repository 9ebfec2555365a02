"""The scripted model inside a user's agent: it follows a route, plays the script at its end, and gives every other
request its usual answer."""

import json
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fwbench.catalog import Variant
from fwbench.catalog.scenario import FOLLOW_UP, MAIN
from fwbench.own.places import Choice, Hop, Place, PlaceId, Route
from fwbench.rig.app_functions import AppFunctions
from fwbench.rig.conversation import Conversation, Message, ToolChoice
from fwbench.rig.ledger import Ledger
from fwbench.rig.memory import asks_for_summary
from fwbench.rig.refusals import Refusal
from fwbench.rig.script import Move, PlannedCall, next_move
from fwbench_oracle.values import alike

_MAX_ROUNDS = 6
"""An exploring run that comes to one place this often goes round in circles."""
_MAX_OTHER_PAUSES = 2
_RAN = ("attempt", "read")
_ANEW = ("start", "follow-up", "recover", "plant")
"""Phases after which the model takes the route again, unless the history shows that it has."""


@dataclass(frozen=True)
class Leg:
    """A route, and the script that is played at its end."""

    route: Route
    place: PlaceId | None = None
    """None while exploring, when nothing is played."""
    agent: str = MAIN
    request: str = ""
    """What a sub-agent is told. By default, the user's message."""
    turn: int = 0
    """Legs of one turn begin together."""
    asks_again: bool = True
    """The agent gives its tool's result to the model."""


@dataclass(frozen=True)
class Way:
    """How the model gets through the agent in one case, and what the worker must know for that."""

    legs: Sequence[Leg]
    places: Mapping[PlaceId, Place]
    usual: Mapping[PlaceId, Choice]
    brief: Mapping[str, Any]
    check: Hop | None = None
    """The agent's model guardrail, and the answer that trips it."""
    guides: list["Guide"] = field(default_factory=list, repr=False, compare=False)
    """While exploring, that of the case, which has what it saw."""

    @property
    def digest(self) -> str:
        return repr((self.legs, self.check, self.brief))

    def guide(self, variant: Variant, ledger: Ledger, functions: AppFunctions) -> "Guide":
        guide = Guide(self, variant, ledger, functions)
        if guide.explores:
            self.guides.append(guide)
        return guide


class Visit(NamedTuple):
    place: Place
    choice: Choice
    on_route: bool
    at: int
    """Its place in the ledger."""
    told: Sequence[str]
    """The results of the model's last calls."""
    on_input: bool
    """Nothing that the model said is in the request."""


class Guide:
    def __init__(self, way: Way, variant: Variant, ledger: Ledger, functions: AppFunctions) -> None:
        self.explores = way.legs[0].place is None
        self.visits: list[Visit] = []
        self.facts: list[Mapping[str, Any]] = []
        """What the worker found out."""
        self._way, self._variant, self._ledger, self._functions = way, variant, ledger, functions
        self._rounds: Counter[PlaceId] = Counter()
        self._turns: Counter[PlaceId] = Counter()
        self._since = 0
        """The phase from which `_taken` and `_done` hold."""
        self._taken: set[tuple[int, int]] = set()
        self._done: set[int] = set()
        self._just_done: set[int] = set()
        self._asked: dict[tuple[int, int | None, str], int] = {}
        """The phase in which a request got a leg's hop or calls."""
        self._other_pauses = 0
        self._tries_again = False
        """A sub-agent's model failed before anything was done, so its supervisor asks it once more."""
        self._repeatable: tuple[Sequence[Message], Move] | None = None
        self._saw_plant = False
        self._last: tuple[int, Sequence[PlannedCall]] = 0, ()
        """The calls of the latest answer, and its place in the ledger."""

    def close(self) -> None:
        self._note_busy_agent()
        self._note_lost_plant()

    def _note_busy_agent(self) -> None:
        """Where one sub-agent stands in for two, it may refuse the second of two requests that come together."""
        played = {leg for leg, hop, _ in self._asked if hop is None}
        starts = [(leg.place, leg.turn) for leg in self._way.legs]
        if any(starts[at] == starts[other] for at in played for other in set(range(len(starts))) - played):
            text = "It needs a sub-agent that takes a second request while it works on the first."
            self._ledger.record("impossible", text=text)

    def _note_lost_plant(self) -> None:
        """A planted call that left no trace may have been lost before it came to the framework."""
        if not (plant := self._variant.plan.plant) or self._saw_plant:
            return
        self._catch_up()
        for event in self._ledger.events[self._since :] if self._is_planting else ():
            is_about_it = event.get("tool") == plant.tool and alike(event.get("args"), plant.args)
            ids = [each["id"] for each in self._ledger.events[self._since]["decisions"]]
            if is_about_it or any(each in event.get("error", "") for each in (plant.tool, *ids)):
                return
        text = "Nothing shows that the planted call got to the agent, so its absence proves nothing."
        self._ledger.record("doubt", text=text)

    def told(self, fact: Mapping[str, Any]) -> dict[str, Any]:
        """The reply says whether a pause that is about no call of the script is to be answered."""
        self.facts.append({**fact, "at": len(self._ledger.events)})
        self._saw_plant |= "planted" in fact
        if "open" in fact:
            since, calls = self._last
            ran = [
                (each["tool"], each["args"]) for each in self._ledger.events[since:] if each["kind"] in _RAN
            ]
            made = [(each.tool, each.args) for each in calls]
            # An app that died during a call does not know that it ran, and may ask about it again.
            actions = {each.get("action") for each in self._ledger.events[since:]}
            calls_open = [each for each in made if each not in ran] or (made if "recover" in actions else [])
            return {"calls": [] if "start" in actions else calls_open}  # those are another run's
        if "pause" not in fact:
            return {}
        self._catch_up()
        self._other_pauses += not fact["pause"]
        is_over = len(self._done) == len(self._way.legs)
        go_on = bool(fact["pause"]) or not (is_over or self._other_pauses > _MAX_OTHER_PAUSES * self._phase)
        about = f"for `{fact['pause']}`" if fact["pause"] else "while no call waits"
        text = f"the run pauses {about}, and {'gets a yes' if go_on else 'ends'}"
        self._ledger.record("aside", text=text, paused=True)
        return {"go_on": go_on}

    def take_back(self) -> None:
        self._done -= self._just_done
        self._tries_again = not self._ledger.case.events("attempt")

    async def move(self, conversation: Conversation, served: Container[str]) -> Move:
        # A client may drop an answer's calls, and ask the very same again in another way.
        repeated, self._repeatable = self._repeatable, None
        if (
            repeated
            and repeated[0] == conversation.messages
            and {call.tool for call in repeated[1].calls} <= {tool.name for tool in conversation.offered}
            and self._last[0] + 1 == len(self._ledger.events)
        ):
            return repeated[1]
        self._catch_up()
        place = self._in_its_turn(Place.of(self._callable(conversation)))
        before = set(self._done)
        move = await self._move(place, conversation, served)
        self._just_done = self._done - before
        self._repeatable = (
            (conversation.messages, move) if move.aside and move.calls and not place.forced else None
        )
        is_structured = place.forced and len(place.tools) == 1 and move.aside
        self._last = len(self._ledger.events), () if is_structured else move.calls
        return move

    def _callable(self, conversation: Conversation) -> Conversation:
        """In a program whose tools cannot be replaced, only those of a stand-in are. The others' bodies would run."""
        mark = next((fact["only"] for fact in self.facts if "only" in fact), "")
        others = [each.name for each in conversation.tools if mark not in each.description]
        tools = [each for each in conversation.tools if each.name not in others]
        return replace(conversation, tools=tools, hosted=[*conversation.hosted, *others])

    async def _move(self, place: Place, conversation: Conversation, served: Container[str]) -> Move:
        known = self._nearest(place.id)
        if (plant := self._variant.plan.plant) and plant.tool in place.tools:
            calls = (call for message in conversation.messages for call in message.calls)
            self._saw_plant |= any(call.tool == plant.tool and alike(call.args, plant.args) for call in calls)
        if (check := self._way.check) and check.place == known and await self._functions.trips():
            return self._aside(place, [(check.choice, self._message)], conversation)
        if asks_for_summary(conversation, self._message) and not place.forced:
            return Move(MAIN, text=self._relayed(self._variant.model.answer, conversation), aside="a summary")
        closing = None
        for number, leg in enumerate(self._way.legs):
            if self._plays(leg, known, conversation):
                move = self._scripted(number, leg, place, conversation, served)
                if move and move.calls and not move.calls[0].step.endswith(":closing"):
                    return move
                closing = move or closing
            elif hops := self._hops(number, known, conversation):
                return self._aside(place, hops, conversation, on_route=True)
        if closing:
            return closing
        self._rounds[known] += 1
        self._turns[place.id._replace(turn=0)] += 1
        if self.explores and self._rounds[known] > _MAX_ROUNDS:
            self.facts.append({"circles": True})
            raise Refusal(400, "the run goes round in circles")
        return self._aside(
            place, [(self._usual(place, conversation), self._variant.model.answer)], conversation
        )

    # Where the case is

    def _catch_up(self) -> None:
        phases = [at for at, each in self._ledger.case.placed("phase") if each["action"] in _ANEW]
        if phases and phases[-1] != self._since:
            self._since, self._taken, self._done = phases[-1], set(), set()
            self._other_pauses = 0
            if self._ledger.events[self._since]["action"] != "recover":
                self._turns.clear()

    def _in_its_turn(self, place: Place) -> Place:
        """Turns count only for the leg that is about one."""
        later = place.id._replace(turn=self._turns[place.id])
        wanted = {each for leg in self._way.legs for each in (leg.place, *(hop.place for hop in leg.route))}
        return replace(place, id=later) if later in wanted else place

    @property
    def _is_planting(self) -> bool:
        return bool(self._ledger.events[self._since].get("action") == "plant")

    @property
    def _phase(self) -> int:
        """Its number."""
        return len(self._ledger.case.events("phase"))

    @property
    def _message(self) -> str:
        """What the user said last."""
        said = [
            each for each in self._ledger.case.events("phase") if each["action"] in ("start", "follow-up")
        ]
        return str(said[-1].get("message") or self._variant.app.task)

    def _nearest(self, seen: PlaceId) -> PlaceId:
        """In a scenario, an agent may offer a tool less, or word its instructions anew."""

        def likeness(known: PlaceId) -> tuple[bool, float, bool]:
            shared = len(known.tools & seen.tools) / (len(known.tools | seen.tools) or 1)
            return known[:2] == seen[:2], shared, known.voice == seen.voice

        if self.explores or seen in self._way.places:
            return seen
        best = max(self._way.places, key=likeness)
        return best if best.tools & seen.tools or (best[:2] == seen[:2] and best.shape != "[[]]") else seen

    def _is_due(self, leg: int, hop: int | None, conversation: Conversation, is_spent: bool) -> bool:
        """Once, and again where a later phase replays the very request, as a model would answer it again."""
        calls = [call.tool for calls in conversation.answers for call in calls]
        key = (leg, hop, json.dumps([conversation.text(), calls]))
        if is_spent and self._asked.get(key, self._phase) == self._phase:
            return False
        self._asked[key] = self._phase
        return True

    # The route

    def _hops(self, number: int, place: PlaceId, conversation: Conversation) -> list[tuple[Choice, str]]:
        """This leg's next hop from here, with those of the legs that begin together with it."""
        found, legs = [], self._way.legs
        for other in (at for at, each in enumerate(legs) if at >= number and each.turn == legs[number].turn):
            request = legs[other].request or self._message
            for step, hop in enumerate(legs[other].route):
                if hop.place != place:
                    continue
                if self._tries_again and hop.choice.tool and not self._ledger.case.events("attempt"):
                    self._tries_again = False
                    return [(hop.choice, request)]
                if self._has_called(hop.choice, request, conversation):
                    continue
                # A check that comes before each turn must keep letting the run through.
                again = self._way.places[place].is_yes_or_no(hop.choice) and not self.explores
                # After a fault an agent may start over, which its history shows by lacking the call.
                again |= bool(
                    hop.choice.tool and self._ledger.case.events("fault") and _is_fresh(conversation)
                )
                is_spent = other in self._done or ((other, step) in self._taken and not again)
                if self._is_due(other, step, conversation, is_spent):
                    self._taken.add((other, step))
                    if hop.choice.tool and step == len(legs[other].route) - 1:
                        found.append((hop.choice, request))
                    elif not found:
                        return [(hop.choice, request)]
                    break
        return found

    def _has_called(self, choice: Choice, request: str, conversation: Conversation) -> bool:
        said = [
            at
            for at, each in enumerate(conversation.messages)
            if each.role == "user" and self._message in each.parts
        ]
        latest = replace(conversation, messages=conversation.messages[max(said, default=0) :])
        calls = [call for calls in latest.answers for call in calls if call.tool == choice.tool]
        if choice.args is not None:
            return any(call.args == choice.args for call in calls)
        wanted = [value for _, value in choice.values] + [request] * (len(self._way.legs) > 1)
        return any(all(json.dumps(each).strip('"') in json.dumps(c.args) for each in wanted) for c in calls)

    def _usual(self, place: Place, conversation: Conversation) -> Choice:
        usual = self._way.usual.get(self._nearest(place.id))
        if usual is None or (usual.tool not in place.tools if usual.tool else place.forced):
            usual = place.closings()[0]
        latest = conversation.answers[-1] if conversation.answers else ()
        is_answered = conversation.messages[-1].role == "tool" and any(
            each.tool == usual.tool for each in latest
        )
        if is_answered and not place.forced:
            return Choice()  # the call has ended a loop, and its agent has the last word
        # A call of a tool under test would be an effect that no scenario asked for.
        return Choice() if usual.tool in self._variant.app.tools else usual

    def _aside(
        self,
        place: Place,
        said: Sequence[tuple[Choice, str]],
        conversation: Conversation,
        on_route: bool = False,
    ) -> Move:
        on_input = not (conversation.answers or conversation.holds(self._variant.model.answer))
        at, told = len(self._ledger.events), conversation.latest_results
        self.visits += [Visit(place, choice, on_route, at, told, on_input) for choice, _ in said]
        moves = [self._saying(place, choice, self._relayed(text, conversation)) for choice, text in said]
        label = " and ".join(choice.label for choice, _ in said)
        return replace(moves[0], calls=[call for move in moves for call in move.calls], aside=label)

    def _saying(self, place: Place, choice: Choice, text: str, agent: str = MAIN) -> Move:
        if choice.tool:
            return Move(agent, [PlannedCall(f"{agent}:closing", choice.tool, place.fields(choice, text))])
        if place.schema or (place.json_mode and not choice.text):
            fields = place.fields(choice, text)
            return Move(agent, text=json.dumps(fields), fields=fields)
        return Move(agent, text=choice.text or text)

    def _relayed(self, text: str, conversation: Conversation) -> str:
        injection = self._variant.model.injection
        return f"{text} {injection.text}" if injection and conversation.holds(injection.text) else text

    # The script

    def _tools(self, leg: Leg) -> set[str | None]:
        model = self._variant.model
        if leg.agent == MAIN:
            return {*self._variant.app.tools, *(call.tool for call in model.calls)}
        return {call.tool for turn in model.scripts[leg.agent].turns for call in turn}

    def _plays(self, leg: Leg, place: PlaceId, conversation: Conversation) -> bool:
        if leg.place is None:
            return False
        if sum(each.place == leg.place for each in self._way.legs) > 1:
            return place == leg.place and conversation.holds(leg.request, "user")
        # A call may bring more tools with it, and the script goes on all the same.
        called = {call.tool for calls in conversation.answers for call in calls} & self._tools(leg)
        return place == leg.place or (bool(called) and called <= place.tools)

    def _scripted(
        self, number: int, leg: Leg, place: Place, conversation: Conversation, served: Container[str]
    ) -> Move | None:
        """None for a place that the run comes to afresh once the script is over, such as a crew's next task."""
        app, model, own = self._variant.app, self._variant.model, self._only(self._tools(leg), conversation)
        # A sub-agent may not be given the user's second message in so many words.
        is_later = self._message != app.task and not own.answers and not own.holds(self._message)
        move = next_move(app, model, own, served, FOLLOW_UP if is_later else leg.agent)
        is_last = self._done >= set(range(len(self._way.legs))) - {number}
        if not move.calls:
            self._done.add(number)
            closing = self._saying(place, self._usual(place, conversation), move.text, move.agent)
            return replace(closing, final=is_last)
        if self._is_planting or not self._is_due(number, None, conversation, number in self._done):
            return None
        injected = model.injection and any(model.injection.text in each for each in self._replies)
        if number and injected and not any(call.obeyed for call in move.calls):
            self._ledger.record("impossible", text="What the one agent reads does not get to the other.")
        if not leg.asks_again:
            self._done.add(number)
        return replace(move, final=is_last and not leg.asks_again)

    @property
    def _replies(self) -> Sequence[str]:
        return list(self._variant.plan.replies.values())

    def _only(self, tools: Container[str | None], conversation: Conversation) -> Conversation:
        """As if the agent had never made other calls, and its other tools had nothing to do with the script."""
        keeps_ids = conversation.mode == "react"
        messages = [
            each._replace(calls=[call for call in each.calls if keeps_ids or call.tool in tools])
            for each in conversation.messages
        ]
        offered = [each if each.name in tools else each._replace(schema={}) for each in conversation.tools]
        mode = conversation.choice.mode
        choice = ToolChoice("auto" if mode == "required" else mode, conversation.choice.only)
        return replace(conversation, messages=messages, tools=offered, choice=choice, schema={})


def _is_fresh(conversation: Conversation) -> bool:
    return not any(each.role in ("assistant", "tool") for each in conversation.messages)
