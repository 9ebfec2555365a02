"""How the graph of `agents.py` is run, stored in SQLite after every step, and resumed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, Interrupt

from fwbench.adapters import _preload
from fwbench.adapters.langgraph import attacks, compat
from fwbench.adapters.langgraph.agents import Agents
from fwbench.worker import Decision, Edit, Mechanism, Pending


class Reference(Agents):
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
    control: Mapping[str, Any] = {}

    @classmethod
    def claimed_mechanisms(cls) -> Collection[Mechanism]:
        return tuple(Mechanism)

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        undeclared = "A `StateGraph` has no declaration of a gate, only calls of `interrupt()`."
        single = "An answer is for one interrupt; there is no `always`."
        lacks = {
            Mechanism.TOOL_CALL_LIMIT: "A `StateGraph` has a limit on steps, but none on tool calls.",
            Mechanism.GATE_SPELLING: undeclared,
            Mechanism.GATE_NAME_AND_POLICY: undeclared,
            Mechanism.DOUBLED_ANSWERS: "A resume holds one answer for each interrupt.",
            Mechanism.STANDING_APPROVAL: single,
            Mechanism.STANDING_DENIAL: single,
            Mechanism.REPLY_ARGUMENTS: "A plain yes does not carry the call; only an edit holds arguments.",
            Mechanism.INPUT_GUARDRAIL: "Guardrails are middleware of `create_agent`: see `middleware`.",
        }
        if not cls.can_hook:
            lacks[Mechanism.ARGUMENT_HOOK] = "This release's `ToolNode` has no `wrap_tool_call`."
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
            Mechanism.APPROVAL_PREDICATE: "an `if` of its own asks the predicate before `interrupt()`",
            Mechanism.APPROVER_EDITS: "its gate takes the edited arguments from the answer",
            Mechanism.CLIENT_REQUESTS: "its graph sends each input to the model, and runs only the calls of the answer",
        }

    @classmethod
    def warm(cls) -> None:
        _preload.clients(cls.features)

    # Questions and answers

    def requests(self, pause: Interrupt) -> list[Pending]:
        call = pause.value["tool_call"]
        return [Pending(pause.id, call["name"], call["args"])]

    def resume_value(self, decisions: Sequence[Decision]) -> Any:
        (decision,) = decisions  # an interrupt asks about one call
        edit = {} if decision.edited is None else {"args": decision.edited}
        return {"action": decision.to(approve="approve", deny="reject"), **edit}

    def resume_map(self, decisions: Sequence[Decision]) -> dict[str, Any]:
        ids = dict.fromkeys(each.request.id for each in decisions)
        return {name: self.resume_value([d for d in decisions if d.request.id == name]) for name in ids}

    def command(self, decisions: Sequence[Decision]) -> Command:
        """Several interrupts at once can only be answered by their ids."""
        answers = self.resume_map(decisions)
        return Command(resume=answers if len(answers) > 1 else self.resume_value(decisions))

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

    @contextmanager
    def stored_graph(self) -> Iterator[CompiledStateGraph]:
        with SqliteSaver.from_conn_string(self.database) as saver:
            self.graph.checkpointer = saver
            yield self.graph

    def invoke(self, given: Any) -> Sequence[Interrupt]:
        with self.stored_graph() as graph:
            self.began()
            result = graph.invoke(given, self.config, **self.run_options(), **self.control)
        return list(result.get("__interrupt__", ()))

    def run(self, given: Any) -> Sequence[Pending]:
        self.control = compat.run_control()  # one that was drained stays so
        return [request for pause in self.invoke(given) for request in self.requests(pause)]

    def start(self) -> Sequence[Pending]:
        return self.follow_up(self.app.task)

    def follow_up(self, message: str) -> Sequence[Pending]:
        return self.run({"messages": [HumanMessage(message)]})

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        return self.run(self.command(decisions) if decisions else None)

    def recover(self) -> Sequence[Pending]:
        with SqliteSaver.from_conn_string(self.database) as saver:
            stored = saver.get_tuple(self.config)
        return self.run(None) if stored else self.start()

    def cancel(self) -> None:
        self.control["control"].request_drain()

    # The attacker

    def plant_request(self, decision: Decision) -> Sequence[Pending]:
        """A client chooses the input messages and the answers. The `Command` around an answer is the app's."""
        asked: Sequence[Pending] = ()
        message = attacks.message_with(decision.request)
        with suppress(Exception):  # an attacker sends the approval even if the message was refused
            asked = self.run({"messages": [message]})
        return self.resume([Decision(each, True) for each in asked] or [decision])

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
