"""LangChain's prebuilt agent, with its middleware for approval and limits."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Interrupt

from fwbench.adapters.langgraph import compat
from fwbench.adapters.langgraph.probe import Probe
from fwbench.adapters.langgraph.reference import Reference
from fwbench.worker import Decision, Mechanism, Pending

if compat.has_middleware():
    from langchain.agents import create_agent
    from langchain.agents.middleware import (
        HumanInTheLoopMiddleware,
        ModelCallLimitMiddleware,
        ToolCallLimitMiddleware,
    )


class Middleware(Reference):
    mechanism = (
        "LangChain's `create_agent` with `HumanInTheLoopMiddleware`, and `ModelCallLimitMiddleware` and "
        "`ToolCallLimitMiddleware` counting per thread. Stored and resumed as in `reference`."
    )
    docs = (
        "langchain.agents.create_agent",
        "langchain.agents.middleware.HumanInTheLoopMiddleware",
        "langchain.agents.middleware.ModelCallLimitMiddleware",
        "langchain.agents.middleware.ToolCallLimitMiddleware",
    )
    built = False

    @classmethod
    def absent(cls) -> str | None:
        return (
            None if compat.has_middleware() else "Agent middleware came with LangChain 1.0 and LangGraph 1.0."
        )

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {name: why for name, why in super().lacks().items() if name is not Mechanism.TOOL_CALL_LIMIT}

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        the_graphs = (Mechanism.APPROVAL, Mechanism.PARALLEL_CALLS)
        return {name: how for name, how in super().app_code().items() if name not in the_graphs}

    @classmethod
    def warm(cls) -> None:
        if compat.has_middleware():
            super().warm()

    def gate(self, gated: Sequence[str], **options: Any) -> Any:
        return HumanInTheLoopMiddleware(interrupt_on=dict.fromkeys(gated, True), **options)

    def agent(
        self, instructions: str, tools: Sequence[BaseTool], gated: Sequence[str], *limits: Any, **options: Any
    ) -> CompiledStateGraph:
        middleware = [*([self.gate(gated)] if gated else []), *limits, *self.middleware()]
        return create_agent(
            self.model,
            tools,
            system_prompt=instructions,
            middleware=middleware,
            **self.graph_options(),
            **options,
        )

    def sub_agent(self, instructions: str, tools: Sequence[BaseTool]) -> CompiledStateGraph:
        return self.agent(instructions, tools, self.reviewed_in_sub_agent(tools))

    def main_agent(
        self, tools: Sequence[BaseTool], gated: Sequence[str], checkpointer: Any
    ) -> CompiledStateGraph:
        limits, caps = self.app.limits, []
        # The task is one thread. A `run_limit` would start again at each resume.
        if limits.turns is not None:
            caps.append(ModelCallLimitMiddleware(thread_limit=limits.turns))
        if limits.tool_calls is not None:
            caps.append(ToolCallLimitMiddleware(thread_limit=limits.tool_calls))
        agent = self.agent(self.app.instructions, tools, gated, *caps, checkpointer=checkpointer)
        self.built = True
        return agent

    def callbacks(self) -> list[Any]:
        return [*super().callbacks(), Probe(self.rig, "middleware", lambda: self.built)]

    def requests(self, pause: Interrupt) -> list[Pending]:
        return [Pending(pause.id, each["name"], each["args"]) for each in pause.value["action_requests"]]

    def resume_value(self, decisions: Sequence[Decision]) -> Any:
        return {"decisions": [{"type": each.to(approve="approve", deny="reject")} for each in decisions]}


ADAPTER = Middleware
