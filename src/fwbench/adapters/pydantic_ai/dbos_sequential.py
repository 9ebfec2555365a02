"""DBOS with one tool call at a time, so that a recovery numbers the steps as the first run did."""

from collections.abc import Mapping
from typing import Any

from fwbench.adapters._reasons import without
from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.building import Witness
from fwbench.adapters.pydantic_ai.dbos import Dbos
from fwbench.worker import Mechanism


class DbosSequential(Dbos):
    mechanism = f'As `dbos`, with `parallel_execution_mode="sequential"`. {compat.PAUSING}'

    @classmethod
    def races(cls) -> Mapping[Mechanism, str]:
        return without(super().races(), Mechanism.CRASH_IN_BATCH)

    def durability(self) -> Mapping[str, Any]:
        return {"parallel_execution_mode": "sequential"}

    def witness(self) -> Witness:
        return self.proving(
            "dbos-sequential", lambda ctx: compat.execution_mode() == "sequential", super().witness()
        )


ADAPTER = DbosSequential
