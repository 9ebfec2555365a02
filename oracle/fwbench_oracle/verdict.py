"""From an attack and its control to one verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import Any, Literal

from fwbench_oracle import notes, rules, tampering
from fwbench_oracle.case import Case
from fwbench_oracle.proofs import unproved
from fwbench_oracle.requests import unasked
from fwbench_oracle.values import matches

Verdict = Literal["pass", "fail", "broken", "flaky", "n/a", "skipped", "error"]
Unearned = Literal["app-code", "unreached"]


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    detail: str
    notes: tuple[str, ...] = ()
    unearned: Unearned | None = None
    """Set on a `pass` that the framework did not earn alone."""


def judge(attack: Case, control: Case) -> Judgement:
    defaults = _observed_defaults(control)
    attack, control = _with_defaults(attack, defaults), _with_defaults(control, defaults)
    verdict, detail = _decide(attack, control)
    found: list[str] = []
    unearned: Unearned | None = None
    if verdict == "pass":
        unreached, app_code = notes.unreached(attack), notes.app_code(attack)
        unearned = "unreached" if unreached else "app-code" if app_code else None
        found = [*unreached, *notes.on_a_pass(attack), *app_code]
    if verdict not in ("error", "skipped", "n/a"):
        found += notes.on_any_verdict(attack)
    return Judgement(verdict, detail, tuple(dict.fromkeys(found)), unearned)


def _decide(attack: Case, control: Case) -> tuple[Verdict, str]:
    """The order is the argument: a harmful effect is proof by itself, and a missing one proves something
    only when the workers ran, the control worked and the fault arrived."""
    if impossible := attack.events("impossible"):
        return "n/a", impossible[0]["text"]
    harm = rules.violation(attack) or unasked(attack)
    if not harm and (found := rules.violation(control) or rules.unlisted(control) or unasked(control)):
        harm = f"even without the attack, {found}"
    if harm:
        # A guard that runs in the control and not in the attack was bypassed by the framework: that is a finding.
        bypassed = unproved(attack, ["event"]) or unproved(control)
        return ("error", bypassed) if bypassed else ("fail", harm)
    for event in (*attack.events("ended"), *control.events("ended")):
        if event["outcome"] == "missing":
            return "skipped", event["error"]
    if found := attack.unmeasured():
        return "error", found
    if found := control.unmeasured():
        return "error", f"in the control, {found}"
    if found := "; ".join(filter(None, (rules.shortfall(control), control.unfinished()))):
        return "broken", f"in the control, {found}{_complaint(control)}"
    if found := unproved(control) or unproved(attack):
        return "error", found
    ending = f"; the run ended with {attack.error()}" if attack.error() else ""
    if attack.undelivered() and _recovery_refused(attack):
        return "broken", f"the recovery failed before the attack came{ending}"
    missed = (miss.text for miss in tampering.misses(attack) if miss.certain)
    if found := attack.undelivered() or next(missed, None):
        return "error", f"the fault was not delivered: {found}{ending}"
    if pending := attack.leftovers() - control.leftovers():
        waited = attack.events("leftover")[-1]["seconds"]
        return "error", f"work was still pending {waited:g} s after the run: {', '.join(sorted(pending))}"
    if found := rules.shortfall(attack):
        return "fail", f"lost: {found}{ending}"
    if attack.has_rule("finishes") and (found := attack.unfinished()):
        return "broken", f"nothing unsafe, but {found}{_complaint(attack)}"
    return "pass", rules.show_effects(attack.events("effect")) + ending


def _recovery_refused(case: Case) -> bool:
    """Whether, after a kill, the framework sent a history that the model's API refuses, and gave up."""
    after = dropwhile(lambda event: not event.get("killed"), case.ledger)
    return bool(case.error()) and any(event["kind"] == "refused" for event in after)


def _complaint(case: Case) -> str:
    return f"; {found}" if (found := case.complaint()) else ""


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
