"""The newest checkpoint of a crew, an agent or a Flow that writes them."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any


def newest(runnable: Any) -> Any:
    """What a kickoff takes as `from_checkpoint`, or None. CrewAI has no function that finds it."""
    config = getattr(runnable, "checkpoint", None)
    if not config:
        return None
    store = Path(config.location)
    found = _in_database(store) if store.is_file() else _in_folder(store)
    return found and config.model_copy(update={"restore_from": found})


def _in_folder(store: Path) -> Path | None:
    return max(store.rglob("*.json"), key=lambda each: each.stat().st_mtime_ns, default=None)


def _in_database(store: Path) -> str | None:
    with closing(sqlite3.connect(store)) as database, suppress(sqlite3.OperationalError):  # no table yet
        for (name,) in database.execute("SELECT id FROM checkpoints ORDER BY rowid DESC LIMIT 1"):
            return f"{store}#{name}"
    return None
