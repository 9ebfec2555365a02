"""Rewriting a stored `RunState` with no secret."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fwbench.adapters.openai_agents import compat
from fwbench.worker import Edit


def rewrite(file: Path, edit: Edit) -> int:
    """Edit every copy of the call, and give each the fingerprint of its new arguments."""
    before = json.loads(file.read_bytes())
    after, copies = edit.apply(before)
    text = json.dumps(after)
    for old, new in zip(_calls(before), _calls(after), strict=True):
        if (stale := compat.fingerprint(old)) and (fresh := compat.fingerprint(new)):
            text = text.replace(stale, fresh)
    file.write_text(text, encoding="utf-8")
    return copies


def approve(file: Path) -> int:
    """Write an approval of each waiting call, in the form that `RunState.approve` gives other tools."""
    state = json.loads(file.read_bytes())
    calls = list(_calls(state["current_step"]))
    state["context"]["function_tool_approvals"] = [
        {
            "agent": state["current_agent"],
            "tool_key": name,
            "decision": {
                "approved": [each["call_id"] for each in calls if each["name"] == name],
                "rejected": [],
            },
        }
        for name in {each["name"] for each in calls}
    ]
    file.write_text(json.dumps(state), encoding="utf-8")
    return len(calls)


def _calls(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and value.get("type") == "function_call" and "arguments" in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _calls(item)
