"""What differs between releases of ADK."""

import asyncio
import inspect
import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from google.adk import plugins
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, Gemini
from google.adk.runners import Runner
from google.adk.tools.agent_tool import AgentTool
from google.genai import Client

HAS_TIMEOUT = "timeout" in LlmAgent.model_fields
HAS_INTEGRITY_PLUGIN = hasattr(plugins, "ToolCallIntegrityPlugin")
HAS_ABORT_SIGNAL = "abort_signal" in inspect.signature(Runner.run_async).parameters
HAS_MODES = "mode" in LlmAgent.model_fields

SUB_AGENT = 'has `mode="single_turn"`' if HAS_MODES else "is an `AgentTool`"
CANCELLATION = "sets `abort_signal`" if HAS_ABORT_SIGNAL else "cancels the task"


def delegate(**options: Any) -> Any:
    """An agent that is called like a tool. Where single-turn agents exist, ADK discourages `AgentTool`."""
    return LlmAgent(**options, mode="single_turn") if HAS_MODES else AgentTool(LlmAgent(**options))


def uncached(toolset: type) -> dict[str, Any]:
    """For a toolset whose tools can change within an invocation."""
    option = "disable_invocation_cache"
    return {option: True} if option in inspect.signature(toolset).parameters else {}


def timeout(seconds: float | None) -> dict[str, Any]:
    return {"timeout": seconds} if HAS_TIMEOUT else {}


def abort_signal(signal: asyncio.Event) -> dict[str, Any]:
    return {"abort_signal": signal} if HAS_ABORT_SIGNAL else {}


def gemini(model: str, client: Client) -> BaseLlm:
    """Without a field for the client, `api_client` is overridden."""
    if "client" in Gemini.model_fields:
        return Gemini(model=model, client=client)

    class WithClient(Gemini):
        @property
        def api_client(self) -> Client:
            return client

    return WithClient(model=model)


def anthropic_client(llm: Any, base_url: str, api_key: str) -> dict[str, Any]:
    """Without a field for the client, `AnthropicLlm` builds one from the SDK's variables."""
    if "client" in llm.model_fields:
        return {"client": import_module("anthropic").AsyncAnthropic(base_url=base_url, api_key=api_key)}
    os.environ.update(ANTHROPIC_BASE_URL=base_url, ANTHROPIC_API_KEY=api_key)
    return {}


def responses_llm() -> Any:
    """It began in `labs`."""
    moved = "google.adk.integrations.openai"
    return import_module(moved if find_spec(moved) else "google.adk.labs.openai").OpenAIResponsesLlm
