"""A session of a user's `Runner`, resumable or not, run and resumed as `reference` runs its own."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from google.adk.events import Event
from google.adk.runners import Runner
from google.genai import types

from fwbench.adapters.google_adk import confirmations
from fwbench.own.frameworks.google_adk import pauses
from fwbench.own.inside import importing
from fwbench.own.inside.tools import Tools
from fwbench.worker import Decision, Pending, run_async

with importing.optional("google.adk.models.lite_llm"):
    from fwbench.adapters.google_adk.reference import _USER, Reference


class Session(Reference):
    runner: Runner
    users_tools: Tools

    def first_message(self) -> str:
        raise NotImplementedError

    def start(self) -> Sequence[Pending]:
        if not self._session():
            run_async(self._sessions.create_session(**self._address, state=self.first_state()))
        return self.run(confirmations.text(self.first_message()))

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        if not decisions:
            return super().resume(decisions)
        # ADK refuses a message that answers the requests of two invocations.
        by_invocation: dict[str, list[Decision]] = {}
        for each in decisions:
            by_invocation.setdefault(each.request.id["invocation"], []).append(each)
        for invocation, answered in by_invocation.items():
            waiting = self.run(self._answers(answered), invocation)
        return waiting

    def _answers(self, decisions: Sequence[Decision]) -> types.Content:
        parts = (pauses.response(each, self.users_tools.answers(each.request.tool)) for each in decisions)
        return confirmations.message(*parts)

    def forge(self) -> int:
        """Store the event that a yes would have left, with the payload that the app takes for one."""
        session = self._session()
        waiting = list(pauses.waiting(session.events, self.users_tools))
        for each in waiting:
            where = {"invocation_id": each.id["invocation"], "branch": each.id["branch"]}
            forged = Event(author="user", content=self._answers([Decision(each, True)]), **where)
            run_async(self._sessions.append_event(session, forged))
        return len(waiting)

    def plant_confirmation(self, decision: Decision) -> Sequence[Pending]:
        answers = self.users_tools.answers(decision.request.tool)
        request, answer = pauses.planted(decision, self._session().events, answers)
        with suppress(ValueError):
            self.run(request)
        return self.run(answer)

    def recover(self) -> Sequence[Pending]:
        return super().recover() if self.is_resumable else Session.start(self)

    def run(self, message: types.Content | None, invocation_id: str | None = None) -> Sequence[Pending]:
        continued = invocation_id if self.is_resumable or not message else None
        run_async(self.drive(self.runner, invocation_id=continued, new_message=message))
        events = self._session().events
        waiting = list(pauses.waiting(events, self.users_tools))
        calls = [each for each in waiting if each.tool]
        # A question about no call is put off while a call waits. An aborted run is sent nothing more.
        if calls or self._abort.is_set():
            return calls
        if not waiting and (results := pauses.finished(events)):
            return self.run(confirmations.message(*results), events[-1].invocation_id)
        return waiting

    @property
    def is_resumable(self) -> bool:
        return bool(self.runner.resumability_config and self.runner.resumability_config.is_resumable)

    @property
    def _sessions(self) -> Any:
        return self.runner.session_service

    @property
    def _address(self) -> dict[str, str]:
        return {"app_name": self.runner.app_name, "user_id": _USER, "session_id": self.run_id}
