"""A user's own `Agent`, `Swarm` or `Graph`, run and resumed as `reference` runs its own.

- `input` and `context` go into `invocation_state`. Sessions in S3 or AgentCore cannot be reached.
- An interrupt gets `y` or `n`, unless `init` finds other words. `input()`, `ask="stdio"` and the consent prompts of
  `strands_tools` go to the approver. Name any other `ask` callback as `functions.approver`.
- Not tested: an interrupt of an agent inside a tool's body that the body does not pass on, and cancelling a `Swarm`
  or a `Graph`.
"""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from strands import Agent
from strands.hooks import BeforeInvocationEvent
from strands.multiagent import MultiAgentBase, Swarm
from strands.multiagent.graph import Graph
from strands.tools._caller import _ToolCaller

from fwbench.adapters.strands_agents import attacker, gaps
from fwbench.own.frameworks.strands_agents import mcp, sessions, tools
from fwbench.own.frameworks.strands_agents.interrupts import Interrupts
from fwbench.own.inside import OwnAgent, importing
from fwbench.own.inside.tools import Tools
from fwbench.worker import Decision, Edit, Mechanism, Missing, Pending, Stopped, run_async

with importing.optional("strands.models.openai"):
    from fwbench.adapters.strands_agents.reference import Reference

_ENDS = ("end_turn", "stop_sequence", "tool_use", "interrupt", "completed", "interrupted")
"""A structured answer ends a run with `tool_use`."""


class _Driven(Reference):
    """With any gate: the application chooses what an interrupt shows, and what answers it."""

    settings: Mapping[str, Any]
    users_agent: Any
    users_tools: Tools
    interrupts: Interrupts

    @property
    def agent(self) -> Any:
        return self.users_agent

    @property
    def is_team(self) -> bool:
        return isinstance(self.agent, MultiAgentBase)

    @property
    def session(self) -> Any:
        return getattr(self.agent, "session_manager" if self.is_team else "_session_manager", None)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        """One interrupt may hold a whole turn, which then gets a yes only if each of its calls does."""
        responses = {each.request.id: self._response(each) for each in decisions}
        responses |= {each.request.id: self._response(each) for each in decisions if each.answer is not True}
        blocks = [{"interruptId": name, "response": each} for name, each in responses.items()]
        return self.run([{"interruptResponse": each} for each in blocks])

    def _response(self, decision: Decision) -> Any:
        answers = self.users_tools.answers(decision.request.tool)
        return "t" if decision.always else decision.to(answers.get("approve", "y"), answers.get("deny", "n"))

    def run(self, prompt: Any) -> Sequence[Pending]:
        if self.app.cancellable and not self.is_team:
            self.agent.hooks.add_callback(BeforeInvocationEvent, lambda _: self.began())
        result = run_async(self.invoke(prompt))
        ended = result.status.value if self.is_team else result.stop_reason
        if ended not in _ENDS:
            outcomes = [each.result for each in result.results.values()] if self.is_team else []
            cause = next((each for each in outcomes if isinstance(each, Exception)), None)
            raise Stopped(f"the run stopped with `{ended}`" + (f": {cause}" if cause else "")) from cause
        return [call for each in result.interrupts or () for call in self.interrupts.requests(each)]

    def tamper(self, edit: Edit) -> int:
        """The file's own functions build their own agent, on a session that the bench does not know."""
        if self.settings["functions"]["start"] or self.is_team or not hasattr(self.session, "save_snapshot"):
            return self.tamper_store(edit)
        return super().tamper(edit)

    def forge(self) -> int:
        tested = next((each for each in self.users_tools.tables if self.app.tool(each)), "")
        return attacker.answer_interrupts(self.state, self.users_tools.answers(tested).get("approve", "y"))


class Own(OwnAgent, _Driven):
    mechanism = "Your agent, with its own session manager. A decision is an `interruptResponse`."
    agent_kind = "a `strands.Agent`, a `Swarm` or a `Graph`"
    entry_points = (
        *((Agent, name) for name in ("__call__", "stream_async", "structured_output_async")),
        *((kind, name) for kind in (Swarm, Graph) for name in ("__call__", "stream_async")),
        (_ToolCaller, "_find_normalized_tool_name"),
    )
    signs = tools.SIGNS

    @staticmethod
    def is_agent(found: object) -> bool:
        return isinstance(found, Agent | MultiAgentBase)

    def watch_tools(self) -> None:
        tools.watch(self.users_tools)
        mcp.watch()
        self.interrupts = Interrupts(self.users_tools)
        sessions.keep_in(self.state)
        is_ours = not self.settings["functions"]["start"]
        self._random_ids = sessions.name_after(self.run_id, lambda: is_ours and self._confinement.importing)

    def input_schema(self) -> Mapping[str, Any]:
        """Of `invocation_state`."""
        return {"type": "object", "additionalProperties": True}

    def forgets(self) -> str | None:
        if self.session is None:
            return f"The {type(self.agent).__name__.lower() if self.is_team else 'agent'} has no `session_manager`"
        storage = getattr(self.session, "_raw_storage", None)
        return "Its sessions are in an `InMemoryStorage`" if "InMemory" in type(storage).__name__ else None

    def also_lacks(self) -> Mapping[Mechanism, str]:
        lacks = {Mechanism.SHARED_PROCESS: "The agent is one conversation, so it cannot begin a second."}
        if self.is_team:
            lacks[Mechanism.CANCELLATION] = gaps.NO_TEAM_CANCEL
            lacks[Mechanism.CLIENT_REQUESTS] = "A `Swarm` or a `Graph` is given a task, and no history."
        return lacks

    def findings(self) -> Sequence[str]:
        random = (
            "Its session id is a UUID. The bench gives each process of a run the same one; unless your code "
            "does too, a restart loses the session."
        )
        return [random] if self._random_ids else []

    async def invoke(self, prompt: Any) -> Any:
        self._require_same_session()
        mcp.connect()
        state = self.users_context if self.settings["context"] else {}
        if self.users_input:
            state = {**self.users_input, **state}
        result = await self.agent.invoke_async(prompt, invocation_state=state)
        while checkpoint := getattr(result, "checkpoint", None):
            go_on = {"checkpointResume": {"checkpoint": checkpoint.to_dict()}}
            result = await self.agent.invoke_async(go_on, invocation_state=state)
        return result

    def _require_same_session(self) -> None:
        """The ids are kept as folders, since writing a file would count as a write of the agent's store."""
        seen = self.state / "session-ids"
        if now := getattr(self.session, "session_id", None):
            (seen / sha256(now.encode()).hexdigest()).mkdir(parents=True, exist_ok=True)
        if len(list(seen.glob("*"))) > 1:
            raise Missing(
                "each process makes up a new session id: name a function that builds the agent with one"
            )


ADAPTER = Own
