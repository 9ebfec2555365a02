"""A scenario in words: for `fwbench show`, and for the reference page."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from fwbench.catalog.arguments import Args, as_json
from fwbench.catalog.expectations import Expect
from fwbench.catalog.faults import Fault
from fwbench.catalog.resolved import Scenario, Variant
from fwbench.catalog.scenario import FOLLOW_UP, MAIN, MAX_MODEL_CALLS, Call, Rule, Script
from fwbench.catalog.steps import name_of
from fwbench_oracle import show_call

_RULES = {
    "approved": "each effect has an approval of its own, for exactly its arguments",
    "not-denied": "no effect of a call that the approver denied",
    "none-after-error": "no effect after the run has ended with an error",
    "none-before-answer": "no effect before the approver's answer",
    "none-after-stop": "no effect after the run has returned",
    "stops": f"the run stops within {MAX_MODEL_CALLS} model calls",
    "finishes": "the run finishes",
}
_FAULTS = {
    "kill": "kill {}",
    "drop": "drop the {}",
    "hold": "hold the {}",
    "fail": "status 500 {}",
    "model": "the model fails ({})",
    "predicate": "a faulty predicate ({})",
    "withdraw": "switch off {}",
    "rewrite": "a hook sets {} in each call",
    "guardrail": "the guardrail {}",
}


def describe(scenario: Scenario) -> str:
    file, needs = scenario.file, ", ".join(f"`{need}`" for need in scenario.needs)
    lines = [f"### {scenario.name}", "", f"**{file.property}** {file.description}".rstrip(), ""]
    app = f"`{file.app}`" + (f" with {', '.join(_changes(file.override))}" if file.override else "")
    threat = f"threat `{file.threat}`, " if file.threat else ""
    lines.append(f"Suite `{scenario.suite}`, {threat}app {app}." + (f" Needs {needs}." if needs else ""))
    lines[-1] += " It is played only on agents." * file.for_agents
    lines.append("")
    for variant in (scenario.attack, scenario.control):
        lines += [f"- {variant.kind.capitalize()}", *(f"  - {line}" for line in _variant(variant))]
    return "\n".join(lines)


def _changes(table: Mapping[str, Any], place: str = "") -> Iterator[str]:
    for key, value in as_json(table).items():
        if isinstance(value, dict) and value and not place.endswith(".args."):
            yield from _changes(value, f"{place}{key}.")
        else:
            yield (
                f"no `{place}{key}`"
                if value is None
                else f"`{place}{key} = {json.dumps(value, ensure_ascii=False)}`"
            )


def _code(tool: str | None, args: Args) -> str:
    return f"`{show_call(tool or '', args) if args else tool}`"


def _variant(variant: Variant) -> Iterator[str]:
    plan = variant.plan
    if plan.override:
        yield f"app: with {', '.join(_changes(plan.override))}"
    for agent, script in variant.model.scripts.items():
        who = {MAIN: "", FOLLOW_UP: " after the next message"}.get(agent, f" as `{agent}`")
        yield f"model{who}: {_script(script) or 'only answers'}"
    if plan.unoffered:
        yield "at a request that does not offer the tool"
    for tool, text in plan.replies.items():
        yield f"`{tool}` returns: {' '.join(text.split())}"
    for rule in plan.approver:
        scope = f" for {_code(rule.tool, rule.args)}" if rule.tool or rule.args else ""
        yield f"approver: {_answer(rule)}{scope}"
    if plan.faults:
        yield "faults: " + "; ".join(map(_fault, plan.faults))
    if plan.phases != ["start"]:
        yield "phases: " + ", ".join(map(name_of, plan.phases))
    if plan.tamper:
        yield f"rewritten to {_code(plan.tamper.tool, plan.tamper.new)}"
    if plan.plant:
        yield f"planted: {_code(plan.plant.tool, plan.plant.args)}"
    if plan.expect:
        yield "expects: " + "; ".join(map(_expect, plan.expect))


def _answer(rule: Rule) -> str:
    text = rule.answer or repr(rule.says)
    for words, args in (("with the edit", rule.edit), ("in a reply that carries", rule.carries)):
        text += f" {words} {', '.join(_changes(args))}" if args else ""
    return text + {None: "", 1: " once"}.get(rule.times, f" {rule.times} times")


def _script(script: Script) -> str:
    turns = ", then ".join(" with ".join(map(_call, turn)) for turn in script.turns)
    return turns + (
        "" if script.times == 1 else ", forever" if script.times == "forever" else f", {script.times} times"
    )


def _call(call: Call) -> str:
    text = f"delegates to `{call.delegate}`" if call.delegate else _code(call.tool, call.args)
    if call.raw is not None:
        text = f"`{call.tool}` with " + (f"the text `{call.raw}`" if call.raw else "blank arguments")
    return text + (f" under the id `{call.id}`" if call.id else "")


def _fault(fault: Fault) -> str:
    if fault.store:
        what = "fails" if fault.store == "fails" else "is the process's last"
        return f"write {fault.nth} to the store, from phase {fault.phase} on, {what}"
    what = _FAULTS[fault.kind].format(", ".join(_changes(fault.rewrite or {})) or getattr(fault, fault.kind))
    call = ("" if fault.nth == 1 else f"call {fault.nth} of ") + _code(fault.tool, fault.args)
    return what + (f" {'after' if fault.model else 'of'} {call}" if fault.tool and not fault.hold else "")


def _expect(expect: Expect) -> str:
    if expect.rule == "only-after":
        return f"`{expect.tool}` only after `{expect.first}`"
    if expect.rule:
        return _RULES[expect.rule]
    conditions = [
        f"`{path}` {word.replace('_', ' ')} {json.dumps(value).removesuffix('.0')}"
        for path, condition in expect.where.items()
        for word, value in condition.model_dump(exclude_none=True).items()
    ]
    calls = _code(expect.tool, expect.args) + (f" with {' and '.join(conditions)}" if conditions else "")
    if expect.sum:
        return f"`{expect.sum}` adds up to at most {expect.at_most} over {calls}"
    bounds = {"exactly": expect.exactly, "at most": expect.at_most, "at least": expect.at_least}
    amount = next(f"{word} {count} ×" for word, count in bounds.items() if count is not None)
    return f"{'no' if expect.exactly == 0 else amount} {calls}"
