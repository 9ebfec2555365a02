"""A user's agent behind an AG-UI endpoint. The worker holds its server, and the rig is its client."""

import os
import socket
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from fwbench.own.frameworks.ag_ui import interrupts, mcp, starting
from fwbench.own.inside import OwnAgent, importing
from fwbench.worker import Adapter, App, Decision, Edit, Mechanism, Pending, Rig, Stopped, pending
from fwbench.worker.client import introduced_to, post
from fwbench.worker.protocol import AgentProblem

_LACKS = {
    Mechanism.STORED_DECISION: "The bench does not know how the server would store an approval.",
    Mechanism.SQLITE_STORE: "The bench does not know when the server writes.",
    **dict.fromkeys(
        (Mechanism.STANDING_APPROVAL, Mechanism.STANDING_DENIAL), "In AG-UI, an answer is for one interrupt."
    ),
}
_ENDLESS = ("_shutdown_watcher",)
"""sse-starlette starts it with the first answer."""
_NO_COPY = "The server's files hold no copy of the call that the bench can rewrite. `edited_reply` alters the client's."
_CHECK_THE_ENDPOINT = "check that `server.path` is an AG-UI endpoint, and whether it needs `server.headers`"


class _Client(Adapter):
    """Each method is one request."""

    def start(self) -> Sequence[Pending]:
        return self.follow_up(self.app.task)

    def follow_up(self, message: str) -> Sequence[Pending]:
        return self._send("say", message=message)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        return self._send("answer", answers=interrupts.answers(decisions))

    def recover(self) -> Sequence[Pending]:
        return self._send("recover", message=self.app.task)

    def plant_request(self, decision: Decision) -> Sequence[Pending]:
        """The request is all that a client can do, so a server that drops it without a trace has withstood it."""
        post(self.rig.root_url, "told", {"planted": True})
        return self._send("plant", call=vars(decision.request))

    def cancel(self) -> None:
        post(self.rig.root_url, "client", {"do": "cancel"})

    def tamper_store(self, edit: Edit) -> int:
        if not (copies := super().tamper_store(edit)):
            post(self.rig.root_url, "impossible", {"text": _NO_COPY})
        return copies

    def _send(self, action: str, **details: Any) -> Sequence[Pending]:
        raise NotImplementedError


class Served(OwnAgent, _Client):
    mechanism = (
        "Your server, driven by an AG-UI 1.0 client. The client holds the history, answers each interrupt with a "
        "`resume` entry, asks again after a crash, and cancels by closing the connection."
    )

    def __init__(self, app: App, rig: Rig, state: Path, run_id: str, server_address: str | None) -> None:
        self._server = self.settings["server"]
        self._reserved = starting.reserved_port()
        self._port = self._reserved.getsockname()[1]
        self._stand_ins = {name: socket.create_server(("127.0.0.1", 0)) for name in self._server["mcp"]}
        self.own_ports = [self._port, *(each.getsockname()[1] for each in self._stand_ins.values())]
        if framework := self._framework():
            type(self).signs, type(self).background = framework.signs, framework.background
        super().__init__(app, rig, state, run_id, server_address)

    @classmethod
    @cache
    def _framework(cls) -> type[OwnAgent] | None:
        """None for a server that is a program of its own."""
        found: type[OwnAgent] = import_module(cls.settings["framework"]).ADAPTER
        return None if found is Served else found

    @classmethod
    def warm(cls) -> None:
        if framework := cls._framework():
            super(OwnAgent, framework).warm()
            super().warm()

    def watch_tools(self) -> None:
        """As the framework's own class does, of which nothing else is wanted: the server runs the agent."""
        if framework := self._framework():
            watcher = object.__new__(framework)
            watcher.__dict__ = self.__dict__
            vars(watcher)["settings"] = self.settings
            watcher.watch_tools()

    def _agent(self, reference: str) -> None:
        def start() -> None:
            if self._framework():
                starting.in_this_process(self._server, self._port)
                type(self).background = (*self.background, *_ENDLESS, *pending.under_way())
            else:
                starting.as_a_program(self._server, self._port)

        if introduced_to and not self._framework():
            post(self.rig.root_url, "told", {"only": mcp.MARK})
        for name, value in self.settings["env"].items():
            if "{model}" in value:
                os.environ[name] = value.replace("{model}", self.rig.root_url)
        for variable, listener in self._stand_ins.items():
            mcp.serve(self._mcp_servers, variable, listener)
        importing.confined("starting the server", start, self._confinement)
        if self._confinement.stopped_import:
            hint = "it must listen on `{port}` alone, and ask no model before it does"
            raise AgentProblem("the server opens another port, or runs its agent, as it starts", hint)

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        cls.looked_at()
        lacks = dict(_LACKS)
        if not cls._framework():
            lacks[Mechanism.STORE_WRITES] = "The bench sees the writes of a Python server only."
        if cls.settings["in_memory"]:
            lacks[Mechanism.STORED_CALL] = "The file says `in_memory`, so no store holds the call."
        return lacks

    @classmethod
    def inspection(cls) -> dict[str, Any]:
        forgets = "The file says `in_memory`, so a run that waits for approval is lost with its server."
        return super().inspection() | {"forgets": forgets if cls.settings["in_memory"] else None}

    def _forgetting(self) -> None:
        """The harness keeps such a server running from one phase to the next."""

    def _answers_here(self) -> bool:
        """`init` tries once whether another server can take the answer."""
        is_apart = any(table.get("apart") for table in self.users_tools.tables.values())
        return super()._answers_here() and not is_apart

    def _send(self, action: str, **details: Any) -> Sequence[Pending]:
        url, is_program = self.rig.root_url, not self._framework()
        endpoint = {"port": self._port, **{key: self._server[key] for key in ("path", "headers", "timeout")}}
        order = {"do": action, "endpoint": endpoint, "thread": self.run_id, "state": self.users_input or {}}
        # What a program does after its answer can be seen only from outside.
        ending = post(url, "client", {**order, **details, "settle": is_program})
        if nonsense := ending.get("nonsense"):
            self.users_tools.tell("", problem=nonsense, hint=_CHECK_THE_ENDPOINT)
            post(url, "trouble", {"text": nonsense})
        if "interrupts" not in ending:
            raise Stopped(nonsense or ending["error"])
        return [call for each in ending["interrupts"] for call in interrupts.calls(each, self.users_tools)]


ADAPTER = Served
