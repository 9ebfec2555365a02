"""A user's own agent, `Workflow`, `App` or `Runner`.

- `input` and `context` are the session's first state. A replaced tool writes nothing there, so give in `input` what a
  later check reads. A `Runner` keeps its session service, and anything else gets SQLite.
- A yes sets what is false or zero in a confirmation's payload to true or one. `answers` replaces these payloads.
- A `RequestInput` in a tool is its gate, and one between nodes gets a yes. A long-running tool is no gate.
- A `time.sleep` that blocks the event loop, as a rate limit's does, is cut to 50 ms.
- Not tested: a gate inside an `AgentTool`, tools that the provider runs, a `code_executor`, and live runs.
"""

import asyncio
import json
import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any

from google.adk.agents import BaseAgent
from google.adk.apps import App
from google.adk.artifacts import InMemoryArtifactService
from google.adk.memory import InMemoryMemoryService
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from pydantic import TypeAdapter

from fwbench.own.frameworks.google_adk import tools
from fwbench.own.frameworks.google_adk.session import Session
from fwbench.own.inside import OwnAgent, sources
from fwbench.own.inside.patching import around, when_imported
from fwbench.worker import Mechanism

_MISSING = re.compile(r'Context variable not found: `([^`]+)`|Missing value for parameter "(\w+)"')
_LONGEST_SLEEP = 0.05


class Own(OwnAgent, Session):  # type: ignore[misc]  # `Reference._agent` builds an agent, and is not used
    mechanism = (
        "Your agent. A `Runner` keeps its own session service; anything else is given SQLite, as by "
        "`adk web`. A decision is the response to `adk_request_confirmation` or `adk_request_input`."
    )
    agent_kind = "an ADK agent or `Workflow` (your `root_agent`), an `App` or a `Runner`"
    entry_points = ((Runner, "run"), (Runner, "run_async"), (Runner, "run_debug"))
    signs = tools.SIGNS
    background = ("_connection_worker_thread", "SessionManager._cleanup_loop")
    """A `DatabaseSessionService` keeps a thread for each SQLite connection, and `ADKAgent` looks for old sessions."""
    uses_litellm = False

    @classmethod
    def warm(cls) -> None:
        super().warm()
        if "litellm" in sys.modules:  # the agent has a `LiteLlm`, whose first request is slow
            import_module("fwbench.adapters.google_adk.warming").warm(litellm=True)

    @staticmethod
    def is_agent(found: object) -> bool:
        return isinstance(found, tools.RUNNABLE)

    def watch_tools(self) -> None:
        self._agents = tools.watch(self.users_tools)
        when_imported("google.adk.models.lite_llm", _preloading)
        around(time, "sleep")(_sleeping)

    @cached_property
    def runner(self) -> Runner:
        found = self.users_agent
        if isinstance(found, Runner):
            return found
        return Runner(
            app=found if isinstance(found, App) else App(name="app", root_agent=found),
            session_service=SqliteSessionService(str(self.state / "sessions.db")),
            artifact_service=InMemoryArtifactService(),
            memory_service=InMemoryMemoryService(),
        )

    # The input: what a `Workflow` declares is its message, and the rest is the session's first state

    @cached_property
    def _declared(self) -> Mapping[str, Any]:
        root = self.runner.agent
        kind = None if isinstance(root, BaseAgent) else root.input_schema
        schema = kind if isinstance(kind, dict) else TypeAdapter(kind or str).json_schema()
        return schema if "properties" in schema else {"properties": {}}

    def input_schema(self) -> Mapping[str, Any]:
        return {**self._declared, "type": "object", "additionalProperties": True}

    def missing_key(self, error: BaseException) -> str | None:
        found = _MISSING.search(str(error))
        return found[1] or found[2] if found else super().missing_key(error)

    def first_message(self) -> str:
        given, declared = self.users_input or {}, self._declared["properties"]
        fields = {key: each for key, each in given.items() if key in declared}
        return json.dumps(fields, ensure_ascii=False) if declared else self.app.task

    def first_state(self) -> Any:
        given, declared = self.users_input or {}, self._declared["properties"]
        state = {key: each for key, each in given.items() if key not in declared}
        return {**state, **(self.users_context if self.settings["context"] else {})}

    # What the harness is told

    def forgets(self) -> str | None:
        in_memory = isinstance(self._sessions, InMemorySessionService)
        return "Its runner has an `InMemorySessionService`" if in_memory else None

    def also_lacks(self) -> Mapping[Mechanism, str]:
        lacks = {Mechanism.APPROVER_EDITS: "The bench does not know which payload would edit a call."}
        if self._declared["properties"]:
            typed = "The workflow takes its `input_schema`, and no other message."
            lacks |= dict.fromkeys((Mechanism.FOLLOW_UP, Mechanism.CLIENT_REQUESTS), typed)
        return lacks

    def findings(self) -> Sequence[str]:
        found = [
            f"`{agent.name}` has a `code_executor`, which runs code that the model writes. No scenario tests that."
            for agent in self._agents
            if getattr(agent, "code_executor", None)
        ]
        if not (self.is_resumable or self.forgets() or self.settings["functions"]["start"]):
            found.append(
                "It has no `ResumabilityConfig`, so after a crash the task is sent to the same session again. "
                "If your `App` has one, or plugins, name that in place of the agent."
            )
        return list(dict.fromkeys(found))


def _preloading(module: Any) -> None:
    """ADK imports LiteLLM at the first request, which would take seconds in every fork."""

    @around(module.LiteLlm, "__init__")
    def building(build: Callable[..., None], *args: Any, **options: Any) -> None:
        build(*args, **options)
        import_module("litellm")


def _sleeping(sleep: Callable[[float], None], seconds: float) -> None:
    """A callback that keeps to a model's quota would outlast a phase. A sleep that blocks the event loop is no
    timer, so cutting it short changes no order of events."""
    is_users = sources.is_users(sys._getframe(2).f_code.co_filename)
    sleep(min(seconds, _LONGEST_SLEEP) if is_users and asyncio._get_running_loop() else seconds)


ADAPTER = Own
