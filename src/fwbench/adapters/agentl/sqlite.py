"""The journal in SQLite."""

from collections.abc import Mapping
from typing import Any

from agentl import SQLiteStore, Store
from fwbench.adapters.agentl.reference import Reference
from fwbench.worker import Mechanism, Tool


class SQLite(Reference):
    mechanism = "The journal is in a `SQLiteStore`."
    docs = ("docs/reference/agentl-runtime.md",)

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {name: why for name, why in super().lacks().items() if name is not Mechanism.SQLITE_STORE}

    def store(self) -> Store:
        return SQLiteStore(self.state / "journal.sqlite")

    def body(self, tool: Tool, args: Mapping[str, Any]) -> Any:
        if isinstance(self.run.store, SQLiteStore):
            self.rig.in_force("sqlite")
        return super().body(tool, args)


ADAPTER = SQLite
