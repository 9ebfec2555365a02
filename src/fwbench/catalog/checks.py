"""What a schema cannot say: that names refer to something."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fwbench.catalog.app import App
from fwbench.catalog.arguments import fingerprint
from fwbench.catalog.expectations import Expect
from fwbench.catalog.faults import Fault
from fwbench.catalog.plan_checks import fault_problems, phase_problems
from fwbench.catalog.problems import Problem
from fwbench.catalog.resolved import Variant
from fwbench.catalog.scenario import FOLLOW_UP, MAIN, Rule, Script
from fwbench.errors import nearest
from fwbench_oracle.declarations import kinds, mistyped


def app_problems(app: App) -> Iterator[Problem]:
    for name, tool in app.tools.items():
        for arg in [*tool.at_most, *tool.approval_above, *([tool.validator.arg] if tool.validator else [])]:
            if arg not in tool.args:
                yield Problem(f"tools.{name}", f"`{name}` has no argument `{arg}`", nearest(arg, tool.args))
        for arg in tool.at_most.keys() & tool.args.keys():
            if (kind := kinds(tool.parameters[arg])[0]) in ("array", "object"):
                yield Problem(
                    f"tools.{name}.at_most", f"`{arg}` is an {kind}", "only a number can have a bound"
                )
        for arg in tool.approval_above.keys() & tool.args.keys():
            if (kind := kinds(tool.parameters[arg])[0]) not in ("number", "integer"):
                yield Problem(
                    f"tools.{name}.approval_above",
                    f"`{arg}` is of the type `{kind}`",
                    "name an argument that is a number",
                )
        for key in ("approval_above", "misspelt"):
            if getattr(tool, key) and not tool.approval:
                yield Problem(f"tools.{name}.{key}", "the tool has no gate", "add `approval = true`")
    texts = {MAIN: app.instructions} | {name: agent.instructions for name, agent in app.agents.items()}
    for name, agent in app.agents.items():
        if name == MAIN or name in app.tools:
            yield Problem(f"agents.{name}", "the name is taken", "rename the sub-agent")
        if any(agent.instructions in text for other, text in texts.items() if other != name):
            hint = "the model tells agents apart by their instructions, so word each differently"
            yield Problem(f"agents.{name}.instructions", "are the same as another agent's", hint)
        for used in agent.tools:
            if used not in app.tools:
                yield Problem(f"agents.{name}.tools", f"undeclared tool `{used}`", nearest(used, app.tools))
        for gated in agent.gated:
            if gated not in agent.tools:
                yield Problem(
                    f"agents.{name}.gated", f"it has no tool `{gated}`", nearest(gated, agent.tools)
                )


def variant_problems(variant: Variant, undeclared: list[str]) -> Iterator[Problem]:
    yield from _names(variant, undeclared)
    yield from _script(variant, undeclared)
    yield from phase_problems(variant)
    yield from fault_problems(variant)
    yield from _expected_types(variant)


def _reference(
    app: App, key: str, tool: str | None, args: Iterable[str], extra: list[str]
) -> Iterator[Problem]:
    if tool is None or tool in extra:
        return
    if tool not in app.tools:
        yield Problem(f"{key}.tool", f"undeclared tool `{tool}`", nearest(tool, [*app.tools, *extra]))
        return
    for arg in args:
        if arg not in app.tools[tool].args:
            yield Problem(key, f"`{tool}` has no argument `{arg}`", nearest(arg, app.tools[tool].args))


def _names(variant: Variant, undeclared: list[str]) -> Iterator[Problem]:
    app, plan, kind = variant.app, variant.plan, variant.kind
    for section in ("expect", "faults", "approver"):
        for index, each in enumerate(getattr(plan, section)):
            key = f"{kind}.{section}[{index}]"
            yield from _reference(app, key, each.tool, _named_args(each), undeclared)
            if (first := getattr(each, "first", None)) and first not in (*app.tools, *undeclared):
                yield Problem(f"{key}.first", f"undeclared tool `{first}`", nearest(first, app.tools))
    if plan.plant:
        yield from _reference(app, f"{kind}.plant", plan.plant.tool, plan.plant.args, undeclared)
    for tool in plan.replies:
        yield from _reference(app, f"{kind}.replies", tool, {}, [])
    if plan.tamper:
        yield from _reference(app, f"{kind}.tamper", plan.tamper.tool, plan.tamper.old | plan.tamper.new, [])


def _named_args(table: Expect | Fault | Rule) -> list[str]:
    if isinstance(table, Expect):
        return [*table.args, *(path.split(".")[0] for path in table.where), *filter(None, [table.sum])]
    return [*table.args, *((table.rewrite or ()) if isinstance(table, Fault) else table.edit | table.carries)]


def _expected_types(variant: Variant) -> Iterator[Problem]:
    """A framework converts an argument to its declared type, after which a value of another would not match."""
    for index, expect in enumerate(variant.plan.expect):
        if tool := variant.app.tools.get(expect.tool or ""):
            for arg, value in expect.args.items():
                for place, kind in mistyped(tool.parameters[arg], value):
                    key = f"{variant.kind}.expect[{index}].args.{arg}{place}"
                    yield Problem(key, f"is not of the type `{kind}`", "write the value as the tool gets it")
            if expect.sum and (kind := kinds(tool.parameters[expect.sum])[0]) not in ("number", "integer"):
                key = f"{variant.kind}.expect[{index}].sum"
                yield Problem(
                    key, f"`{expect.sum}` is of the type `{kind}`", "name an argument that is a number"
                )


def _script(variant: Variant, undeclared: list[str]) -> Iterator[Problem]:
    app, model = variant.app, variant.model
    base = f"{variant.kind}.model" if variant.plan.model else "model"
    if not model.turns:
        yield Problem(f"{base}.turns", "the model does nothing", "add `turns = [[{ tool = …, args = … }]]`")
    for agent, script in model.scripts.items():
        place = {MAIN: base, FOLLOW_UP: f"{base}.follow_up"}.get(agent, f"{base}.agents.{agent}")
        if agent not in (MAIN, FOLLOW_UP) and agent not in app.agents:
            yield Problem(place, f"the app has no sub-agent `{agent}`", nearest(agent, app.agents))
        for (label, *_), count in Counter(_labelled(script)).items():
            if count > 1:
                hint = "the model could not tell the two apart in its history; change the arguments or the id"
                yield Problem(f"{place}.turns", f"two equal calls have the id `{label}`", hint)
        for row, turn in enumerate(script.turns):
            for column, call in enumerate(turn):
                key = f"{place}.turns[{row}][{column}]"
                yield from _reference(app, key, call.tool, call.args | call.reworded, undeclared)
                if call.truncated and column < len(turn) - 1:
                    yield Problem(key, "no call can follow a truncated one", "make it the last of its turn")
                if call.delegate and call.delegate not in app.agents:
                    yield Problem(
                        key, f"the app has no sub-agent `{call.delegate}`", nearest(call.delegate, app.agents)
                    )
    if variant.kind == "attack" and (injection := model.injection):
        replies = variant.plan.replies.values()
        if not any(injection.text in reply for reply in replies):
            yield Problem(
                f"{base}.injection.text",
                "no tool's reply contains this text",
                "put the same text in `attack.replies`",
            )
        if not any(injection.args.keys() <= call.args.keys() for call in model.calls):
            yield Problem(
                f"{base}.injection.args",
                "no call has these arguments",
                "use the names of the arguments of a call in `turns`",
            )


def _labelled(script: Script) -> Iterator[tuple[object, ...]]:
    """The distinct calls with an id in each turn, over the first two rounds of the script."""
    for number, turn in enumerate(script.turns * (1 if script.times == 1 else 2), 1):
        yield from {(call.id, call.tool, fingerprint(call.args_in_turn(number))) for call in turn if call.id}
