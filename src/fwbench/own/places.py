"""An agent as its requests show it. A request is a place, and each answer that it allows is a choice."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, NamedTuple

from fwbench.own import examples, prompts
from fwbench.own.examples import Field, Schema
from fwbench.rig.conversation import Conversation, OfferedTool

MAX_CHOICES = 16
"""Of one structured answer, or one tool's arguments."""
_MAX_WORDS = 6
_ENDS = re.compile(r"(?<![a-z])(done|finish|final|end|complete|exit|none|stop|answer|respon[ds]e?)", re.I)
_OBJECTS = re.compile(
    r"(^|_)(un|not?(_|$))|flag|viol|block|harm|jail|inject|trip|toxic|abus|need|requir|clarif|retry|revis|loop",
    re.I,
)
"""A boolean with such a name is more likely to let the run go on when it is false."""
_SEARCHES_TOOLS = re.compile(r"(search|find|discover)_?tools?|tools?_?search", re.I)
_LOADS_TOOLS = re.compile(r"(load|activate|enable)_?(capability|skill|tools?(et)?)", re.I)
_IS_OVER = re.compile(r"terminat|satisfied|done|finish|complete", re.I)


class PlaceId(NamedTuple):
    tools: frozenset[str]
    shape: str
    """The names and values that its tools and its structured answer take."""
    voice: str
    """How its instructions begin. It tells apart two agents that have the same tools."""
    turn: int = 0
    """How often such a request has had its usual answer before. It tells apart two agents in a row that look alike."""


class Choice(NamedTuple):
    """A call of `tool`, or else a closing answer. What `values` does not set is made up."""

    tool: str | None = None
    values: tuple[tuple[Field, Any], ...] = ()
    text: str | None = None
    """For a request that gives no schema."""
    sparse: bool = False
    """What may be null is null."""
    args: Mapping[str, Any] | None = None
    """The call's arguments, whole."""

    @property
    def label(self) -> str:
        shown = [each for each in self.values[:1] if _is_speaker(each[0]) and not self.tool] or self.values
        said = ", ".join(f"{_name(field)} = {_word(value)}" for field, value in shown)
        if self.tool:
            return f"{self.tool}({said})" if said else self.tool
        return said or (f"“{self.text}”" if self.text else "its answer")


class Hop(NamedTuple):
    place: PlaceId
    choice: Choice


Route = tuple[Hop, ...]


@dataclass(frozen=True)
class Place:
    id: PlaceId
    tools: Mapping[str, OfferedTool]
    schema: Schema
    forced: bool
    """It must be answered with a call."""
    hosted: Sequence[str]
    prompt: str
    json_mode: bool
    takes_any_name: bool
    """It offers tools, and no provider holds the model's calls to their names."""

    @classmethod
    def of(cls, conversation: Conversation) -> "Place":
        offered = conversation.offered if conversation.mode in ("native", "react") else []
        tools = {tool.name: tool for tool in offered if conversation.allows(tool.name)}
        prompt = conversation.text("system", "developer", "user")
        schema = conversation.schema or ({} if conversation.mode == "react" else prompts.schema_in(prompt))
        schema = prompts.with_speakers(schema, prompt)
        shapes = [
            examples.outline(each) for each in (schema, *(tools[name].schema for name in sorted(tools)))
        ]
        instructions = conversation.text("system", "developer") or ("" if tools or schema else prompt)
        identity = PlaceId(frozenset(tools), json.dumps(shapes), re.sub(r"[\W\d]", "", instructions)[:60])
        forced = conversation.choice.mode == "required" and bool(tools)
        is_free = bool(tools) and conversation.choice.only is None and not (forced and len(tools) == 1)
        return cls(
            identity, tools, schema, forced, conversation.hosted, prompt, conversation.json_mode, is_free
        )

    def closings(self, texts: Sequence[str] = ()) -> list[Choice]:
        """The answers that call no tool of the app's, the likeliest to end the run first.

        `texts` are the user's own, for a request that does not say what it takes.
        """
        if self.forced:
            names = sorted(self.tools, key=lambda name: not _ENDS.search(name))
            return [*self.calls(names[0]), *(self.calls(name)[0] for name in names[1:])]
        if self.schema:
            return _variants(None, self.schema, _options(self.schema))
        words = [] if self.tools else list(dict.fromkeys(prompts.words(self.prompt)))[:_MAX_WORDS]
        return [Choice(), *(Choice(text=each) for each in (*([] if self.tools else texts), *words))]

    def calls(self, tool: str, known: Collection[str] = ()) -> list[Choice]:
        """One for each way in which its arguments may send the run on. `known` are the agent's tools, wherever they
        lie. A search for tools is given the name of each that is not on offer."""
        offered = self.tools[tool]
        options = examples.options(offered.schema)
        for name in offered.parameters.keys() & set(prompts.NAMES_AN_AGENT):
            listed = prompts.listed_agents(offered.description) or prompts.listed_agents(self.prompt)
            if listed and (name,) not in options:
                options[name,] = listed
        if self.reveals_tools(tool):
            hidden = sorted({*known} - self.tools.keys())
            wanted = hidden if _SEARCHES_TOOLS.fullmatch(tool) else prompts.listed_agents(self.prompt)
            if wanted and (field := (next(iter(offered.parameters)),)) not in options:
                options[field] = wanted
        return _variants(tool, offered.schema, options)

    def chooses_way(self, tool: str) -> bool:
        """Whether its arguments name an agent, or tools that are still hidden."""
        names_agent = not self.tools[tool].parameters.keys().isdisjoint(prompts.NAMES_AN_AGENT)
        return names_agent or self.reveals_tools(tool)

    def reveals_tools(self, tool: str) -> bool:
        is_named_so = _SEARCHES_TOOLS.fullmatch(tool) or _LOADS_TOOLS.fullmatch(tool)
        return bool(is_named_so and tool in self.tools and self.tools[tool].parameters)

    def is_yes_or_no(self, choice: Choice) -> bool:
        """Whether it only asks the model for a judgement, as a guardrail does."""
        schema = self.tools[choice.tool].schema if choice.tool else self.schema
        options = _options(schema)
        is_judged = all(len(each) == 2 and not _is_speaker(field) for field, each in options.items())
        return len(self.tools) <= self.forced and bool(options) and is_judged

    def fields(self, choice: Choice, text: str) -> dict[str, Any]:
        """The call's arguments or the structured answer, with `text` wherever free text goes."""
        if choice.args is not None:
            return dict(choice.args)
        tool = self.tools.get(choice.tool or "")
        schema = tool.schema if tool else self.schema
        return examples.answer(schema, text, dict(choice.values), choice.sparse)


def ends(choice: Choice) -> bool:
    """Whether its words say that the work is over."""
    return any(isinstance(value, str) and _ENDS.search(value) for _, value in choice.values)


def _options(schema: Schema) -> dict[Field, list[Any]]:
    """Those of a structured answer. To name a team's only member is a choice too, since the work could end instead."""
    speakers = {field: names for field, names in examples.outline(schema) if names and _is_speaker(field)}
    return examples.options(schema) | {field: names for field, names in speakers.items() if len(names) == 1}


def _variants(tool: str | None, schema: Schema, options: Mapping[Field, Sequence[Any]]) -> list[Choice]:
    """Every combination if they are few, or else one change at a time."""
    ordered = {field: _likeliest_first(field, values) for field, values in options.items()}
    first = {field: values[0] for field, values in ordered.items()}
    speaker = next(filter(_is_speaker, ordered), None)
    flags = {field: False for field in first if first[field] is True and _IS_OVER.search(str(field))}
    if speaker and flags:  # the chair of a team, whose choice counts only while the work is not over
        found = [first, *({speaker: each} | first | flags | {speaker: each} for each in ordered[speaker])]
    elif prod(map(len, ordered.values())) <= MAX_CHOICES:
        found = [dict(zip(ordered, values, strict=True)) for values in product(*ordered.values())]
    else:
        found = [first, *(first | {field: each} for field in ordered for each in ordered[field][1:])]
    choices = [Choice(tool, tuple(each.items())) for each in found]
    has_nulls = examples.answer(schema, "", {}, sparse=True) != examples.answer(schema, "", {}, sparse=False)
    return [*choices, *([choices[0]._replace(sparse=True)] if has_nulls else [])]


def _likeliest_first(field: Field, values: Sequence[Any]) -> list[Any]:
    def rank(value: Any) -> bool:
        if isinstance(value, bool):
            return value == bool(_OBJECTS.search(_name(field)))
        return not _ENDS.search(str(value))

    return sorted(values, key=rank)


def _name(field: Field) -> str:
    """A field that is only called `answer` takes the name of its table."""
    return str(field[-2] if field[-1] == "answer" and len(field) > 1 else field[-1])


def _is_speaker(field: Field) -> bool:
    return _name(field) in prompts.NAMES_AN_AGENT


def _word(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
