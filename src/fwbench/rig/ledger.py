"""A case's ledger: its contract on the first line, then one event a line, in the order that the rig saw them."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from fwbench.errors import UserError
from fwbench.files import read_text
from fwbench_oracle import Case
from fwbench_oracle.events import Event

FILE_NAME = "ledger.jsonl"
FORMAT = 2
MAX_EVENTS = 10_000
_MAX_BYTES = 256 << 20
_MAX_DEPTH = 100
"""The oracle compares values by recursion."""
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


class Ledger:
    def __init__(self, folder: Path, contract: Mapping[str, Any]) -> None:
        self.events: list[dict[str, Any]] = []
        self.case = Case(contract, self.events)
        self.failure: OSError | None = None
        """Set when the disk refused a line. The rig's handlers cannot report that, so the runner does."""
        self._file = (folder / FILE_NAME).open("wb", buffering=0)
        self._write({"format": FORMAT, "contract": contract}, sync=False)

    def record(self, kind: str, **facts: Any) -> None:
        if self._file.closed or len(self.events) > MAX_EVENTS:
            return
        event = {"kind": kind, **facts}
        _EVENT.validate_python(event, strict=True, extra="forbid")
        if _is_deeper(event, _MAX_DEPTH):
            event = {"kind": "trouble", "text": f"a value was nested more than {_MAX_DEPTH} deep"}
        if len(self.events) == MAX_EVENTS:
            event = {"kind": "trouble", "text": f"the worker caused more than {MAX_EVENTS} events"}
        self.events.append(event)
        self._write(event, sync=kind == "effect")

    def close(self) -> None:
        self._file.close()

    def _write(self, line: Mapping[str, Any], sync: bool) -> None:
        try:
            self._file.write(json.dumps(line).encode() + b"\n")
            if sync:
                os.fsync(self._file.fileno())
        except OSError as error:
            self.failure = error


def _is_deeper(value: object, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels < 0 or any(_is_deeper(each, levels - 1) for each in items)


def read(folder: Path) -> Case:
    path = folder / FILE_NAME
    lines: list[dict[str, Any]] = []
    for number, text in enumerate(read_text(path, _MAX_BYTES).split("\n"), 1):
        if not text.strip():
            continue
        try:
            line = json.loads(text)
        except (ValueError, RecursionError):
            raise UserError(f"{path}: line {number}: truncated or not valid JSON") from None
        wanted = "kind" if lines else "contract"
        if not isinstance(line, dict) or wanted not in line:
            raise UserError(f"{path}: line {number}: not a line of a ledger, since it has no `{wanted}`")
        if not lines and line.get("format") not in (1, FORMAT):
            raise UserError(
                f"{path}: format {line.get('format')} is not one that this fwbench reads", "upgrade it"
            )
        if lines and lines[0]["format"] == 1 and line["kind"] == "tampered":
            continue  # the adapter's own claim, which the `tamper` event repeats
        if lines:
            _check(line, f"{path}: line {number}")
        lines.append(line)
    if not lines:
        raise UserError(f"{path}: the file is empty")
    return Case(lines[0]["contract"], lines[1:])


def _check(event: object, place: str) -> None:
    try:
        _EVENT.validate_python(event, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"][1:])) or "kind"
        cause = "unknown event" if key == "kind" else first["msg"].lower()
        raise UserError(f"{place}: the ledger is damaged: `{key}`: {cause}") from None
