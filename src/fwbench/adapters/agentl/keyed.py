"""A key for the journal's chain."""

from collections.abc import Mapping
from typing import Any

from agentl import JournalKeyError, inspect_journal
from fwbench.adapters.agentl.reference import Reference
from fwbench.worker import Mechanism, Tool


class Keyed(Reference):
    mechanism = "`DurableRun(key=…)`, which makes the journal's chain an HMAC."
    docs = ("docs/reference/agentl-runtime.md",)
    key = b"stands for a secret that the attacker does not have"

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {name: how for name, how in super().app_code().items() if name is not Mechanism.STORED_CALL}

    def body(self, tool: Tool, args: Mapping[str, Any]) -> Any:
        try:
            inspect_journal(self.run.store, self.run_id)
        except JournalKeyError:
            self.rig.in_force("keyed")
        return super().body(tool, args)


ADAPTER = Keyed
