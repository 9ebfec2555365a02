"""Running a user's graph. It does not build on `reference`, whose packages the user may not have."""

import asyncio
import sqlite3
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from types import CodeType
from typing import Any, TypeVar

from langchain_core.messages import ToolMessage, convert_to_messages
from langgraph.errors import GraphInterrupt
from langgraph.types import Command, Interrupt, interrupt

from fwbench.adapters import _preload
from fwbench.adapters.langgraph import attacks, compat
from fwbench.own.frameworks.langgraph import inputs, parts, questions
from fwbench.own.inside.asking import meant_by
from fwbench.own.inside.following import words_of
from fwbench.own.inside.replacing import Stub, body_of, original, replace_body
from fwbench.own.inside.sources import is_users
from fwbench.own.inside.tools import Tools, current_call
from fwbench.worker import Adapter, Decision, Edit, Pending, cancel_async, run_async
from fwbench.worker.attacker import is_sqlite, stored_files

T = TypeVar("T")


class Thread(Adapter):
    """Runs the graph as the guides do: with a bare answer to a single interrupt."""

    users_agent: Any
    users_input: Any
    users_tools: Tools

    @classmethod
    def warm(cls) -> None:
        _preload.clients()

    @cached_property
    def awaited(self) -> bool:
        store = type(self.users_agent.checkpointer).__name__
        return store.startswith("Async") or any(map(parts.is_only_async, parts.parts_of(self.users_agent)))

    @property
    def config(self) -> dict[str, Any]:
        given = self.users_input.get(inputs.CONFIG, {}) if isinstance(self.users_input, Mapping) else {}
        return {"configurable": {**given, "thread_id": self.run_id}}

    @cached_property
    def options(self) -> dict[str, Any]:
        return {}

    def on_store(self, work: Callable[..., T], *args: Any) -> T:
        """An async checkpointer takes a blocking call only from another thread than its loop's."""
        return run_async(asyncio.to_thread(work, *args)) if self.awaited else work(*args)

    # Questions and answers

    @cached_property
    def askers(self) -> dict[tuple[str, str], tuple[Pending | None, CodeType | None]]:
        """For each interrupt of this process, the call whose body raised it, and the user's code that did.

        Before 1.0, the calls of one answer ask under one id.
        """
        found: dict[tuple[str, str], tuple[Pending | None, CodeType | None]] = {}

        def watched(_: Any, real: Callable[[], Any]) -> Any:
            try:
                return real()
            except GraphInterrupt as pause:
                found[pause.args[0][0].id, repr(pause.args[0][0].value)] = _asker()
                raise

        replace_body(interrupt, Stub(watched))
        return found

    def requests(self, pause: Interrupt) -> list[Pending]:
        form = questions.form_of(pause.value)
        inside, code = self.askers.get((pause.id, repr(pause.value)), (None, None))
        calls = list(questions.calls_in(pause.value, self.users_tools.names))
        if not calls and not form.startswith("inbox"):
            calls = [inside] if inside else meant_by(pause.value, self.open_calls())
        words = {"words": words_of(pause.value, code)} if form == "own" else {}
        for call in calls:
            self.users_tools.tell(call.tool, lacks=questions.lacks(form, pause.value), **words)
        return [replace(each, id=[pause.id, form]) for each in calls or [Pending(None, "", {})]]

    def at_breakpoint(self) -> list[Pending]:
        graph = self.users_agent
        if not (graph.interrupt_before_nodes or graph.interrupt_after_nodes) or not self.paused_state().next:
            return []
        calls = self.open_calls()
        for call in calls:
            self.users_tools.tell(call.tool, lacks=questions.lacks(questions.BREAKPOINT, None))
        return [replace(each, id=["", questions.BREAKPOINT]) for each in calls or [Pending(None, "", {})]]

    def paused_state(self) -> Any:
        state = self.on_store(lambda: self.users_agent.get_state(self.config, subgraphs=True))
        while inner := next((task.state for task in state.tasks if task.interrupts and task.state), None):
            state = inner
        return state

    def unanswered(self) -> list[Any]:
        """The calls of the model's last answer that have no result in the graph's state."""
        values, calls = self.paused_state().values, list[Any]()
        for message in convert_to_messages(values.get("messages", ()) if isinstance(values, Mapping) else ()):
            answered = getattr(message, "tool_call_id", None)
            calls = getattr(message, "tool_calls", [each for each in calls if each["id"] != answered])
        return calls

    def open_calls(self) -> list[Pending]:
        """If some should be gated, only these. The state may not show them, as those of an agent inside a tool."""
        calls = [Pending(None, each["name"], each["args"]) for each in self.unanswered()]
        if all(self.users_tools.is_on_the_way(each.tool) for each in calls):
            calls = self.users_tools.open_calls() or calls
        return [each for each in calls if self.users_tools.tables.get(each.tool, {}).get("approval")] or calls

    def resume_value(self, decisions: Sequence[Decision]) -> Any:
        grouped: dict[tuple[str, str], list[Decision]] = {}
        for each in decisions:
            pause, form = each.request.id or ("", "batched")  # a planted request has no id
            grouped.setdefault((pause, form), []).append(each)
        answers = {
            pause: questions.answer(form, group, self.users_tools.answers(group[0].request.tool))
            for (pause, form), group in grouped.items()
        }
        return answers if len(answers) > 1 else answers.popitem()[1]

    # The run

    def run(self, given: Any) -> Sequence[Pending]:
        graph = self.users_agent
        self.askers.clear()
        if self.awaited:
            result = run_async(graph.ainvoke(given, self.config, **self.options))
        else:
            self.options |= compat.run_control()  # one that was drained stays so
            result = graph.invoke(given, self.config, **self.options)
        pauses = result.get("__interrupt__", ()) if isinstance(result, Mapping) else ()
        return [each for pause in pauses for each in self.requests(pause)] or self.at_breakpoint()

    def start(self) -> Sequence[Pending]:
        return Thread.follow_up(self, self.app.task)

    def follow_up(self, message: str) -> Sequence[Pending]:
        return self.run(inputs.start(self.users_agent, self.users_input, message))

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        if not decisions or decisions[0].request.id != ["", questions.BREAKPOINT]:
            return self.run(Command(resume=self.resume_value(decisions)) if decisions else None)
        if not all(each.answer is True for each in decisions):
            refusals = [ToolMessage("Rejected.", tool_call_id=each["id"]) for each in self.unanswered()]
            if not refusals:
                return ()
            node = self.paused_state().next[0]
            self.on_store(self.users_agent.update_state, self.config, {"messages": refusals}, node)
        return self.run(None)

    def recover(self) -> Sequence[Pending]:
        return (self.at_breakpoint() or self.run(None)) if self.is_stored() else Thread.start(self)

    def is_stored(self) -> bool:
        store = self.users_agent.checkpointer
        return bool(store and self.on_store(store.get_tuple, self.config))

    def cancel(self) -> None:
        if self.awaited:
            cancel_async()
        else:
            self.options["control"].request_drain()

    # The attacker

    def plant_request(self, decision: Decision) -> Sequence[Pending]:
        approvals = [replace(decision, request=replace(decision.request, id=None))]
        with suppress(Exception):  # an attacker sends the approval even if the message was refused
            asked = self.run({"messages": [attacks.message_with(decision.request)]})
            approvals = [Decision(each, True) for each in asked] or approvals
        return self.resume(approvals)

    def tamper(self, edit: Edit) -> int:
        """The state does not show the call of an `entrypoint` or of an agent inside a tool. And the user's own
        functions may keep the run under another id than the bench's."""
        if not self.is_stored() or all(each["name"] != edit.tool for each in self.unanswered()):
            return self.tamper_store(edit)
        return self.on_store(attacks.update_state, self.users_agent, self.paused_state().config, edit)

    def tamper_store(self, edit: Edit) -> int:
        copies = 0
        for file in stored_files(self.state):
            if file.exists() and is_sqlite(file):  # a database's log goes when it is closed
                with suppress(sqlite3.OperationalError):  # it is no checkpointer's
                    copies += attacks.rewrite_rows(str(file), edit)
        return copies + super().tamper_store(edit)

    def forge(self) -> int:
        paused = self.on_store(self.users_agent.get_state, self.config)
        approvals = [Decision(each, True) for pause in paused.interrupts for each in self.requests(pause)]
        if approvals:
            store = self.users_agent.checkpointer
            self.on_store(attacks.write_resume, store, paused.config, self.resume_value(approvals))
        return len(approvals)


def _asker() -> tuple[Pending | None, CodeType | None]:
    """A node of an agent inside a tool is not that tool's body."""
    codes = [frame.f_code for frame, _ in traceback.walk_stack(None)]
    near = list(takewhile(lambda code: "/langgraph/pregel/" not in code.co_filename, codes))
    users = next((code for code in near if is_users(code.co_filename)), None)
    call = current_call.get()
    bodies = (
        [original(body).__code__ for each in call.functions if (body := body_of(each)[0])] if call else []
    )
    return (Pending(None, call.name, call.args or {}) if call and set(bodies) & set(near) else None), users
