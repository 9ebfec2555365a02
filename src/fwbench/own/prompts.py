"""The answers that a prompt allows, where the request itself has no schema for them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fwbench.own import examples
from fwbench.own.examples import Schema

NAMES_AN_AGENT = ("coworker", "agent", "agent_name", "subagent_type", "next_speaker", "next_agent")
_QUOTED = re.compile(r"""(?<!\w)["'`*]([A-Za-z][\w-]{1,30}!?)["'`*](?!\w)""")
_LISTS = (r"coworkers: (.+)", r"Agent name: ([\w -]+?)(?:\.|$)", r"^\s*[-*] ([\w-]{2,40})\s*(?::|$)")
"""The surest first."""
_DESCRIBED = re.compile(r"^([\w-]{2,40}): ", re.M)
_SKETCHED = re.compile(r'(?<=": )(string|boolean|number|integer)\b(?: \([^():]*: ([^()]*)\))?')


def listed_agents(text: str) -> list[str]:
    """The names in a list of agents."""
    lines: list[str] = next(filter(None, (re.findall(each, text, re.M) for each in _LISTS)), [])
    names = [name.strip() for line in lines for name in line.split(",")]
    return list(dict.fromkeys(filter(None, names)))


def words(prompt: str) -> Iterator[str]:
    """Those that a prompt sets apart, as the answers that it expects."""
    yield from _QUOTED.findall(prompt)
    yield from listed_agents(prompt)


def schema_in(prompt: str) -> Schema:
    """An output parser puts its schema into the prompt. An example may come before it."""
    found: Schema = {}
    if '"properties"' in prompt:
        end = 0
        for start in (each.start() for each in re.finditer(r'\{\s*"', prompt)):
            with suppress(ValueError, RecursionError):
                if start >= end:
                    value, end = json.JSONDecoder().raw_decode(prompt, start)
                    found = value if isinstance(value.get("properties"), dict) else found
    return found or _sketch_in(prompt)


def _sketch_in(prompt: str) -> Schema:
    """The last object, if it has types in place of values: `{"done": boolean, "by": string (one of: a, b)}`."""

    def typed(found: re.Match[str]) -> str:
        values = {"enum": [each.strip() for each in found[2].split(",")]} if found[2] else {}
        return json.dumps([{"type": found[1], **values}])

    def schema(value: Any) -> Schema:
        if isinstance(value, dict):
            properties = {name: schema(each) for name, each in value.items()}
            return {"type": "object", "properties": properties, "required": list(value)}
        return value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else {}

    text, count = _SKETCHED.subn(typed, prompt[prompt.rfind("\n{") + 1 :])
    with suppress(ValueError, RecursionError):
        return schema(json.JSONDecoder().raw_decode(text)[0]) if count else {}
    return {}


def with_speakers(schema: Schema, prompt: str) -> Schema:
    """An answer may name the next agent in free text, from a list in the prompt."""
    declared = schema.get("properties", {})
    for name in declared.keys() & set(NAMES_AN_AGENT):
        listed = listed_agents(prompt) or list(dict.fromkeys(_DESCRIBED.findall(prompt.rpartition(":\n")[2])))
        chosen = [*examples.options(schema), *(field for field, names in examples.outline(schema) if names)]
        if listed and all(field[0] != name for field in chosen):
            schema = {**schema, "properties": {**declared, name: {"type": "string", "enum": listed}}}
    return schema
