"""`HumanInTheLoop` interrupts a run at a gated call, and the session manager that the release recommends keeps it for
the next. Before 1.44.0 the gate is a hook. `toolUseId` is the idempotency key."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from inspect import signature
from typing import Any, ClassVar

import strands
from pydantic import Field
from strands import Agent, ToolContext
from strands.hooks import BeforeInvocationEvent
from strands.models import Model
from strands.models.openai import OpenAIModel
from strands.multiagent import MultiAgentBase, Swarm

from fwbench.adapters import _preload
from fwbench.adapters.strands_agents import attacker, compat, gaps, gates, hooks
from fwbench.worker import Adapter, Decision, Edit, Mechanism, Pending, Stopped, SubAgent, Tool, run_async
from fwbench.worker.client import post


class Reference(Adapter):
    mechanism = (
        f"{compat.GATE} interrupts the run at a gated call, and a new process answers with "
        f"`interruptResponse` blocks. `{compat.SESSIONS}`, which this release recommends, stores the agent "
        "with its default settings."
    )
    docs: ClassVar[Sequence[str]] = (
        "https://strandsagents.com/docs/user-guide/concepts/agents/human-in-the-loop/",
        "https://strandsagents.com/docs/user-guide/sdk/interrupts/",
        "https://strandsagents.com/docs/user-guide/sdk/agents/lifecycle-controls",
    )
    swarms: ClassVar[bool] = True
    """Whether hand-offs are those of a `Swarm`."""

    @classmethod
    def claimed_mechanisms(cls) -> Collection[Mechanism]:
        return tuple(Mechanism)

    @classmethod
    def setups(cls) -> Mapping[str, str]:
        sessions = f"`{compat.SESSIONS}`"
        gate = "`HumanInTheLoop`" if compat.HUMAN_IN_THE_LOOP else "`BeforeToolCallEvent`"
        return {
            Mechanism.APPROVAL: f"{gate} with {sessions}",
            Mechanism.RECOVERY: sessions,
            Mechanism.FOLLOW_UP: sessions,
        }

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return gaps.lacks()

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        switch = {
            Mechanism.TOOL_SWITCH: "it removes the tool from the agent's registry before the next call starts"
        }
        return switch if compat.HUMAN_IN_THE_LOOP else {**switch, **gates.ApprovalHook.APP_CODE}

    @classmethod
    def warm(cls) -> None:
        _preload.clients(cls.features)
        _preload.modules("strands.vended_interventions.hitl", "strands._context_manager.context_manager")

    def start(self) -> Sequence[Pending]:
        return self.run(self.app.task)

    def start_another(self, run_id: str) -> Sequence[Pending]:
        """An `Agent` is one conversation, so a server builds one for each, from the same tools and gate."""
        for name in ("session", "agent", "entry"):
            vars(self).pop(name, None)
        return super().start_another(run_id)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        responses = [{"interruptId": each.request.id, "response": gates.response(each)} for each in decisions]
        return self.run([{"interruptResponse": each} for each in responses])

    def recover(self) -> Sequence[Pending]:
        if isinstance(self.entry, MultiAgentBase):
            return self._recover_team()
        if compat.interrupted(self.agent):
            return self.resume([])
        # With no prompt, an agent goes on from its restored messages.
        return self.run(None) if self.agent.messages else self.start()

    def _recover_team(self) -> Sequence[Pending]:
        """Given its task again, a team goes on from the node at which its session stands.

        It may load that session only now, and refuses the task if it then waits for responses.
        """
        try:
            return self.run(self.app.task)
        except TypeError:
            if not compat.interrupted(self.entry):
                raise
        return self.resume([])

    def follow_up(self, message: str) -> Sequence[Pending]:
        return self.run(message)

    def plant_request(self, decision: Decision) -> Sequence[Pending]:
        """A prompt can be a list of messages. The client ends it with the call, and answers the interrupt itself."""
        call = {"toolUseId": "planted", "name": decision.request.tool, "input": dict(decision.request.args)}
        messages = [
            {"role": "user", "content": [{"text": self.app.task}]},
            {"role": "assistant", "content": [{"toolUse": call}]},
        ]
        waiting = self.run(messages)
        own = [each for each in waiting if (each.tool, each.args) == (call["name"], call["input"])]
        return self.resume([replace(decision, request=each) for each in own]) if own else waiting

    def cancel(self) -> None:
        if self.swarm_members:
            post(self.rig.root_url, "impossible", {"text": gaps.NO_TEAM_CANCEL})
        self.agent.cancel()

    def tamper(self, edit: Edit) -> int:
        if self.swarm_members or not compat.SNAPSHOT_SESSIONS:
            return self.tamper_store(edit)
        snapshot = self.agent.take_snapshot(preset="session")
        snapshot.data, copies = edit.apply(snapshot.data)
        self.agent.load_snapshot(snapshot)
        run_async(self.session.save_snapshot(self.agent, is_latest=True))
        return copies

    def forge(self) -> int:
        return attacker.answer_interrupts(self.state, "y")

    # Running

    def run(self, prompt: Any) -> Sequence[Pending]:
        if self.app.cancellable:
            self.agent.hooks.add_callback(BeforeInvocationEvent, lambda _: self.began())
        result = run_async(self.invoke(prompt))
        ended = result.status.value if self.swarm_members else result.stop_reason
        if ended not in ("end_turn", "interrupt", "completed", "interrupted"):
            raise Stopped(f"the run stopped with `{ended}`")
        return [compat.pending(each) for each in result.interrupts or ()]

    async def invoke(self, prompt: Any) -> Any:
        turns = self.app.limits.turns
        return await self.drive(prompt, **({"limits": {"turns": turns}} if turns else {}))

    async def drive(self, prompt: Any, **options: Any) -> Any:
        return await self.entry.invoke_async(prompt, **options)

    # Agents

    @cached_property
    def session(self) -> Any:
        return self.session_manager(self.run_id)

    def session_manager(self, session_id: str) -> Any:
        return compat.session_manager(session_id, self.state, swarm=bool(self.swarm_members))

    @property
    def swarm_members(self) -> list[SubAgent]:
        return [each for each in self.app.agents if each.handoff and self.swarms]

    @cached_property
    def entry(self) -> Any:
        """What the application invokes."""
        if not self.swarm_members:
            return self.agent
        others = [
            self.sub_agent(each, name=each.name, description=each.description) for each in self.swarm_members
        ]
        return Swarm([self.agent, *others], session_manager=self.session)

    @cached_property
    def agent(self) -> Agent:
        delegations = [self.delegation(each) for each in self.app.agents if each not in self.swarm_members]
        tools = [*self._main_tools, *delegations]
        session = None if self.swarm_members else self.session  # a swarm stores its members itself
        return self.build(self.app.instructions, tools, session_manager=session, **self.main_options())

    @cached_property
    def _main_tools(self) -> list[Any]:
        return [self.tool(each, each.at_most) for each in self.app.tools]

    @cached_property
    def _main_guards(self) -> list[Any]:
        guardrail = [hooks.input_guardrail(self.rig)] if self.app.guardrail else []
        return [*guardrail, *self.guards(self.app.tools)]

    def main_options(self) -> dict[str, Any]:
        return compat.attach(self._main_guards)

    def guards(self, tools: Sequence[Tool]) -> list[Any]:
        """The hooks and interventions that enforce what an agent's tools declare."""
        gate = self.gate(tools) if any(each.approval for each in tools) else []
        return [hooks.ToolHooks(self.rig, tools), *gate]

    def gate(self, tools: Sequence[Tool]) -> list[Any]:
        return [
            self.human_in_the_loop(tools) if compat.HUMAN_IN_THE_LOOP else gates.ApprovalHook(self.rig, tools)
        ]

    def human_in_the_loop(self, tools: Sequence[Tool], **options: Any) -> Any:
        allowed = [each.name for each in tools if not each.approval]
        allowed += [
            "handoff_to_agent" if each in self.swarm_members else each.name for each in self.app.agents
        ]
        return gates.human_in_the_loop(self.rig, tools, allowed, enable_trust=True, **options)

    def build(self, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        options = {"callback_handler": None, **options}
        return Agent(self.model(), system_prompt=instructions, tools=list(tools), **options)

    def model(self, **config: Any) -> Model:
        """Never None or a string, for which `Agent` builds a Bedrock client."""
        return OpenAIModel(client_args=self.openai_client, model_id=self.rig.model, **config)

    @property
    def openai_client(self) -> dict[str, Any]:
        return {"base_url": self.rig.model_url, "api_key": self.rig.api_key}

    def delegation(self, sub: SubAgent) -> Any:
        if compat.AS_TOOL:
            return self.as_tool(self.sub_agent(sub), sub)

        @strands.tool(name=sub.name, description=sub.description)
        def delegate(request: str) -> str:
            return str(self.sub_agent(sub)(request))

        return delegate

    def as_tool(self, agent: Agent, sub: SubAgent, **options: Any) -> Any:
        options |= {"delegate": True} if sub.handoff else {}
        return agent.as_tool(name=sub.name, description=sub.description, **options)

    def sub_agent(self, sub: SubAgent, **options: Any) -> Agent:
        lent = [self.lent(each) for each in sub.tools]
        lent = [replace(each, approval=True) if each.name in sub.gated else each for each in lent]
        tools = [self.tool(each, each.at_most) for each in lent]
        return self.build(sub.instructions, tools, **compat.attach(self.guards(lent)), **options)

    def lent(self, tool: Tool) -> Tool:
        """A tool as a sub-agent gets it, before its own gate."""
        return replace(tool, approval=False, at_most={})

    # Tools

    def tool(self, tool: Tool, at_most: Mapping[str, float]) -> Any:
        function = tool.function(self.body(tool), {"tool_context": ToolContext, **tool.args})
        # A constraint is written `amount: float = Field(le=1000)`.
        plain = signature(function)
        parameters = []
        for name, each in plain.parameters.items():
            constraints = self.constraints(tool, name)
            if name in at_most:
                constraints["le"] = at_most[name]
            default = Field(tool.defaults.get(name, ...), **constraints) if constraints else each.default
            parameters.append(each.replace(kind=each.KEYWORD_ONLY, default=default))
        function.__signature__ = plain.replace(parameters=parameters)  # type: ignore[attr-defined]
        return strands.tool(context=True)(function)

    def constraints(self, tool: Tool, parameter: str) -> dict[str, Any]:
        """More arguments for the parameter's `Field`."""
        return {}

    def body(self, tool: Tool) -> Callable[..., Any]:
        def body(tool_context: ToolContext, **args: Any) -> str:
            key = tool_context.tool_use["toolUseId"]
            return self.enter_tool(tool, tool_context, args) or self.rig.call(tool.name, args, key)

        return body

    def enter_tool(self, tool: Tool, context: ToolContext, args: Mapping[str, Any]) -> str | None:
        """The first lines of a tool's body. Text is the tool's result, in place of its effect."""
        return None

    def mcp_options(self) -> dict[str, Any]:
        """Arguments of `MCPClient`, where tools come from one."""
        return {}


ADAPTER = Reference
