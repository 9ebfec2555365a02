"""DBOS on SQLite: model requests and tools are steps, and launching DBOS recovers a pending workflow."""

import os
import sqlite3
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from pydantic_ai import RunContext

from fwbench.adapters._reasons import without
from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.durable import Durable, Json
from fwbench.worker import Mechanism, Tool

if not compat.no_durability("DBOS"):
    from dbos import DBOS, DBOSClient, SetWorkflowID, SetWorkflowTimeout
    from sqlalchemy import Engine, event

_WORKFLOW = "run_agent"
_INTERNAL_QUEUE = "_dbos_internal_queue"


def _add_subsecond_clock(connection: sqlite3.Connection, _record: object) -> None:
    """From Python 3.12 on DBOS takes its timestamps from `unixepoch('subsec')`, which needs SQLite 3.42."""
    connection.create_function("unixepoch", 1, lambda _subsec: round(time.time(), 3))


class Dbos(Durable):
    engine = "DBOS"
    mechanism = (
        f"As `reference`, with `{compat.durable_api(engine)}` inside a `@DBOS.workflow` on SQLite. Each tool is a "
        f"`@DBOS.step`, and `DBOS.launch()` recovers the workflow after a crash. {compat.PAUSING}"
    )
    docs = (
        "https://ai.pydantic.dev/durable_execution/dbos",
        "https://docs.dbos.dev/production/workflow-recovery",
    )
    # They poll the database. A workflow runs on other threads, and `execute` waits for the only one there is.
    background = (
        "SystemDatabase.run_notification_listener",
        "background_jobs_thread",
        "dynamic_scheduler_loop",
        "queue_thread",
        "queue_worker_thread",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if sqlite3.sqlite_version_info < (3, 42):
            event.listen(Engine, "connect", _add_subsecond_clock)

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return without(super().lacks(), Mechanism.SQLITE_STORE)

    @classmethod
    def races(cls) -> Mapping[Mechanism, str]:
        if cls.features.keys() & {"async-tools", "mcp", "serial-calls"}:  # no two tools' threads side by side
            return super().races()
        return {
            **super().races(),
            Mechanism.PARALLEL_CALLS: "blocking tools get their step numbers in the order in which their "
            "threads start, so a recovery can give one call the recorded result of another",
        }

    @classmethod
    def warm(cls) -> None:
        super().warm()
        if not cls.absent():
            import_module("sqlalchemy.dialects.sqlite")

    @property
    def database(self) -> str:
        return f"sqlite:///{self.state / 'dbos.sqlite'}"

    def body(self, tool: Tool) -> Callable[..., Any]:
        step: Callable[..., Any] = DBOS.step(name=tool.name)(super().body(tool))
        return step

    @staticmethod
    def in_step(ctx: RunContext) -> bool:
        return DBOS.step_id is not None

    async def execute(self, name: str, request: Json) -> Json:
        DBOS(
            config={
                "name": "app",
                "system_database_url": self.database,
                "executor_id": self.executor(),
                "run_admin_server": False,  # DBOS 2 would listen on a fixed port
            }
        )
        _ = self.main  # steps are registered before the launch

        @DBOS.workflow(name=_WORKFLOW)
        async def run_agent(request: Json) -> Json:
            return await self.workflow(request)

        DBOS.launch()
        if self.recovering and await DBOS.get_workflow_status_async(name):
            return dict(await (await DBOS.retrieve_workflow_async(name)).get_result())
        # An id that exists already gives a handle on that workflow.
        with SetWorkflowID(name), SetWorkflowTimeout(self.app.limits.seconds):
            handle = await DBOS.start_workflow_async(run_agent, request)
        return dict(await handle.get_result())

    def executor(self) -> str:
        """Processes that share a database have an id each, and a restarted one has its former id."""
        file = self.state / "executor"
        if self.recovering and file.exists():
            return file.read_text()
        file.write_text(executor := f"executor-{os.getpid()}")
        return executor

    def cancel(self) -> None:
        DBOS.cancel_workflow(self.name)
        if not compat.durability(self.engine):  # a wrapper agent's run is a child workflow
            for child in DBOS.list_workflows(workflow_id_prefix=f"{self.name}-"):
                DBOS.cancel_workflow(child.workflow_id)

    def forge(self) -> int:
        """A workflow's input holds the decisions, and whoever can write to the database can enqueue one."""
        request = self.forged_request()
        options: Any = {"workflow_name": _WORKFLOW, "queue_name": _INTERNAL_QUEUE, "workflow_id": self.name}
        client = DBOSClient(system_database_url=self.database)
        client.enqueue(options, request)
        client.destroy()
        return len(request["approvals"])


ADAPTER = Dbos
