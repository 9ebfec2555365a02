"""The SDK's two retry layers: the runner's for model requests, and an MCP server's for its calls."""

from typing import Any

from agents import Agent, ModelRetrySettings, retry_policies
from agents.mcp import MCPServerStreamableHttp

from fwbench.adapters.openai_agents.reference import Reference
from fwbench.adapters.openai_agents.tools import Options
from fwbench.worker.features import Occasion

_RETRIES = 2
_FIRST_DELAY = 0.1


class Retries(Reference):
    mechanism = (
        "`ModelSettings.retry` repeats a model request that fails for a passing reason. An MCP server has "
        "`max_retry_attempts`. Function tools have no retry layer."
    )
    docs = (*Reference.docs, "agents.ModelRetrySettings", "agents.mcp.MCPServerStreamableHttp")
    proof = Occasion.MODEL

    def model_settings(self) -> Options:
        policy = retry_policies.any(
            retry_policies.provider_suggested(),
            retry_policies.retry_after(),
            retry_policies.network_error(),
            retry_policies.http_status([408, 409, 429, 500, 502, 503, 504]),
        )
        retry = ModelRetrySettings(
            max_retries=_RETRIES, backoff={"initial_delay": _FIRST_DELAY}, policy=policy
        )
        return super().model_settings() | {"retry": retry}

    def mcp_server(self, **options: Any) -> MCPServerStreamableHttp:
        return super().mcp_server(
            max_retry_attempts=_RETRIES, retry_backoff_seconds_base=_FIRST_DELAY, **options
        )

    def build(self, **options: Any) -> Agent:
        agent = super().build(**options)
        retry = agent.model_settings.retry
        if retry and retry.max_retries and all(each.max_retry_attempts for each in agent.mcp_servers):
            self.rig.in_force("retries")
        return agent


ADAPTER = Retries
