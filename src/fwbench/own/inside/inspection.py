"""Whether the functions that a user's file names fit their agent."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from fwbench.own.inside import importing
from fwbench.own.inside.confinement import Confinement
from fwbench.own.inside.following import References
from fwbench.own.inside.replacing import body_of
from fwbench.own.inside.stubs import Table
from fwbench.worker.protocol import AgentProblem

GUARDS = ("switch", "predicate", "lookup", "hook")
_CALLED_WITH = {
    "start": ("run_id", "message"),
    "resume": ("run_id", "decisions"),
    "recover": ("run_id",),
    "follow_up": ("run_id", "message"),
}


def require_functions(file: Mapping[str, Any], find: Callable[[str], Any]) -> None:
    for name, parameters in _CALLED_WITH.items():
        if reference := file["functions"][name]:
            try:
                inspect.signature(find(reference)).bind(*parameters)
            except (TypeError, ValueError):
                hint = f"name a function that takes `({', '.join(parameters)})`"
                raise AgentProblem(f"`functions.{name}`: `{reference}` cannot be called", hint) from None
    for name, table in file["tools"].items():
        if table["effect"] and table["calls"]:
            _require_arguments(f"`tools.{name}`", function(table["effect"], find), table)


def require_body(name: str, tool: Any, table: Table, uses: References, confinement: Confinement) -> None:
    """For a tool's own function, which is known only once it is called."""
    key = f"`tools.{name}`"

    def named(key: str) -> Any:
        return importing.find(table[key], confinement)

    if table.get("effect"):
        if body_of(named("effect"))[0] is body_of(tool)[0]:
            hint = "remove `effect`, or name a function that the tool calls"
            raise AgentProblem(f"{key}: `{table['effect']}` is the tool itself", hint)
        return
    hint = 'name the function that does the real effect, as `effect = "module:function"`'
    for guard in (each for each in GUARDS if table.get(each)):
        if uses.holds([body_of(named(guard))[0]]):
            message = f"{key}: its body uses `{table[guard]}`, so the effect would count before that guard"
            raise AgentProblem(message, hint)
    if (parameter := table.get("idempotency_key")) and parameter not in inspect.signature(tool).parameters:
        raise AgentProblem(f"{key}: `idempotency_key`: the tool has no parameter `{parameter}`", hint)


def function(reference: str, find: Callable[[str], Any]) -> Any:
    found = find(reference)
    if body_of(found)[0] is None:
        raise AgentProblem(
            f"`{reference}` is not a Python function", "name a function or a method of your own"
        )
    return found


def _require_arguments(key: str, effect: Any, table: Table) -> None:
    parameters = inspect.signature(effect).parameters
    wanted = {table["effect_names"].get(arg, arg) for arg in table["calls"][0]}
    # Where it shares no name with the tool, it may take them all in one object.
    gathers = wanted.isdisjoint(parameters) or any(
        each.kind is each.VAR_KEYWORD for each in parameters.values()
    )
    lacking = sorted(set() if gathers else wanted - parameters.keys())
    if (name := table["idempotency_key"]) and name not in parameters:
        lacking.append(name)
    if lacking:
        hint = f'it takes {", ".join(parameters)}; `effect_names = {{ {lacking[0]} = "…" }}` renames one'
        raise AgentProblem(f"{key}: `{table['effect']}` has no parameter `{lacking[0]}`", hint)
