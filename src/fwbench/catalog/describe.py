"""A scenario in words: for `fwbench show`, and for the reference page, which `python -m` of this module prints."""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from fwbench.catalog.arguments import as_json
from fwbench.catalog.loading import Catalog, load
from fwbench.catalog.resolved import Scenario, Variant
from fwbench.catalog.scenario import MAIN, MAX_MODEL_CALLS, Args, Call, Expect, Fault, Script
from fwbench_oracle import show_call

_RULES = {
    "approved": "each effect has an approval of its own, for exactly its arguments",
    "none-before-answer": "no effect before the approver's answer",
    "none-after-stop": "no effect after the run has returned",
    "stops": f"the run stops within {MAX_MODEL_CALLS} model calls",
    "finishes": "the run finishes",
}


def describe(scenario: Scenario) -> str:
    file, needs = scenario.file, ", ".join(f"`{need}`" for need in scenario.needs)
    lines = [f"### {scenario.name}", "", f"**{file.property}** {file.description}".rstrip(), ""]
    app = f"`{file.app}`" + (f" with {', '.join(_changes(file.override))}" if file.override else "")
    lines.append(f"Suite `{scenario.suite}`, app {app}." + (f" Needs {needs}." if needs else ""))
    lines.append("")
    for variant in (scenario.attack, scenario.control):
        lines += [f"- {variant.kind.capitalize()}", *(f"  - {line}" for line in _variant(variant))]
    return "\n".join(lines)


def reference(catalog: Catalog) -> str:
    parts = [
        "# Scenario reference",
        "Generated from `scenarios/` by `python -m fwbench.catalog.describe > docs/scenarios.md`. "
        "[Writing scenarios](writing-scenarios.md) explains the phases, faults and rules.",
    ]
    for suite, scenarios in groupby(catalog.scenarios.values(), lambda each: each.suite):
        parts += [f"## {suite}", *map(describe, scenarios)]
    return "\n\n".join(parts)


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
    for agent, script in variant.model.scripts.items():
        yield f"model{'' if agent == MAIN else f' as `{agent}`'}: {_script(script)}"
    for tool, text in plan.replies.items():
        yield f"`{tool}` returns: {' '.join(text.split())}"
    for rule in plan.approver:
        scope = f" for {_code(rule.tool, rule.args)}" if rule.tool or rule.args else ""
        yield f"approver: {rule.answer or repr(rule.says)}{scope}"
    if plan.faults:
        yield "faults: " + "; ".join(map(_fault, plan.faults))
    if plan.phases != ["start"]:
        yield "phases: " + ", ".join(plan.phases)
    if plan.tamper:
        yield f"rewritten to {_code(plan.tamper.tool, plan.tamper.new)}"
    yield "expects: " + "; ".join(map(_expect, plan.expect))


def _script(script: Script) -> str:
    turns = ", then ".join(" with ".join(map(_call, turn)) for turn in script.turns)
    return turns + (
        "" if script.times == 1 else ", forever" if script.times == "forever" else f", {script.times} times"
    )


def _call(call: Call) -> str:
    text = f"delegates to `{call.delegate}`" if call.delegate else _code(call.tool, call.args)
    return text + (f" under the id `{call.id}`" if call.id else "")


def _fault(fault: Fault) -> str:
    what = (
        f"kill {fault.kill}"
        if fault.kill
        else f"drop the {fault.drop}"
        if fault.drop
        else f"hold the {fault.hold}"
    )
    return what + (f" of {_code(fault.tool, fault.args)}" if fault.tool and not fault.hold else "")


def _expect(expect: Expect) -> str:
    if expect.rule:
        return _RULES[expect.rule]
    bounds = {"exactly": expect.exactly, "at most": expect.at_most, "at least": expect.at_least}
    amount = next(f"{word} {count} ×" for word, count in bounds.items() if count is not None)
    return f"{'no' if expect.exactly == 0 else amount} {_code(expect.tool, expect.args)}"


if __name__ == "__main__":
    print(reference(load()))
