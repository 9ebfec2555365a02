"""After a yes, the plan gets new readings, as the policy always does."""

from collections.abc import Mapping
from typing import Any

from fwbench.adapters.agentl import compat
from fwbench.adapters.agentl.reference import Reference
from fwbench.worker import Tool


class Recheck(Reference):
    mechanism = (
        "`DurableRun(recheck=True)` gives the plan new readings after a yes. The policy gets them without it."
    )
    docs = ("docs/reference/agentl-runtime.md",)

    @classmethod
    def absent(cls) -> str | None:
        return super().absent() if compat.CAN_RECHECK else "this checkout has no `recheck`"

    def run_options(self) -> dict[str, Any]:
        return {**super().run_options(), "recheck": True}

    def body(self, tool: Tool, args: Mapping[str, Any]) -> Any:
        if any(b'"recheck"' in record for record in self.run.store.read(self.run_id)):
            self.rig.in_force("recheck")
        return super().body(tool, args)


ADAPTER = Recheck
