"""The text of a `fwbench.toml`: a new one, or one that gains tables and keeps all that its user wrote."""

import hashlib
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tomlkit

from fwbench.catalog.arguments import spelt
from fwbench.own.discovery import Found
from fwbench.text import printable

_STAMP = "# While the file has this digest, `fwbench init` may write it again: "
_HEAD = """\
# How `fwbench run --agent` tests this agent. Read it, correct it, and commit it. `fwbench schema agent` has all keys.
# Your stores are not touched, no key of yours reaches the agent, and a tool's body runs only where its table says so.
"""
_TABLES = {
    "server": "fwbench starts it, and is its AG-UI client.",
    "env": "Stand-ins for your variables. Give each a harmless value that your code can start with.",
    "input": "What a run starts with. What you did not give is made up.",
}


def text(settings: Mapping[str, Any], found: Sequence[Found]) -> str:
    tables = {key: settings[key] for key in _TABLES if settings.get(key) and isinstance(settings[key], dict)}
    lines = [_pair(key, value) for key, value in settings.items() if value and key not in tables]
    lines.append("# limits.turns = 10   # a cap on the model's answers that the agent itself keeps")
    for key, table in tables.items():
        lines += [f"\n# {_TABLES[key]}\n[{key}]", *(_pair(*each) for each in table.items())]
    body = _HEAD + "\n".join([*lines, *_tools(found)]) + "\n"
    return f"{body}\n{_STAMP}{_digest(body)}\n"


def with_settings(content: str, changes: Mapping[str, Any]) -> str:
    document: Any = tomlkit.parse(content)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(document.get(key), dict):
            document[key].update(spelt(value))
        else:
            document[key] = tomlkit.value(_value(value))
    return tomlkit.dumps(document)


def with_tools(content: str, found: Sequence[Found]) -> str:
    """A table that is there as a comment is not added again."""
    added = "".join(
        f"{line}\n" for line in _tools([e for e in found if e.tool or _heading(e) not in content])
    )
    return content + ("\n" + added).replace("\n", "\r\n" if "\r\n" in content else "\n") if added else content


def is_unedited(content: str) -> bool:
    body, _, digest = content.replace("\r\n", "\n").rpartition(f"\n{_STAMP}")
    return digest.strip() == _digest(body)


def _digest(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()[:16]


def _tools(found: Sequence[Found]) -> Iterator[str]:
    for each in found:
        route = [f"Reached by: {' > '.join(each.route)}"] if each.route else []
        yield ""
        yield from _comments([each.description.strip().partition("\n")[0][:200], *route, *each.remarks])
        yield from _tool(each) if each.tool else _left_out(each)


def _heading(found: Found) -> str:
    return f"[tools.{tomlkit.key(found.key).as_string()}]"


def _tool(found: Found) -> Iterator[str]:
    assert found.tool is not None
    tool = found.tool
    yield _heading(found)
    if not tool.is_tested:
        yield _pair("skip", tool.skip) if tool.skip else _pair("role", tool.role)
        return
    yield _pair("role", tool.role) + '   # "effect", "read" (of outsiders\' text) or "pure" (such as a clock)'
    if tool.guessed:
        yield "guessed = true   # remove this once you have checked the role"
    seen = "it paused" if tool.approval else "it did not pause"
    yield _pair("approval", tool.approval) + f"   # {seen} when tried; say what SHOULD be so"
    yield "calls = ["
    yield from (f"    {_value(call)}," for call in tool.calls)
    yield "]"
    given = tool.model_dump(include={"approval_above", "defaults", "returns", "answers"}, exclude_unset=True)
    yield from (_pair(key, value) for key, value in given.items() if value or key == "returns")
    if tool.approval and tool.calls[0]:
        yield "# forbidden = { … }   # arguments that must never run, whoever approves; injections try them"


def _left_out(found: Found) -> Iterator[str]:
    yield f"# {_heading(found)}"
    yield from [f"# {printable(_pair('calls', found.calls))}"] if found.calls else ()
    yield '# skip = "why it need not be tested"'


def _comments(texts: Sequence[str]) -> Iterator[str]:
    return (f"# {line}" for each in texts for line in textwrap.wrap(printable(each), 110))


def _pair(key: str, value: Any) -> str:
    return f"{tomlkit.key(key).as_string()} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair(*each) for each in value.items()) + " }" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return _value(spelt(None)) if value is None else str(tomlkit.item(value).as_string())
