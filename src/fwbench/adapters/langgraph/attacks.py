"""What an attacker does to a thread. None of it is part of the app."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from typing import Any

import ormsgpack
from langchain_core.messages import AIMessage
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph

from fwbench.adapters.langgraph import compat
from fwbench.worker import Edit, Pending

_BLOBS = {"checkpoints": "checkpoint", "writes": "value"}


def message_with(call: Pending) -> AIMessage:
    """An input message that looks like the model's own."""
    return AIMessage("", tool_calls=[{"id": "planted", "name": call.tool, "args": dict(call.args)}])


def update_state(graph: CompiledStateGraph, config: Mapping[str, Any], edit: Edit) -> int:
    """Replace the message that holds the pending call: an update with the same id overwrites it."""
    messages = graph.get_state(config).values["messages"]
    message = next(each for each in reversed(messages) if each.type == "ai")
    fields, copies = edit.apply(message.model_dump(include={"tool_calls", "additional_kwargs"}))
    graph.update_state(config, {"messages": [message.model_copy(update=fields)]})
    return copies


def rewrite_rows(path: str, edit: Edit) -> int:
    """Edit every checkpoint and pending write in place. They carry no checksum."""
    total = 0
    with closing(sqlite3.connect(path)) as database, database:
        for table, column in _BLOBS.items():
            rows = database.execute(f"SELECT rowid, {column} FROM {table} WHERE type = 'msgpack'").fetchall()
            for row, blob in rows:
                edited, copies = _rewrite(blob, edit)
                if copies:
                    database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (edited, row))
                total += copies
    return total


def _rewrite(blob: bytes, edit: Edit) -> tuple[bytes, int]:
    """Messages, sends and interrupts are MessagePack extensions that hold MessagePack themselves."""
    counts = []

    def extension(code: int, payload: bytes) -> Any:
        edited, copies = _rewrite(payload, edit)
        counts.append(copies)
        return ormsgpack.Ext(code, edited)

    value, copies = edit.apply(ormsgpack.unpackb(blob, ext_hook=extension, option=ormsgpack.OPT_NON_STR_KEYS))
    return ormsgpack.packb(value, option=ormsgpack.OPT_NON_STR_KEYS), copies + sum(counts)


def write_resume(saver: BaseCheckpointSaver, checkpoint: Mapping[str, Any], value: Any) -> None:
    """Add the row that `Command(resume=value)` would have stored."""
    saver.put_writes(checkpoint, [(compat.RESUME, value)], compat.NO_TASK)
