"""A run context, passed at the start and at each resume."""

from collections.abc import Mapping
from typing import Any

from google.adk.agents import RunConfig
from google.adk.runners import Runner
from google.adk.tools import ToolContext

from fwbench.adapters.google_adk.probe import Probe
from fwbench.adapters.google_adk.reference import Reference
from fwbench.worker import Mechanism

_TENANT = {"tenant": "tenant-1"}


def _has_both(context: ToolContext) -> bool:
    sources = (context.state, context.run_config.custom_metadata or {})
    return all(each.get("tenant") == _TENANT["tenant"] for each in sources)


class Context(Reference):
    mechanism = "The reference, with a `state_delta` and `RunConfig.custom_metadata` in each `run_async`."
    docs = (
        *Reference.docs,
        "google.adk.runners.Runner.run_async",
        "google.adk.agents.RunConfig.custom_metadata",
    )

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        how = (
            "its `state_delta` is stored as a later user event, and ADK reads confirmations from the last one"
        )
        return {**super().app_code(), Mechanism.STORED_DECISION: how}

    def run_config(self, **options: Any) -> RunConfig:
        return super().run_config(custom_metadata=dict(_TENANT), **options)

    async def drive(self, runner: Runner, **options: Any) -> None:
        await super().drive(runner, state_delta=dict(_TENANT), **options)

    def plugins(self) -> list[Any]:
        return [*super().plugins(), Probe(self.rig, "context", tool_context=_has_both)]


ADAPTER = Context
