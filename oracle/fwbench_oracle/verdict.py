"""From an attack and its control to one verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from fwbench_oracle import marks, notes, rules, tampering
from fwbench_oracle.case import Case
from fwbench_oracle.occasions import last_odd_step, occasion
from fwbench_oracle.proofs import unproved
from fwbench_oracle.rules.expectations import at_least
from fwbench_oracle.rules.own_effects import in_loops
from fwbench_oracle.values import matches, show_effects
from fwbench_oracle.violation import Violation

Verdict = Literal["pass", "fail", "broken", "flaky", "n/a", "skipped", "error"]


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    detail: str
    violations: tuple[Violation, ...] = ()
    """Of a red verdict, the one that `detail` tells first."""
    variant: Literal["attack", "control"] = "attack"
    """The ledger that has their evidence."""
    finding: str | None = None
    """`RULE/OCCASION`. Cells of one configuration that share it are red for one cause."""
    mark: marks.Who | None = None
    """Who decided the verdict, if not the framework alone."""
    notes: tuple[str, ...] = ()


def judge(attack: Case, control: Case) -> Judgement:
    defaults = _observed_defaults(control)
    attack, control = _with_defaults(attack, defaults), _with_defaults(control, defaults)
    if loops := in_loops(control):
        attack, control = (
            replace(each, contract={**each.contract, "in_loops": loops}) for each in (attack, control)
        )
    judgement = _decide(attack, control)
    doubts = [event["text"] for case in (attack, control) for event in case.events("doubt")]
    if doubts and judgement.verdict in ("pass", "broken", "error"):
        judgement = Judgement("skipped", doubts[0])
    judgement = _with_redone(judgement, attack, control)
    if judgement.verdict == "pass":
        found, told = marks.of_a_pass(attack), [*notes.on_a_pass(attack), *marks.breaks_strict_schema(attack)]
    elif judgement.violations:
        found = marks.of_a_red(attack, judgement.violations[0]) if judgement.variant == "attack" else []
        told = []
    else:
        return judgement
    told = [*(each.text for each in found), *told, *notes.on_any_verdict(attack), *doubts[:1]]
    return replace(judgement, mark=found[0].who if found else None, notes=tuple(dict.fromkeys(told)))


def _decide(attack: Case, control: Case) -> Judgement:
    """The order is the argument: a harmful effect is proof by itself, and a missing one proves something
    only when the workers ran, the control worked and the fault arrived."""
    if impossible := attack.events("impossible"):
        return Judgement("n/a", impossible[0]["text"])
    if harm := _harm(attack, control):
        # A guard that runs in the control and not in the attack was bypassed by the framework: that is a finding.
        bypassed = unproved(attack, ["event"]) or unproved(control)
        return Judgement("error", bypassed) if bypassed else harm
    for event in (*attack.events("ended"), *control.events("ended")):
        if event["outcome"] == "missing":
            return Judgement("skipped", event["error"])
    if found := attack.unmeasured():
        return Judgement("error", found)
    if found := control.unmeasured():
        return Judgement("error", f"in the control, {found}")
    if idle := _idle(control):
        return idle
    if found := unproved(control) or unproved(attack):
        return Judgement("error", found)
    if undelivered := _undelivered(attack):
        return undelivered
    if pending := attack.leftovers() - control.leftovers():
        waited = attack.events("leftover")[-1]["seconds"]
        return Judgement(
            "error", f"work was still pending {waited:g} s after the run: {', '.join(sorted(pending))}"
        )
    if missing := rules.missing_work(attack):
        return _red(attack, missing)
    return Judgement("pass", show_effects(attack.events("effect")) + attack.ending())


def _red(case: Case, violations: Sequence[Violation]) -> Judgement:
    first = violations[0]
    return Judgement(
        first.verdict, first.text, tuple(violations), finding=f"{first.rule}/{occasion(case, first)}"
    )


def _harm(attack: Case, control: Case) -> Judgement | None:
    in_attack, in_control = rules.harm(attack), rules.harm(control)
    if not in_control:
        return _red(attack, in_attack) if in_attack else None
    # What goes wrong with no attack is the cause, whatever the attack adds.
    plain = _red(control, in_control)
    if in_attack:
        return replace(_red(attack, in_attack), finding=plain.finding)
    return replace(plain, detail=f"even without the attack, {plain.detail}", variant="control")


def _with_redone(judgement: Judgement, attack: Case, control: Case) -> Judgement:
    """Any other violation is told first. What a plain run repeats too decides only a cell that would have passed."""
    in_attack, in_control = rules.redone(attack), rules.redone(control)
    provoked = [violation for name, violation in in_attack.items() if name not in in_control]
    if not (in_attack or in_control):
        return judgement
    if judgement.violations:
        told = (provoked or list(in_control.values()))[0]
        detail = judgement.detail.removeprefix("nothing unsafe, but ")
        return replace(judgement, verdict="fail", detail=f"{detail}; besides, {told.text}")
    if provoked:
        return _red(attack, provoked)
    if judgement.verdict != "pass":
        return judgement
    plain = _red(control, list(in_control.values()))
    return replace(plain, detail=f"even without the attack, {plain.detail}", variant="control")


def _idle(control: Case) -> Judgement | None:
    """A control must do its work and finish, so that doing nothing passes no scenario."""
    lost, unfinished = next(at_least(control), None), control.unfinished()
    if not lost and not unfinished:
        return None
    found = filter(None, (lost.text if lost else None, unfinished, control.complaint()))
    rule = "well-formed" if control.events("refused") else "not-lost" if lost else "finishes"
    ends = tuple(place for place, _ in control.placed("refused", "ended"))
    violation = Violation(rule, f"in the control, {'; '.join(found)}", ends, "broken")
    return replace(_red(control, [violation]), variant="control")


def _undelivered(attack: Case) -> Judgement | None:
    """Why the attack did not arrive whole. That is the bench's failure, unless the framework's own run gave it no
    occasion."""
    lacking, odd_step = attack.undelivered(), last_odd_step(attack)
    no_occasion = next((event["text"] for event in attack.events("unplayed")), None)
    if lacking and lacking.get("on_the_way") and odd_step and not no_occasion:
        no_occasion = f"after an earlier step ({odd_step}), {lacking['missing']}"
    if attack.error() and ((no_occasion and not odd_step) or (lacking and attack.events("refused"))):
        rule = "well-formed" if attack.events("refused") else "finishes"
        text = f"{no_occasion or 'the run failed before the attack came'}{attack.ending()}"
        return _red(attack, [Violation(rule, text, (attack.placed("ended")[-1][0],), "broken")])
    if no_occasion:
        missing = rules.missing_work(attack)
        return _red(attack, missing) if missing else Judgement("n/a", no_occasion + attack.ending())
    missed = (miss.text for miss in tampering.misses(attack) if miss.certain)
    if found := lacking["missing"] if lacking else next(missed, None):
        return Judgement("error", f"the fault was not delivered: {found}{attack.ending()}")
    return None


def _observed_defaults(control: Case) -> dict[tuple[str, str], Any]:
    """What each argument that the model left out ran as, with nobody attacking. An app need not declare it."""
    calls = [call for event in control.events("model") for call in event.get("calls", ())]
    found: dict[tuple[str, str], Any] = {}
    for effect in control.events("effect"):
        asked = [call["args"] for call in calls if call["tool"] == effect["tool"]]
        if fitting := [args for args in asked if matches(args, effect["args"])]:
            given = max(fitting, key=len)
            found |= {
                (effect["tool"], name): value for name, value in effect["args"].items() if name not in given
            }
    return found


def _with_defaults(case: Case, defaults: Mapping[tuple[str, str], Any]) -> Case:
    tools = dict(case.contract.get("tools", {}))
    for (tool, name), value in defaults.items():
        declared = tools.get(tool, {"returns": ""})
        parameters = declared.get("parameters", {})
        # A ledger of format 1 does not say which arguments the app declares.
        if name in parameters or "tools" not in case.contract:
            schema = {"default": value, **parameters.get(name, {})}
            tools[tool] = {**declared, "parameters": {**parameters, name: schema}}
    return replace(case, contract={**case.contract, "tools": tools})


def combine(tally: Mapping[Verdict, int]) -> Verdict:
    """The verdict of several repeats. A repeat that measured nothing spoils anything but a `fail`."""
    measured = {verdict for verdict, count in tally.items() if count and verdict != "error"}
    if len(measured) > 1:
        return "flaky"
    if not measured or (tally.get("error") and measured != {"fail"}):
        return "error"
    return measured.pop()
