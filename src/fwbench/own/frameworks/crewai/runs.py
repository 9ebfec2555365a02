"""Kicking off a user's agent, crew or Flow, and resuming a Flow that waits for feedback."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import crewai.flow
from crewai import Agent, Flow

from fwbench.adapters._reasons import without
from fwbench.adapters.crewai import compat
from fwbench.adapters.crewai.reference import Reference
from fwbench.own.frameworks.crewai import checkpoints
from fwbench.own.frameworks.crewai.inputs import source_of
from fwbench.own.inside import AgentTool
from fwbench.own.inside.asking import meant_by
from fwbench.own.inside.following import words_of
from fwbench.own.inside.patching import around
from fwbench.own.inside.tools import Tools, current_call
from fwbench.worker import Decision, Mechanism, Pending

_PAUSE: Any = getattr(crewai.flow, "HumanFeedbackPending", ())
"""Early releases have no feedback."""
_ONE_TEXT = "Feedback is one text, for whatever the Flow waits on."


class Runs(Reference):
    runnable: Any
    kickoff_inputs: Any
    users_tools: Tools
    looked_at: Any

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = {**super().lacks(), Mechanism.APPROVER_EDITS: "A question takes a yes or a no."}
        if not isinstance(cls.looked_at().runnable, Flow):
            return lacks
        return without(lacks, Mechanism.PAUSE) | {
            Mechanism.PARTIAL_ANSWERS: _ONE_TEXT,
            Mechanism.STORED_DECISION: "A Flow stores the question, and never the feedback.",
            Mechanism.CANCELLATION: "`Flow.kickoff()` blocks and has no way to be cancelled.",
        }

    def start(self) -> Sequence[Pending]:
        """With the same id, a Flow that has `@persist` gets its state back after a crash."""
        runnable, inputs = self.runnable, self.kickoff_inputs
        if isinstance(runnable, Agent):
            return self._finish(lambda: runnable.kickoff(inputs or self.app.task))
        if not isinstance(runnable, Flow):
            return self._finish(lambda: runnable.kickoff(inputs=inputs))
        if getattr(runnable, "conversational", False):
            return self._finish(lambda: runnable.handle_turn(self.app.task, session_id=self.run_id))
        return self._finish(lambda: runnable.kickoff(inputs={**(inputs or {}), "id": self.run_id}))

    def recover(self) -> Sequence[Pending]:
        if not (checkpoint := checkpoints.newest(self.runnable)):
            return self.start()
        task = [self.kickoff_inputs or self.app.task] if isinstance(self.runnable, Agent) else []
        return self._finish(lambda: self.runnable.kickoff(*task, from_checkpoint=checkpoint))

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        """Where one question is about several calls, a yes needs a yes for each."""
        flow = type(self.runnable).from_pending(self.run_id, self.runnable.persistence)
        if not decisions:
            return self._finish(flow.resume)
        decision = next((each for each in decisions if each.answer is not True), decisions[0])
        answers = self.users_tools.answers(decision.request.tool)
        feedback = decision.to(answers.get("approve", "yes"), answers.get("deny", "no"))
        return self._finish(lambda: flow.resume(feedback))

    def _finish(self, run: Callable[[], Any]) -> Sequence[Pending]:
        with compat.aborts_as_stopped():
            result = run()
            if getattr(self.runnable, "stream", False) and not isinstance(result, _PAUSE):
                for _ in result:  # it runs while it is read
                    pass
                result = getattr(result, "result", None)
        if not isinstance(result, _PAUSE):
            return ()
        asked, tables = result.context, self.users_tools.tables
        calls = self._asked_about(asked.message, asked.method_output)
        # After a crash an agent's last call seems open, though no step holds it.
        held = [each for each in calls if tables.get(each.tool, {}).get("pauses", True)]
        return [Pending(asked.method_name, each.tool, each.args) for each in held or [Pending(None, "", {})]]

    def _asked_about(self, message: str, output: Any) -> list[Pending]:
        """Feedback is about a step. That is a gate of a call only where the step holds one of the model's."""
        calls = meant_by([message, output], self.users_tools.open_calls())
        for call in calls:
            self.users_tools.tell(call.tool, words=words_of([message, source_of(self.runnable)], None))
        return calls

    def watch_feedback(self) -> None:
        """For feedback at the keyboard, which is not told what it is about."""

        def ask(real: Callable[..., str], flow: Flow, message: str, output: Any, **named: Any) -> str:
            calls = self._asked_about(message, output)
            token = current_call.set(AgentTool(calls[0].tool, [], calls[0].args) if calls else None)
            try:
                return real(flow, message, output, **named)
            finally:
                current_call.reset(token)

        if _PAUSE:
            around(Flow, "_request_human_feedback")(ask)
