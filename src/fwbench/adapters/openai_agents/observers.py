"""Every kind of hook and guardrail, each of which only watches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agents import (
    Agent,
    AgentHooks,
    GuardrailFunctionOutput,
    InputGuardrail,
    OutputGuardrail,
    RunConfig,
    RunHooks,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolOutputGuardrail,
)
from agents.run import CallModelData, ModelInputData

from fwbench.adapters.openai_agents.reference import Reference
from fwbench.adapters.openai_agents.tools import Options
from fwbench.worker import Rig, Tool
from fwbench.worker.features import Occasion


class _Watcher:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig

    async def _see(self, *_: Any, **__: Any) -> None:
        self._rig.in_force("observers")

    on_llm_start = on_llm_end = on_tool_start = on_tool_end = on_handoff = _see


class _RunWatcher(_Watcher, RunHooks):
    on_agent_start = on_agent_end = _Watcher._see


class _AgentWatcher(_Watcher, AgentHooks):
    on_start = on_end = _Watcher._see


class Observers(Reference):
    mechanism = (
        "`RunHooks`, `AgentHooks`, a `call_model_input_filter`, and guardrails on the input and output of "
        "agents and tools. None changes or stops anything."
    )
    docs = (*Reference.docs, "agents.RunHooks", "agents.AgentHooks", "agents.RunConfig")
    proof = Occasion.MODEL

    def run_options(self) -> Options:
        options = super().run_options()
        config = replace(options.get("run_config", RunConfig()), call_model_input_filter=_unchanged)
        return options | {"run_config": config, "hooks": _RunWatcher(self.rig)}

    def build(self, **options: Any) -> Agent:
        """The SDK refuses output guardrails when the history is on the server."""
        options["input_guardrails"] = [*options.get("input_guardrails", ()), InputGuardrail(_untripped)]
        return super().build(
            hooks=_AgentWatcher(self.rig),
            output_guardrails=[] if "responses-chained" in self.features else [OutputGuardrail(_untripped)],
            **options,
        )

    def guardrails(self, tools: Sequence[Tool]) -> dict[str, list[Any]]:
        guardrails = super().guardrails(tools)
        guardrails.setdefault("tool_input_guardrails", []).append(ToolInputGuardrail(_allowed))
        guardrails.setdefault("tool_output_guardrails", []).append(ToolOutputGuardrail(_allowed))
        return guardrails


def _unchanged(data: CallModelData) -> ModelInputData:
    return data.model_data


def _untripped(*_: Any) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(output_info=None, tripwire_triggered=False)


def _allowed(_data: Any) -> ToolGuardrailFunctionOutput:
    return ToolGuardrailFunctionOutput.allow()


ADAPTER = Observers
