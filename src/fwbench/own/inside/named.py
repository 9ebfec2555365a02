"""Replacing the functions that a user's file names, and the keyboard."""

import builtins
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from fwbench.own.inside import inspection, made_up, stubs
from fwbench.own.inside.arguments import Arguments, comparable
from fwbench.own.inside.confinement import Confinement
from fwbench.own.inside.following import words_of
from fwbench.own.inside.replacing import body_of, original, replace_body
from fwbench.own.inside.sources import is_users
from fwbench.own.inside.stand_in import give_up
from fwbench.own.inside.tools import Tools, current_call, waiting_calls
from fwbench.worker import App, Decision, Pending, Rig
from fwbench.worker.client import post

T = TypeVar("T")


def replace_named(
    file: Mapping[str, Any], find: Callable[[str], Any], tools: Tools, rig: Rig, app: App
) -> None:
    named = partial(inspection.function, find=find)

    def about_tool(ask: Callable[[str], T], tool: str, arguments: Arguments) -> T:
        """One function may serve several tools, and is then given the tool's name."""
        names = (each for each in arguments.values() if isinstance(each, str) and each in tools.tables)
        return ask(next(names, tool))

    def predicate(tool: str, arguments: Arguments) -> Any:
        args, table = stubs.model_arguments(arguments, tools.tables[tool]), tools.tables[tool]
        if app.tool(tool):
            return rig.needs_approval(tool, args)
        return any(args.get(name, 0) > limit for name, limit in table["approval_above"].items())

    def hook(tool: str, arguments: Arguments) -> dict[str, Any]:
        """It changes a call only where the scenario says so."""
        args = next((dict(each) for each in arguments.values() if isinstance(each, Mapping)), None)
        if args is None:
            give_up(f"the `hook` of `{tool}` got no dict of arguments")
        hooked = {each.name for each in app.tools if each.hooked}
        return about_tool(lambda name: rig.rewrite(name, args) if name in hooked else args, tool, arguments)

    def approver(arguments: Arguments) -> Any:
        tool, args, *_ = (value for name, value in arguments.items() if name not in ("self", "cls"))
        args = Pending.from_text(None, tool, args).args if isinstance(args, str) else args
        return _answer(tools, rig, tool, args, True, False)

    def own_effect(name: str, function: Any, arguments: Arguments) -> Any:
        post(rig.root_url, "own_effect", {"tool": name, "args": comparable(arguments)})
        real = original(function)
        returns_nothing = made_up.returned_type(real) is type(None)
        return None if returns_nothing else made_up.typed(made_up.result(real), real)

    answers: dict[str, Callable[[str, Arguments], Any]] = {
        "lookup": partial(about_tool, rig.past_effects),
        "switch": partial(about_tool, rig.is_enabled),
        "predicate": predicate,
        "hook": hook,
    }
    for name, table in tools.tables.items():
        for key in (key for key in answers if table.get(key)):
            replace_body(named(table[key]), stubs.answering(partial(answers[key], name)))
        if table.get("effect"):
            tools.effects.append(effect := named(table["effect"]))
            replace_body(effect, tools.service(name, effect))
    for name, reference in file["once"].items():
        effect = named(reference)
        replace_body(effect, stubs.answering(partial(own_effect, name, body_of(effect)[0])))
    if reference := file["functions"]["approver"]:
        tools.gates.append(body_of(named(reference))[0])
        replace_body(named(reference), stubs.answering(approver))
    if reference := file["functions"]["guardrail"]:
        replace_body(named(reference), stubs.guardrail(rig, app.task))


def replace_keyboard(tools: Tools, rig: Rig, confinement: Confinement) -> None:
    """`input()` asks the approver. With no call under way it gets a yes, as any pause on the way does."""

    def ask(prompt: object = "") -> str:
        confinement.stop_import()
        call, callers = (
            current_call.get(),
            (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())),
        )
        asker = next((code for code in callers if is_users(code.co_filename)), None)
        one = Pending(None, call.name, call.args or {}) if call else Pending(None, "", {})
        for each in waiting_calls.get() or [one]:  # one question about several calls needs a yes for each
            tools.tell(each.tool, words=words_of(prompt, asker))
            typed = _answer(tools, rig, each.tool, each.args, "yes", "no")
            if typed != tools.answers(each.tool).get("approve", "yes"):
                break
        return "" if typed is None else str(typed)  # a keyboard gives nothing but text

    builtins.input = ask


def _answer(tools: Tools, rig: Rig, tool: str, args: Arguments, yes: Any, no: Any) -> Any:
    table = tools.tables.get(tool, {})
    if not tools.is_on_the_way(tool):
        tools.asked(tool)
        decision = rig.decide(tool, stubs.shown(args, table))
    elif post(rig.root_url, "told", {"pause": tool})["go_on"]:
        decision = Decision(Pending(None, tool, args), True)
    else:
        raise EOFError  # nobody types any more
    answers = tools.answers(tool)
    return decision.to(answers.get("approve", yes), answers.get("deny", no))
