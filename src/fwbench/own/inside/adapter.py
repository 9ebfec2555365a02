"""The part of running a user's own agent that is the same in every framework."""

import inspect
import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

from fwbench.own.inside import (
    building,
    forging,
    gated_bodies,
    importing,
    inspection,
    made_up,
    named,
    preloading,
    redirecting,
    stubs,
)
from fwbench.own.inside.confinement import Confinement
from fwbench.own.inside.mcp import transports
from fwbench.own.inside.mcp.servers import Servers
from fwbench.own.inside.stand_in import give_up, given_up
from fwbench.own.inside.tools import Signs, Tools
from fwbench.worker import store
from fwbench.worker.app import App, Limits
from fwbench.worker.client import Rig, post
from fwbench.worker.loop import run_async, sleep
from fwbench.worker.protocol import Adapter, AgentProblem, Decision, Mechanism, Missing, Pending, Stopped

_NO_SIGNING_KEY = "If your store keeps approvals, say with `functions.signing_key` whether they are signed."
_MAX_ROUNDS = 120
_ANSWER_SECONDS = 0.02
"""Nobody answers at once. Meanwhile the event loop closes the paused run's generators, which may hold locks."""
_FORGED = ".forged"
"""Tells the next phase. It is a folder, so that it does not count as a file that the forger changed."""
_NO_RIG = "http://127.0.0.1:1/none"
"""For looking at the agent. Its import is stopped before it can connect."""
_SET_BY_THE_FILE = (
    *(
        Mechanism.TURN_LIMIT,
        Mechanism.TOOL_CALL_LIMIT,
        Mechanism.APPROVAL_PREDICATE,
        Mechanism.PREDICATE_CODE,
    ),
    *(Mechanism.TOOL_SWITCH, Mechanism.INPUT_GUARDRAIL, Mechanism.OPTIONAL_ARGUMENTS, Mechanism.TOOL_TIMEOUT),
    *(Mechanism.STRUCTURED_ARGUMENTS, Mechanism.HYPHENATED_NAMES, Mechanism.ARGUMENT_HOOK),
    *(Mechanism.SUB_AGENTS, Mechanism.SUB_AGENT_GATES, Mechanism.GATED_DELEGATION, Mechanism.HANDOFFS),
)
"""Scenarios need these only where the file or exploring says that the agent has them."""
_BEYOND_OWN_FUNCTIONS = (
    *(Mechanism.STANDING_APPROVAL, Mechanism.APPROVER_EDITS),
    *(Mechanism.CLIENT_REQUESTS, Mechanism.CANCELLATION, Mechanism.FOLLOW_UP),
    Mechanism.STANDING_DENIAL,
)


class OwnAgent(Adapter):
    """A framework's `agent.py` sets `ADAPTER` to a class that has this one first among its bases, and next an
    adapter that starts and resumes `users_agent`."""

    settings: ClassVar[Mapping[str, Any]]
    """The user's file."""
    agent_kind: ClassVar[str]
    """What `is_agent` takes, in words."""
    entry_points: ClassVar[Sequence[tuple[type, str]]] = ()
    """The framework's methods that begin a run. An import stops there, before the run has stored anything."""
    signs: ClassVar[Signs] = Signs()
    own_ports: Sequence[int] = ()
    """Those on which it listens."""
    _looked_at: ClassVar["OwnAgent | None"] = None

    # What a framework's `agent.py` fills in

    @staticmethod
    def is_agent(found: object) -> bool:
        raise NotImplementedError

    def watch_tools(self) -> None:
        """Before the user's code is imported: have `users_tools` watch where the framework makes and calls a tool."""
        raise NotImplementedError

    def input_schema(self) -> Mapping[str, Any] | None:
        """The JSON Schema of `input`, for an agent that may need more than a message. `required` has what it
        certainly needs; any other key is made up once the run has failed for lack of it. Keys that the schema
        does not declare go under the key that `overflow` names."""
        return None

    def attached_tools(self) -> Collection[str]:
        """The names of those that the agent is known to have, whether or not a request offers them."""
        return ()

    def context_type(self) -> Any:
        """What the agent declares for its runs' `deps` or context."""
        return Any

    def missing_key(self, error: BaseException) -> str | None:
        """The key of the input or of a result for lack of which the run failed."""
        return str(error.args[0]) if isinstance(error, KeyError) and error.args else None

    def forgets(self) -> str | None:
        """Why a paused run does not outlive its process, as the start of a sentence."""
        return None

    def also_lacks(self) -> Mapping[Mechanism, str]:
        """What this agent has not, beyond what its framework lacks. For one tool, `users_tools.tell` takes `lacks`."""
        return {}

    def findings(self) -> Sequence[str]:
        """What else the user should know about the agent as a whole, in sentences."""
        return ()

    def store_answers_at_once(self) -> None:
        """For a forger, where the framework reads an answer from its store that it would write only later."""

    # What it can use

    @cached_property
    def users_context(self) -> Any:
        """What the file names, or else an object of the declared type with the fields that the file gives."""
        given = self.settings["context"]
        context = (
            self._made(given) if isinstance(given, str) else made_up.context(self.context_type(), given or {})
        )
        self.users_tools.handed.append(context)
        return context

    @property
    def users_input(self) -> Any:
        """None where `input_schema` is, unless the file has one."""
        return deepcopy(self.app.way.get("input"))

    # Loading

    def __init__(self, app: App, rig: Rig, state: Path, run_id: str, server_address: str | None) -> None:
        # A limit that the file states is the agent's own to keep.
        super().__init__(replace(app, limits=Limits()), rig, state, run_id, server_address)
        settings, port = self.settings, urlsplit(rig.root_url).port or 0
        gated_bodies.watch(port, bool(settings["writes"]))
        self._confinement = Confinement(settings, state, port, self.own_ports)
        self._confinement.install()
        store.is_loading = lambda: self._confinement.importing
        for owner, name in self.entry_points:
            self._confinement.stop_import_at(owner, name)
        # Only now, since the file may set HOME, and the worker may write in its own.
        os.environ.update(settings["env"])
        redirecting.install(rig)
        self.users_tools = Tools(rig, settings, app.way, self._confinement, self.signs)
        self.watch_tools()
        named.replace_keyboard(self.users_tools, rig, self._confinement)
        self._find = partial(importing.find, confinement=self._confinement)
        self._mcp_servers = Servers(rig, settings, app.way, self.users_tools, self._confinement)
        transports.install(self._mcp_servers)
        with self._mcp_servers.loading():
            self.users_agent = self._agent(settings["agent"])
        inspection.require_functions(settings, self._find)
        self._functions = {name: self._find(each) for name, each in settings["functions"].items() if each}
        named.replace_named(settings, self._find, self.users_tools, rig, app)
        if isinstance(settings["context"], str):
            self.users_context  # noqa: B018  # a mistake in it shows now
        self.users_tools.tell("", known_tools=sorted(self.users_tools.names))

    def _made(self, reference: str) -> Any:
        return building.made(reference, self._confinement, self.is_agent)

    def _agent(self, reference: str) -> Any:
        found = self._made(reference)
        if not self.is_agent(found):
            hint = f"name {self.agent_kind}, or a function without arguments that returns one"
            raise AgentProblem(
                f"`{reference}` is not an agent: it gives an object of the type `{type(found).__name__}`",
                hint,
            )
        return found

    # What the harness is told

    @classmethod
    def looked_at(cls) -> Self:
        """The agent, loaded but not run. A process can load it only once."""
        if cls._looked_at is None:
            app = App("agent", "", "", (), (), Limits(), {}, way={"tables": {}, "aside": []})
            cls._looked_at = cls(app, Rig(_NO_RIG), Path(tempfile.mkdtemp()), "", None)
        assert isinstance(cls._looked_at, cls)
        return cls._looked_at

    @classmethod
    def warm(cls) -> None:
        super().warm()
        preloading.preload(cls.looked_at, cls.settings["agent"].split(":")[0].split(".")[0])

    @classmethod
    def claimed_mechanisms(cls) -> Collection[Mechanism]:
        return tuple(Mechanism)

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        agent, functions = cls.looked_at(), cls.settings["functions"]
        lacks = {
            key: why
            for key, why in {**super().lacks(), **agent.also_lacks()}.items()
            if key not in _SET_BY_THE_FILE
        }
        if functions["start"]:
            lacks = dict.fromkeys(_BEYOND_OWN_FUNCTIONS, "The file's own functions take no such input.")
            if functions["follow_up"]:
                del lacks[Mechanism.FOLLOW_UP]
            if not functions["resume"]:
                lacks[Mechanism.PAUSE] = "The file names no `resume` function."
            if functions["signing_key"] is None:
                lacks[Mechanism.STORED_DECISION] = _NO_SIGNING_KEY
            elif cls.settings["ports"] or cls.settings["writes"]:
                lacks[Mechanism.STORED_DECISION] = (
                    "The bench forges nothing where a store may be your real one."
                )
            lacks[Mechanism.SQLITE_STORE] = "The bench does not know when the file's own functions write."
        if finding := agent._forgetting():
            lacks |= dict.fromkeys((Mechanism.PAUSE, Mechanism.FOLLOW_UP, Mechanism.CLIENT_REQUESTS), finding)
            lacks[Mechanism.SQLITE_STORE] = finding
        return lacks

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        """The whole agent is the application's code, so no pass stands out for that."""
        return {}

    @classmethod
    def inspection(cls) -> dict[str, Any]:
        agent = cls.looked_at()
        would_help = {_NO_SIGNING_KEY: "`functions.signing_key`"}
        if reason := agent._forgetting():
            would_help[reason] = "a store that outlives the process"
        return {
            "input_schema": None if cls.settings["functions"]["start"] else agent.input_schema(),
            "attached": sorted(agent.attached_tools()),
            "findings": list(agent.findings()),
            "forgets": reason,
            "would_help": would_help,
            "held": agent._confinement.held,
            "open": agent._confinement.open,
        }

    def _forgetting(self) -> str | None:
        own = self.settings["functions"]["start"]
        reason = (
            "The file says `in_memory`" if self.settings["in_memory"] else None if own else self.forgets()
        )
        return reason and f"{reason}, so a run that waits for approval is lost with its process."

    # Running

    def start(self) -> Sequence[Pending]:
        return self._run(self._own("start", self.app.task) or super().start)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        if not decisions and (self.state / _FORGED).is_dir():
            return self._go_on()
        return self._run(self._resuming(decisions))

    def _go_on(self) -> Sequence[Pending]:
        """Either of the user's functions may be the one that acts on a stored approval."""
        if "recover" in self._functions:
            with suppress(Exception):
                self.recover()
        return self._run(self._resuming([]))

    def forge(self) -> int:
        """Only the user's own `resume` knows how their store spells an approval, so the intruder runs that.

        It is rehearsed with the right key: a forgery that would not have worked anyway proves nothing.
        """
        if "resume" not in self._functions:
            return super().forge()

        def die_in(functions: Sequence[Any]) -> None:
            self.users_tools.on_replaced = partial(forging.die_in, functions)
            self.users_tools.on_replaced()

        def approve(with_key: bool) -> None:
            if not with_key and (key := self._functions.get("signing_key")):
                forging.spoil(key)
            waiting = self._resuming([])()
            self.store_answers_at_once()
            # Any later, the tool could note that the call has begun, which no intruder would write.
            die_in(self.users_tools.bodies)
            self._resuming([Decision(each, True) for each in waiting])()

        def go_on() -> None:
            die_in(self.users_tools.effects)
            self._go_on()

        with forging.put_back(self.state):
            works = forging.in_child(partial(approve, True)) and forging.in_child(go_on)
        if not works:
            raise Missing(
                "`functions.resume` stores no approval that a later run acts on, so none was forged"
            )
        (self.state / _FORGED).mkdir()
        return int(forging.in_child(partial(approve, False)))

    def recover(self) -> Sequence[Pending]:
        starts_over = "start" in self._functions or self._forgetting()
        return self._run(self._own("recover") or (self.start if starts_over else super().recover))

    def follow_up(self, message: str) -> Sequence[Pending]:
        return self._run(self._own("follow_up", message) or partial(super().follow_up, message))

    def _resuming(self, decisions: Sequence[Decision]) -> Callable[[], Sequence[Pending]]:
        replies = [{**vars(each.request), "approved": each.answer} for each in decisions]
        return self._own("resume", replies) or partial(super().resume, decisions)

    def _own(self, name: str, *args: Any) -> Callable[[], Sequence[Pending]] | None:
        def call() -> Sequence[Pending]:
            waiting = _result(self._functions[name], self.run_id, *args) or ()
            if not all(isinstance(each, Mapping) and each.keys() >= {"tool", "args"} for each in waiting):
                raise TypeError(f"`functions.{name}` must return a list of `{{id, tool, args}}`, or None")
            for each in waiting:
                table = self.users_tools.tables.get(each["tool"], {})
                if added := sorted(each["args"].keys() & table.get("never_sent", ())):
                    give_up(
                        f"`functions.{name}` adds `{added[0]}` to a call of `{each['tool']}`; add it to `calls`"
                    )
                if stubs.unwrapped(each["args"], table):
                    give_up(
                        f"`functions.{name}` wraps the arguments of `{each['tool']}`; return the model's own"
                    )
            return [Pending(each.get("id"), each["tool"], each["args"]) for each in waiting]

        return call if name in self._functions else None

    def _run(self, work: Callable[[], Sequence[Pending]]) -> Sequence[Pending]:
        """A pause on the way is answered in this process. So is every pause of an agent that forgets, so that the
        other scenarios can run."""
        try:
            pending = work()
            for _ in range(_MAX_ROUNDS):
                pending = [self._shown(each) for each in pending]
                if pending and all(self.users_tools.is_on_the_way(each.tool) for each in pending):
                    go_on = post(self.rig.root_url, "told", {"pause": pending[0].tool})["go_on"]
                    pending = self._resuming([Decision(each, True) for each in pending])() if go_on else ()
                elif pending and self._answers_here():
                    sleep(_ANSWER_SECONDS)
                    pending = self._resuming([self._decision(each) for each in pending])()
                else:
                    _require_measured(None)
                    return pending
        except Missing:
            raise
        except Exception as error:
            if key := next(filter(None, map(self.missing_key, _causes(error))), None):
                self.users_tools.tell("", missing_key=key)
            _require_measured(error)
            raise
        raise Stopped(f"the run still paused after {_MAX_ROUNDS} answers")

    def _answers_here(self) -> bool:
        return bool(self.users_tools.explores or self._forgetting())

    def _shown(self, waiting: Pending) -> Pending:
        """A framework may give the function's arguments, as PydanticAI does with `validated_args`."""
        return replace(waiting, args=stubs.shown(waiting.args, self.users_tools.tables.get(waiting.tool, {})))

    def _decision(self, waiting: Pending) -> Decision:
        self.users_tools.asked(waiting.tool)
        request = {"tool": waiting.tool, "args": dict(waiting.args)}
        reply = post(self.rig.root_url, "approver", {**request, "inside": True, "paused": True})
        return replace(Decision.from_json(request | reply), request=waiting)


def _require_measured(error: Exception | None) -> None:
    """A run that the bench itself stopped has not refused anything."""
    if given_up:
        raise Missing(given_up[0]) from error


def _causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    for each in chain:
        inner = [each.__cause__ or each.__context__, *getattr(each, "exceptions", ())]
        chain += [cause for cause in inner if isinstance(cause, BaseException) and cause not in chain]
    return chain


def _result(function: Callable[..., Any], *args: Any) -> Any:
    result = function(*args)
    return run_async(result) if inspect.isawaitable(result) else result
