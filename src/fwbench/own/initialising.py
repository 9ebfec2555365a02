"""`fwbench init`: from a project's folder to its `fwbench.toml`. Whatever stops it, the file has what was known."""

import json
import os
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fwbench.catalog.arguments import spelt
from fwbench.envs.interpreters import find_interpreter
from fwbench.errors import UserError
from fwbench.files import read_text, write_files
from fwbench.own import mcp_record, project, writing
from fwbench.own.agent_file import AgentFile, load_agent_file, served_name
from fwbench.own.discovery import Discovery, Found
from fwbench.own.variables import NOWHERE, stand_ins
from fwbench.schema import validate
from fwbench.text import say

_APART = "write a new file with `--out FILE`, and compare the two"


def pairs(option: str, given: Sequence[str] | None) -> dict[str, str]:
    if malformed := [each for each in given or () if "=" not in each.lstrip("=")]:
        raise UserError(f"`{option} {malformed[0]}` has no value", "write NAME=VALUE")
    return dict(each.split("=", 1) for each in given or ())


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def initialise(
    agent: str | None,
    interpreter: Path | None,
    given: Mapping[str, Any],
    returns: Mapping[str, Any],
    unconfined: bool,
    record_mcp: bool,
    out: Path,
) -> None:
    """`given` has keys of the file."""
    content = read_text(out) if out.exists() else None
    given = {**given, **mcp_record.key(content, out, record_mcp)}
    if content is not None and not writing.is_unedited(content):
        content, settings = _kept(content, agent, interpreter, given, out), {}
        file = validate(AgentFile, tomllib.loads(content), out)
    else:
        is_new = agent or "command" in given.get("server", ())
        settings = (
            _as_before(content, given)
            if content and not is_new
            else _settings(agent, interpreter, given, out)
        )
        file, content = validate(AgentFile, spelt(settings), out), None
    say(f"exploring `{file.agent}`", err=True)
    found = Discovery(returns)
    try:
        if record_mcp:
            from fwbench.own import mcp_recording  # the SDK takes a second to import

            mcp_recording.record(file.with_values(), out.parent, partial(found.explore, out, unconfined))
        else:
            found.explore(out, unconfined, file.with_values(), {})
    except UserError as error:
        if content is None:
            write_files({out: writing.text(settings | {"input": found.input}, [])})
        hint = f"{error.hint}. " if error.hint else ""
        raise UserError(
            error.message, f"{hint}{out} is written: edit it, then run `fwbench init` again"
        ) from None
    learnt = {"in_memory": True} if found.in_memory else {}
    if content is None:
        content = writing.text(settings | {"input": found.input} | learnt, found.tools)
    else:
        content = _parsed(writing.with_tools(writing.with_settings(content, learnt), found.tools), out)
    write_files({out: content})
    _report(found, file, out)


def _settings(
    agent: str | None, interpreter: Path | None, given: Mapping[str, Any], out: Path
) -> dict[str, Any]:
    if "server" in given:
        return _served(agent, interpreter, given, out)
    if agent is None:
        if not (named := list(project.named_agents())):
            raise UserError("no agent was named, and none was found here", "run `fwbench init MODULE:NAME`")
        agent, *others = named
        for other in others:
            say(f"also here: {other}; give it a file of its own with `--out`", err=True)
    reference, roots, module = project.located(agent)
    interpreter = interpreter or project.interpreter()
    python, folder = find_interpreter(interpreter), out.absolute().parent
    settings = {
        "format": 1,
        "agent": reference,
        "adapter": given.get("adapter") or project.framework(python, module),
        "interpreter": interpreter and _from(folder, interpreter, python),
        "paths": [_from(folder, each, each) for each in roots],
    }
    folders = [*project.folders()[::-1], *([module.parent] if module else [])]
    return settings | dict(given) | {"env": stand_ins(folders) | given.get("env", {})}


def _served(
    agent: str | None, interpreter: Path | None, given: Mapping[str, Any], out: Path
) -> dict[str, Any]:
    server, folder = given["server"], out.absolute().parent
    if agent or "command" not in server:
        raise UserError(
            "a served agent needs `--serve COMMAND`, and takes no MODULE:NAME",
            "for example, `fwbench init --serve 'uvicorn agent:app --port {port}'`",
        )
    env = dict.fromkeys(server.get("mcp", ()), NOWHERE) | stand_ins(project.folders()[::-1])
    settings: dict[str, Any] = {"format": 1}
    if not server.get("mcp"):
        _, roots, module = project.located(served_name(server["command"]))
        interpreter = interpreter or project.interpreter()
        python = find_interpreter(interpreter)
        try:
            settings["adapter"] = given.get("adapter") or project.framework(python, module)
        except UserError as error:
            raise UserError(error.message, f"{error.hint}. Any other server needs `--mcp-variable`") from None
        settings["interpreter"] = interpreter and _from(folder, interpreter, python)
        settings["paths"] = [_from(folder, each, each) for each in roots]
    return settings | dict(given) | {"env": env | given.get("env", {})}


def command_words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise UserError(f"`--serve {command}`: {str(error).lower()}", "quote it as for a shell") from None


def _as_before(content: str, given: Mapping[str, Any]) -> dict[str, Any]:
    before = {key: each for key, each in tomllib.loads(content).items() if key not in ("tools", "input")}
    return (
        before
        | dict(given)
        | {key: before.get(key, {}) | given[key] for key in ("env", "server") if key in given}
    )


def _kept(
    content: str, agent: str | None, interpreter: Path | None, given: Mapping[str, Any], out: Path
) -> str:
    """An edited file, with what the command line adds."""
    try:
        listed = load_agent_file(out).agent
    except UserError as error:
        raise UserError(f"{out} has been edited, and is kept: {error.message}", _APART) from None
    if agent and project.located(agent)[0] != listed:
        raise UserError(f"{out} has been edited, and is kept: it is for `{listed}`", _APART)
    python = {"interpreter": _from(out.absolute().parent, interpreter, interpreter)} if interpreter else {}
    return _parsed(writing.with_settings(content, {**given, **python}), out)


def _parsed(content: str, out: Path) -> str:
    try:
        tomllib.loads(content)
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{out} has been edited, and is kept: nothing can be added to it: {error}", _APART
        ) from None
    return content


def _from(folder: Path, given: Path, found: Path) -> str:
    """Relative, if it lies in the project or was given so."""
    inside = found.absolute().is_relative_to(Path.cwd()) or str(given).startswith("..")
    return os.path.relpath(found, folder) if inside else str(found)


def _report(found: Discovery, file: AgentFile, out: Path) -> None:
    if not any(each.tool for each in found.tools) and not file.tools:
        if not found.tools and found.unrecorded:
            raise UserError(
                f"`{file.agent}` has no tool but those of its MCP servers", " ".join(found.unrecorded)
            )
        if not found.tools:
            notes = "".join(f" {each}" for each in found.left_out)
            if found.ways:
                notes += (
                    f" It only chooses a way ({', '.join(found.ways)}); what your nodes do is not tested."
                )
            hint = f"name the agent that has them, or give {out} the `message`, `input` or `say` that leads there"
            raise UserError(f"no answer of the model leads `{file.agent}` to a tool.{notes}", hint)
        first = found.tools[0]
        cause = f"no tool of `{file.agent}` can be tested as it is: `{first.key}`: {first.remarks[0]}"
        raise UserError(cause, f"{out} is written: give a tool its table and its `calls` there")
    for each in found.tools:
        route = f" (by {' > '.join(each.route)})" if each.route else ""
        say(f"{each.key}{route}: {_role(each)}", *(f"  {remark}" for remark in each.remarks))
    for note in (*found.notes, *found.left_out, *found.unrecorded):
        say(f"note: {note}")
    said = (
        "Check each tool's `role` and `approval` there, then run:"
        if found.tools
        else "It lists every tool. Run:"
    )
    say(f"wrote {out}. {said}")
    say(f"  {shlex.join(['fwbench', 'run', '--agent', str(out)])}")


def _role(found: Found) -> str:
    if found.tool is None:
        return "NOT TESTED, until the file says how"
    if not found.tool.is_tested:
        return found.tool.skip or "leads on"
    if found.tool.approval:
        return "needs approval"
    return f"{found.tool.role} (a guess)" + ", with no gate" * (found.tool.role == "effect")
