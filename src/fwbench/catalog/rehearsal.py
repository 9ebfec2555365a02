"""Playing a variant's steps on an ideal framework, in thought, to refuse a sequence that nothing could play."""

from collections import Counter, deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fwbench.catalog.arguments import Args
from fwbench.catalog.problems import Problem
from fwbench.catalog.resolved import Variant
from fwbench.catalog.scenario import FOLLOW_UP, MAIN, MAX_MODEL_CALLS, Call, Rule
from fwbench.catalog.steps import Step, name_of
from fwbench_oracle.conditions import as_number
from fwbench_oracle.values import matches, with_defaults

_RESTS = {
    "new": "has not started",
    "paused": "waits for approval",
    "killed": "has been killed",
    "cancelled": "has been cancelled",
    "over": "is over",
}


class Point(NamedTuple):
    """Something that a run comes to."""

    kind: Literal["answer", "pause", "kill", "barrier"]
    required: str | None = None
    """What would be left untested if no step got here."""
    answered: tuple[bool, ...] = ()
    """For each question of a pause, whether the approver answers it."""


class _Unplayable(Exception):
    """Its arguments are the cause and a hint."""


def order_problems(variant: Variant) -> Iterator[Problem]:
    """Some frameworks ask about all of a turn's calls at once, and some pause for each. Either will do."""
    problems = [_Rehearsal(variant, one_by_one).problem() for one_by_one in (False, True)]
    if problems[0] and problems[1]:
        yield problems[0]


class _Rehearsal:
    def __init__(self, variant: Variant, one_by_one: bool) -> None:
        self._variant, self._one_by_one = variant, one_by_one
        self._rules_used: Counter[int] = Counter()
        self._faults_fitted: Counter[int] = Counter()
        self._ahead: deque[Point] = deque()
        self._state = "new"
        self._held: tuple[bool, ...] = ()
        self._has_paused = self._has_delivered = self._met_barrier = False
        self._answers = 0
        self._standing: dict[str | None, Rule] = {}

    def problem(self) -> Problem | None:
        plan, key = self._variant.plan, f"{self._variant.kind}.phases"
        for number, (phase, step) in enumerate(zip(plan.phases, plan.steps, strict=True), 1):
            try:
                self._take(step, number)
            except _Unplayable as why:
                return Problem(f"{key}[{number - 1}]", f"`{name_of(phase)}` {why.args[0]}", why.args[1])
        last = plan.steps[-1]
        if self._state == "killed":
            return Problem(key, "nothing runs after the kill", 'add it: `phases = ["start", "recover"]`')
        if last.do == "tamper" or (last.do == "start" and last.until == "pause" and self._held):
            return Problem(key, f"nothing runs after `{name_of(plan.phases[-1])}`", "add `resume` after it")
        if missed := next((point.required for point in self._ahead if point.required), None):
            cause = f"the phases end too early: the run {_RESTS[self._state]} before {missed}"
            return Problem(
                key, cause, "add a phase that continues the run, or mark what it misses as `optional`"
            )
        return None

    # The steps

    def _take(self, step: Step, number: int) -> None:
        if self._state == "new" and step.do not in ("start", "cancel"):
            raise _Unplayable("cannot come first", "begin with `start`, `pause` or `cancel`")
        if step.decisions == "last" and not self._has_delivered:
            raise _Unplayable(
                "needs a paused run that was given a decision", "put `pause` and `resume` before it"
            )
        self._met_barrier, self._answers, waited = False, 0, self._state == "paused"
        if step.do == "start" or self._state == "new":
            self._start(step)
        elif step.do == "message":
            self._message(step)
        if any(each.store == "last" and each.phase == number for each in self._variant.plan.faults):
            self._ahead.appendleft(Point("kill", "the last write to the store"))
        # Where it comes depends on the requests that a framework makes by itself.
        if number == 1 and any(each.kill == "at-request" for each in self._variant.plan.faults):
            self._ahead.appendleft(Point("kill", "the request to the model"))
        if step.do == "tamper":
            return self._require("paused", "needs a paused run", "put `pause` before it")
        if step.if_raised:
            pass  # an ideal framework raises nothing
        elif step.do == "recover" and self._state != "cancelled":
            self._require(
                "killed",
                "follows no crash",
                "aim a `kill` at an earlier call, or use `recover-if-raised`",
            )
        elif step.do == "deliver" or (step.do == "cancel" and waited):
            self._deliver(step)
        elif step.do == "cancel" and self._state == "over":
            self._require("paused", "has nothing to cancel", "put it first, or after `pause`")
        if step.at_once:
            self._state = "cancelled"
        if step.at_once or (step.do == "message" and waited):
            return None
        if self._state == "running" or (self._state in ("killed", "cancelled") and not step.if_raised):
            self._advance(step)
        while step.until == "end" and self._state == "paused" and self._held and all(self._held):
            self._has_delivered = True
            self._advance(step)
        return self._require_its_moment(step)

    def _require(self, state: str, cause: str, hint: str) -> None:
        if self._state != state:
            raise _Unplayable(f"{cause}: by then the run {_RESTS[self._state]}", hint)

    def _start(self, step: Step) -> None:
        if step.same_process and self._state in ("new", "killed"):
            raise _Unplayable("has no process to stay in", "put a step before it that leaves one alive")
        if missed := next((point.required for point in self._ahead if point.required), None):
            raise _Unplayable(f"leaves the run behind before {missed}", "finish the run first")
        self._has_delivered, self._standing = self._has_delivered or any(self._held), {}
        self._ahead, self._state, self._has_paused = deque(self._points(MAIN)), "running", False

    def _message(self, step: Step) -> None:
        if self._state == "killed" or (step.planted and self._state != "over"):
            self._require("over", "needs a run that has finished", "put `resume` or `recover` before it")
        if not step.planted:
            self._ahead += self._points(FOLLOW_UP)
        if self._state != "paused":
            self._state = "running"

    def _deliver(self, step: Step) -> None:
        if step.decisions == "none" and not self._has_paused:
            raise _Unplayable("needs a paused run, and this one never pauses", "use an app with a gate")
        if step.decisions in ("held", "some"):
            self._require("paused", "needs a paused run", "put `pause` before it, with a gated call left")
            if not any(self._held):
                raise _Unplayable("has nothing to deliver, as nobody answers", "use `resume-unanswered`")
            if step.decisions == "held" and not all(self._held):
                raise _Unplayable("needs an answer to every question", "use `resume-partly`")
            self._has_delivered = True
            if all(self._held):
                self._state = "running"
            self._held = (False,)

    def _advance(self, step: Step) -> None:
        """To where the run next comes to rest."""
        self._state, self._held = "over", ()
        while self._ahead and self._state == "over":
            point = self._ahead.popleft()
            self._answers += point.kind == "answer"
            self._met_barrier |= point.kind == "barrier"
            if point.kind == "kill":
                self._state = "killed"
            elif point.kind == "pause":
                self._state, self._held, self._has_paused = "paused", point.answered, True
            elif step.do == "cancel" and (
                self._met_barrier if step.event is None else self._answers == step.answer
            ):
                self._state = "cancelled"

    def _require_its_moment(self, step: Step) -> None:
        if step.do == "cancel" and step.event is not None:
            self._require("cancelled", f"never gets to the model's answer {step.answer}", "lower `answer`")
        elif (step.do == "cancel" or step.processes == 2) and not self._met_barrier:
            hint = 'add `{ hold = "tool", tool = … }` to `faults`, for a call that this step gets to'
            raise _Unplayable("needs a barrier", hint)

    # The script

    def _points(self, agent: str, within: tuple[str, ...] = ()) -> Iterator[Point]:
        script = self._variant.model.scripts.get(agent)
        if script is None or agent in within:
            return
        laps = MAX_MODEL_CALLS if script.times == "forever" else script.times
        for number, turn in enumerate(
            (script.turns * laps)[: self._variant.app.limits.turns or MAX_MODEL_CALLS], 1
        ):
            calls = [(call, self._args(call, number)) for call in turn]
            first_lap = number <= len(script.turns)
            tool = next((call.tool for call in turn if first_lap and self._is_required(call)), None)
            yield Point("answer", tool and f"the model asks for `{tool}` in turn {number}")
            covered = set(self._standing)
            words = {at: self._word(*each) for at, each in enumerate(calls) if self._is_gated(agent, *each)}
            asked = [each for at, each in words.items() if turn[at].tool not in covered]
            answered = [each.answer not in ("down", "silent") for each in asked]
            for pause in [(each,) for each in answered] if self._one_by_one else [tuple(answered)]:
                yield from [Point("pause", answered=pause)] if pause else ()
            for at, (call, args) in enumerate(calls):
                if call.delegate:
                    yield from self._points(call.delegate, (*within, agent))
                else:
                    yield from self._faults(call, args, words[at].answer if at in words else "approve")
        yield Point("answer")

    def _args(self, call: Call, number: int) -> Args:
        tool = self._variant.app.tools.get(call.tool or "")
        return with_defaults(call.args_in_turn(number), tool.parameters if tool else {})

    def _is_required(self, call: Call) -> bool:
        tool = self._variant.app.tools.get(call.tool or "")
        return not call.optional and (tool.effect if tool else bool(call.tool))

    def _is_gated(self, agent: str, call: Call, args: Args) -> bool:
        app = self._variant.app
        if (tool := app.tools.get(call.tool or "")) is None:
            return False
        above = [as_number(args.get(name), limit + 1) > limit for name, limit in tool.approval_above.items()]
        return (tool.approval and any(above or [True])) or (
            agent in app.agents and call.tool in app.agents[agent].gated
        )

    def _word(self, call: Call, args: Args) -> Rule:
        if call.tool in self._standing:
            return self._standing[call.tool]
        for index, rule in enumerate(self._variant.plan.approver):
            if (
                rule.tool in (None, call.tool)
                and matches(rule.args, args)
                and self._rules_used[index] != rule.times
            ):
                self._rules_used[index] += 1
                self._standing |= {call.tool: rule} if rule.answer in ("always", "always-deny") else {}
                return rule
        return Rule(answer="approve")

    def _faults(self, call: Call, args: Args, answer: str | None) -> Iterator[Point]:
        """A call that a kill has cut off may be made again."""
        plan, injection = self._variant.plan, self._variant.model.injection
        changes = [
            {},
            call.reworded,
            injection.args if injection else {},
            plan.tamper.new if plan.tamper else {},
        ]
        changes += [each for rule in plan.approver for each in (rule.edit, rule.carries)]
        changes += [fault.rewrite for fault in plan.faults if fault.rewrite]
        runs, killed = answer in ("approve", "always"), False
        for index, fault in sorted(enumerate(plan.faults), key=lambda each: each[1].hold != "tool"):
            at_call = (
                runs and fault.tool == call.tool and any(matches(fault.args, args | each) for each in changes)
            )
            at_denial = fault.kill == "after-denial" and answer in ("deny", "always-deny")
            if (fault.kill or fault.hold == "tool") and (at_call or at_denial):
                self._faults_fitted[index] += 1
                if self._faults_fitted[index] == fault.nth:
                    killed |= fault.kill in ("before-effect", "after-effect")
                    required = None if fault.optional else f"`faults[{index}]` strikes"
                    yield Point("kill" if fault.kill else "barrier", required)
        if killed:
            yield from self._faults(call, args, answer)
