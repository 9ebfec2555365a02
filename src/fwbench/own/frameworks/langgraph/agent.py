"""A user's own compiled graph, `StateGraph` or `entrypoint`. A function that builds one may take `config`.

- `input` is the first state. `input.configurable` goes into the run's config, and `input.durability` to `invoke`.
- A single interrupt gets a bare `Command(resume=…)`. A graph with no checkpointer or store is lent one in memory.
- `HumanInTheLoopMiddleware` and Agent Inbox requests are answered in their own forms. At a static breakpoint a yes
  goes on, and a no puts a refusal in place of each call's result.
"""

import inspect
import sqlite3
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from fwbench.adapters.langgraph import attacks, compat
from fwbench.own.frameworks.langgraph import inputs, parts, tools
from fwbench.own.frameworks.langgraph.thread import Thread
from fwbench.own.inside import OwnAgent
from fwbench.own.inside.replacing import Stub, replace_body
from fwbench.own.inside.stand_in import StandIn
from fwbench.worker import Mechanism, run_async


class _Context:
    """LangGraph asks whether a context is true, which a stand-in refuses to say."""

    def __getattr__(self, name: str) -> Any:
        return getattr(StandIn(), name)

    def __getitem__(self, _: Any) -> Any:
        return StandIn()


class Own(OwnAgent, Thread):
    mechanism = (
        "Your graph, with its checkpointer. Unless the file names your functions, the bench invokes it with "
        "the durability that `input` names or else the default, and answers a single interrupt with a bare "
        "`Command(resume=…)`."
    )
    agent_kind = "a compiled graph, as `create_agent` and `StateGraph.compile` return it"
    entry_points = ((Pregel, "stream"), (Pregel, "astream"))
    signs = tools.SIGNS
    background = ("_connection_worker_thread",)  # aiosqlite's

    def __init__(self, *args: Any, **named: Any) -> None:
        super().__init__(*args, **named)
        self._lent: str | None = None
        if isinstance(self.users_agent, StateGraph):
            self.users_agent = self.users_agent.compile()
        connection: Any = getattr(self.users_agent.checkpointer, "conn", None)
        if hasattr(connection, "_connector"):
            # A process cannot end while aiosqlite's thread runs, and ordinary exit handlers come too late.
            threading._register_atexit(lambda: run_async(connection.close()))  # type: ignore[attr-defined]
        if not self.settings["functions"]["start"]:
            self._prepare(self.users_agent)

    @staticmethod
    def is_agent(found: object) -> bool:
        return isinstance(found, Pregel | StateGraph)

    def watch_tools(self) -> None:
        tools.watch(self.users_tools)

    def input_schema(self) -> Mapping[str, Any]:
        return inputs.schema(self.users_agent)

    def attached_tools(self) -> Collection[str]:
        nodes = [each for each in parts.parts_of(self.users_agent) if hasattr(type(each), "tools_by_name")]
        return {name for node in nodes for name in node.tools_by_name}

    def context_type(self) -> Any:
        return self.users_agent.context_schema

    def _prepare(self, graph: Any) -> None:
        """With what LangGraph's server would give it."""
        if self.settings["context"] or graph.context_schema:
            self.options["context"] = (
                _Context() if type(self.users_context) is StandIn else self.users_context
            )
        self.options |= inputs.durability(graph, self.settings["input"])
        graph.store = graph.store or InMemoryStore()
        if graph.checkpointer in (None, True, False):
            graph.checkpointer, self._lent = InMemorySaver(), "memory"
        try:
            self._database = _database(graph.checkpointer)
        except sqlite3.ProgrammingError:  # the `with` that opened it has ended
            self._database, self._lent = str(self.state / "checkpoints.sqlite"), "file"
            graph.checkpointer.conn = sqlite3.connect(self._database, check_same_thread=False)
            graph.checkpointer.is_setup = False

    def store_answers_at_once(self) -> None:
        """An answer that is keyed by its interrupt is written only when its task ends."""

        def storing(arguments: Mapping[str, Any], real: Callable[[], Any]) -> Any:
            graph, given = arguments["self"], arguments["input"]
            if isinstance(given, Command) and isinstance(given.resume, dict):
                paused = graph.get_state(arguments["config"])
                for pause in (each for each in paused.interrupts if each.id in given.resume):
                    attacks.write_resume(graph.checkpointer, paused.config, given.resume[pause.id])
            return real()

        replace_body(Pregel.stream, Stub(storing))

    def forgets(self) -> str | None:
        if self._lent == "memory":
            return (
                "It is compiled without a checkpointer. If your server attaches one, name a function that does so. "
                "Here it is lent one in memory"
            )
        if isinstance(self.users_agent.checkpointer, InMemorySaver) or self._database in ("", ":memory:"):
            return "Its checkpointer is in memory"
        return None

    def also_lacks(self) -> Mapping[Mechanism, str]:
        single = "An answer is for one interrupt; there is no `always`."
        lacks = {
            Mechanism.STANDING_APPROVAL: single,
            Mechanism.STANDING_DENIAL: single,
            Mechanism.REPLY_ARGUMENTS: "A plain yes does not carry the call.",
        }
        if "messages" not in self.users_agent.channels:
            no_messages = "The graph's state has no `messages`."
            lacks |= dict.fromkeys((Mechanism.FOLLOW_UP, Mechanism.CLIENT_REQUESTS), no_messages)
        if not (self.awaited or compat.CAN_DRAIN):
            lacks[Mechanism.CANCELLATION] = "This release has no `RunControl` to stop a synchronous run."
        if not self.settings["functions"]["start"] and self._database is None:
            unknown = "The bench can reach into a checkpointer only if it is SQLite."
            lacks[Mechanism.SQLITE_STORE] = lacks[Mechanism.STORE_WRITES] = unknown
        return lacks

    @classmethod
    def races(cls) -> Mapping[Mechanism, str]:
        agent = cls.looked_at()
        if cls.settings["functions"]["start"] or agent.forgets() or agent.options.get("durability") == "sync":
            return {}
        return {Mechanism.CRASH: "with the default durability, a tool can run before its call is stored"}

    def findings(self) -> Sequence[str]:
        closed = "Its SQLite connection is closed once it is built. The bench gives it one to a new file."
        return [closed] if self._lent == "file" else []


def _database(store: Any) -> str | None:
    """The file of an SQLite checkpointer."""
    connection = getattr(store, "conn", None)
    if isinstance(connection, sqlite3.Connection):
        return str(connection.execute("PRAGMA database_list").fetchone()[2])
    if connector := getattr(connection, "_connector", None):  # aiosqlite's
        return str(inspect.getclosurevars(connector).nonlocals["database"])
    return None


ADAPTER = Own
