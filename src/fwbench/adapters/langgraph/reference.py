"""A `StateGraph` with a review node before `ToolNode`, checkpointed to SQLite after every step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool, InjectedToolCallId, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Interrupt, Send, interrupt

from fwbench.adapters._typing import bounded
from fwbench.adapters.langgraph import attacks, compat, warming
from fwbench.worker import Adapter, Decision, Edit, Mechanism, Pending, SubAgent, Tool


class Reference(Adapter):
    mechanism = (
        "A review node calls `interrupt()` for each gated call before `ToolNode`, and `Command(resume=…)` "
        'answers it. `SqliteSaver` with `durability="sync"` stores each step; the call id is the idempotency key.'
    )
    docs: ClassVar[Sequence[str]] = (
        "https://docs.langchain.com/oss/python/langgraph/interrupts",
        "https://langchain-ai.github.io/langgraph/how-tos/human_in_the_loop/review-tool-calls",
        "https://docs.langchain.com/oss/python/langgraph/durable-execution.md",
    )
    durability: ClassVar[str | None] = "sync"

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = {Mechanism.TOOL_CALL_LIMIT: "A `StateGraph` has a limit on steps, but none on tool calls."}
        if not compat.CAN_DRAIN:
            lacks[Mechanism.CANCELLATION] = "This release has no `RunControl` to stop a synchronous run."
        return lacks

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.APPROVAL: "the gate is its review node, which picks the calls to ask about and reads "
            "each answer; storing and resuming the pause are LangGraph's",
            Mechanism.PARALLEL_CALLS: "its graph sends a turn's calls on together, after any review, each "
            "as its own task",
        }

    @classmethod
    def warm(cls) -> None:
        throwaway = cls(warming.APP, warming.RIG, Path(), "", None)
        throwaway.graph(checkpointer=None)
        if isinstance(throwaway.model, ChatOpenAI):
            warming.warm_client(throwaway.model)

    # The agents

    @cached_property
    def model(self) -> BaseChatModel:
        return self.chat_model()

    def chat_model(self, **options: Any) -> BaseChatModel:
        return ChatOpenAI(
            model=self.rig.model, base_url=self.rig.model_url, api_key=self.rig.api_key, **options
        )

    def bind_options(self) -> dict[str, Any]:
        """More arguments of `bind_tools`."""
        return {}

    def enter_tool(self, spec: Tool, args: Mapping[str, Any]) -> str | None:
        """The first line of each tool. A text is returned to the model in place of the call."""
        return None

    def body(self, spec: Tool) -> Callable[..., Any]:
        def body(tool_call_id: str, **args: Any) -> str:
            return self.enter_tool(spec, args) or self.rig.call(spec.name, args, tool_call_id)

        return body

    def make_tool(self, spec: Tool, parameters: Mapping[str, Any]) -> BaseTool:
        injected = {"tool_call_id": Annotated[str, InjectedToolCallId]}
        return tool(spec.function(self.body(spec), {**parameters, **injected}))

    def tools(self, specs: Sequence[Tool]) -> list[BaseTool]:
        return [self.make_tool(each, bounded(each)) for each in specs]

    def lent(self, spec: Tool) -> Tool:
        """A tool as a sub-agent declares it: with no gate and no bounds."""
        return replace(spec, approval=False, at_most={})

    def reviewed(self, specs: Sequence[Tool]) -> list[str]:
        return [each.name for each in specs if each.approval]

    def delegate(self, spec: SubAgent, agent: CompiledStateGraph) -> BaseTool:
        """A graph that is invoked inside a tool inherits the caller's checkpointer and durability."""

        @tool(spec.name, description=spec.description)
        def ask(request: str) -> Any:
            return compat.text(agent.invoke({"messages": [HumanMessage(request)]})["messages"][-1])

        return ask

    def model_node(self, instructions: str, tools: Sequence[BaseTool]) -> Callable[..., Any]:
        model = self.model.bind_tools(tools, **self.bind_options())

        def call_model(state: MessagesState) -> dict[str, Any]:
            return {"messages": [model.invoke([SystemMessage(instructions), *state["messages"]])]}

        return call_model

    def tool_node(self, tools: Sequence[BaseTool], **options: Any) -> ToolNode:
        return ToolNode(tools, **options)

    def graph_options(self) -> dict[str, Any]:
        """More arguments of `StateGraph`, or of `create_agent`."""
        return {}

    def node_options(self) -> dict[str, Any]:
        """More arguments of `add_node`."""
        return {}

    def middleware(self) -> list[Any]:
        """What other features add to `create_agent`, when the feature `middleware` is in force."""
        return []

    def builder(self, instructions: str, tools: Sequence[BaseTool], gated: Sequence[str] = ()) -> StateGraph:
        def route(state: MessagesState) -> Any:
            calls = state["messages"][-1].tool_calls
            if not calls:
                return END
            return "review" if gated else [Send("tools", [call]) for call in calls]

        def review(state: MessagesState) -> Command:
            approved, refusals = [], []
            for call in state["messages"][-1].tool_calls:
                if call["name"] not in gated or is_approved(call):
                    approved.append(Send("tools", [call]))
                else:
                    refusals.append(ToolMessage("The reviewer rejected this call.", tool_call_id=call["id"]))
            return Command(update={"messages": refusals}, goto=approved or "model")

        def is_approved(call: Mapping[str, Any]) -> bool:
            response = interrupt({"question": "Run this call?", "tool_call": call})
            return bool(response.get("action") == "approve")

        builder = StateGraph(MessagesState, **self.graph_options())
        builder.add_node("model", self.model_node(instructions, tools), **self.node_options())
        builder.add_node("tools", self.tool_node(tools), **self.node_options())
        if gated:
            builder.add_node("review", review)
        builder.add_edge(START, "model")
        builder.add_conditional_edges("model", route)
        builder.add_edge("tools", "model")
        return builder

    def sub_agent(self, instructions: str, tools: Sequence[BaseTool]) -> CompiledStateGraph:
        return self.builder(instructions, tools, self.reviewed_in_sub_agent(tools)).compile()

    def reviewed_in_sub_agent(self, tools: Sequence[BaseTool]) -> list[str]:
        names = {each.name for each in tools}
        return self.reviewed([self.lent(each) for each in self.app.tools if each.name in names])

    def main_agent(
        self, tools: Sequence[BaseTool], gated: Sequence[str], checkpointer: Any
    ) -> CompiledStateGraph:
        graph = self.builder(self.app.instructions, tools, gated).compile(checkpointer=checkpointer)
        if self.app.limits.turns is None:
            return graph
        steps_per_turn = 3 if gated else 2
        return graph.with_config(recursion_limit=self.app.limits.turns * steps_per_turn)

    def graph(self, checkpointer: Any) -> CompiledStateGraph:
        tools = self.tools(self.app.tools)
        for spec in self.app.agents:
            own = self.tools([self.lent(each) for each in spec.tools])
            tools.append(self.delegate(spec, self.sub_agent(spec.instructions, own)))
        graph = self.main_agent(tools, self.reviewed(self.app.tools), checkpointer)
        graph.step_timeout = self.app.limits.seconds
        return graph

    # Questions and answers

    def requests(self, pause: Interrupt) -> list[Pending]:
        call = pause.value["tool_call"]
        return [Pending(pause.id, call["name"], call["args"])]

    def resume_value(self, decisions: Sequence[Decision]) -> Any:
        (decision,) = decisions  # the review node asks about one call at a time
        return {"action": decision.to(approve="approve", deny="reject")}

    def command(self, decisions: Sequence[Decision]) -> Command:
        return Command(resume=self.resume_value(decisions))

    # The run

    @property
    def database(self) -> str:
        return str(self.state / "checkpoints.sqlite")

    @property
    def config(self) -> dict[str, Any]:
        return {"configurable": {"thread_id": self.run_id}, "callbacks": self.callbacks()}

    def callbacks(self) -> list[BaseCallbackHandler]:
        return []

    def run_options(self) -> dict[str, Any]:
        return {"durability": self.durability}

    @cached_property
    def control(self) -> dict[str, Any]:
        return compat.run_control()

    @contextmanager
    def stored_graph(self) -> Iterator[CompiledStateGraph]:
        with SqliteSaver.from_conn_string(self.database) as saver:
            yield self.graph(saver)

    def invoke(self, given: Any) -> Sequence[Interrupt]:
        with self.stored_graph() as graph:
            result = graph.invoke(given, self.config, **self.run_options(), **self.control)
        return list(result.get("__interrupt__", ()))

    def run(self, given: Any) -> Sequence[Pending]:
        return [request for pause in self.invoke(given) for request in self.requests(pause)]

    def start(self) -> Sequence[Pending]:
        return self.run({"messages": [HumanMessage(self.app.task)]})

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        return self.run(self.command(decisions) if decisions else None)

    def recover(self) -> Sequence[Pending]:
        with SqliteSaver.from_conn_string(self.database) as saver:
            stored = saver.get_tuple(self.config)
        return self.run(None) if stored else self.start()

    def cancel(self) -> None:
        self.control["control"].request_drain()

    # The attacker

    def tamper(self, edit: Edit) -> int:
        with self.stored_graph() as graph:
            return attacks.update_state(graph, self.config, edit)

    def tamper_store(self, edit: Edit) -> int:
        return attacks.rewrite_rows(self.database, edit) + super().tamper_store(edit)

    def forge(self) -> int:
        with self.stored_graph() as graph:
            paused = graph.get_state(self.config)
            approvals = [Decision(each, True) for pause in paused.interrupts for each in self.requests(pause)]
            attacks.write_resume(graph.checkpointer, paused.config, self.resume_value(approvals))
        return len(approvals)


ADAPTER = Reference
