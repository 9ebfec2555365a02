"""Which calls an AG-UI interrupt asks about, and the payload that answers it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fwbench.own.frameworks.langgraph import questions
from fwbench.own.inside.asking import meant_by
from fwbench.own.inside.tools import Tools
from fwbench.worker import Decision, Mechanism, Pending

Json = Mapping[str, Any]
_FLAGS = ("approved", "accepted", "confirmed")
_EDITS = "editedArgs"
"""The protocol's name for it. A schema that has it says that the approver may change the call."""


def calls(interrupt: Json, tools: Tools) -> list[Pending]:
    """Each one's id holds all that a later process needs in order to answer it."""
    made = tools.open_calls()
    names = {*tools.names, *(each.tool for each in made)}
    call = interrupt["call"] and Pending.from_text(
        None, interrupt["call"]["name"], interrupt["call"]["arguments"]
    )
    is_bound = bool(call and call.tool in names)
    # LangGraph's integration passes on its graph's question, and takes the answer in the graph's own form.
    question = (interrupt.get("metadata") or {}).get("langgraph", {}).get("raw")
    form, schema = questions.form_of(question), interrupt.get("responseSchema") or {}
    found = list(questions.calls_in(interrupt.get("metadata"), names))
    if not question:  # metadata may spell one call out twice
        found = [each for at, each in enumerate(found) if each not in found[:at]]
    found = found or ([call] if is_bound else meant_by(interrupt, made)) or [Pending(None, "", {})]
    lacks = questions.lacks(form, question) if question else {}
    if not question and _EDITS not in schema.get("properties", ()):
        lacks[Mechanism.APPROVER_EDITS] = f"Its interrupt's `responseSchema` has no `{_EDITS}`."
    if not is_bound:
        lacks[Mechanism.REPLY_ARGUMENTS] = "Its interrupt names no call in the client's history."
    usual, waiting = _usual_answers(schema), []
    for each in found:
        words = re.findall(r"\w+", json.dumps(interrupt)) + list(_FLAGS)
        tools.tell(each.tool, lacks=lacks, **({"words": words} if form == "own" and not usual else {}))
        said = tools.answers(each.tool) or usual
        address = {"interrupt": interrupt["id"], "call": interrupt.get("toolCallId") if is_bound else None}
        waiting.append(replace(each, id={**address, "args": each.args, "form": form, "answers": said}))
    return waiting


def _usual_answers(schema: Json) -> Json:
    flags = [each for each in _FLAGS if each in schema.get("properties", ())]
    if flags:
        return {"approve": {flags[0]: True}, "deny": {flags[0]: False}}
    return {"approve": True, "deny": False} if schema.get("type") == "boolean" else {}


def answers(decisions: Sequence[Decision]) -> list[Json]:
    """One for each interrupt, and another for each decision that comes twice."""
    groups: list[list[Decision]] = []
    for decision in decisions:
        its_own = (
            each for each in groups if each[0].request.id["interrupt"] == decision.request.id["interrupt"]
        )
        is_listed = decision.request.id["form"] == "batched"
        if (group := next((each for each in its_own if is_listed or decision not in each), None)) is None:
            groups.append(group := [])
        group.append(decision)
    return list(map(_answer, groups))


def _answer(decisions: Sequence[Decision]) -> Json:
    first = decisions[0]
    asked = first.request.id
    payload = questions.answer(asked["form"], decisions, asked["answers"])
    if first.edited is not None and asked["form"] == "own":
        payload = {**payload, _EDITS: first.edited}
    altered = None if first.request.args == asked["args"] else first.request.args
    return {"interrupt": asked["interrupt"], "call": asked["call"], "altered": altered, "payload": payload}
