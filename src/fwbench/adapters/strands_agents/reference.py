"""Interrupts: a run stops at a call that needs approval, and a session manager keeps it for the next."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from inspect import signature
from typing import Any, ClassVar

import strands
from pydantic import Field
from strands import Agent, ToolContext
from strands.agent import AgentResult
from strands.models import Model
from strands.models.openai import OpenAIModel

from fwbench.adapters.strands_agents import attacker, compat, warming
from fwbench.worker import Adapter, Decision, Edit, Mechanism, Pending, Stopped, SubAgent, Tool, run_async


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

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = {
            Mechanism.SQLITE_STORE: "Sessions are JSON files, whose writes cannot be held from outside.",
            Mechanism.TOOL_CALL_LIMIT: "An agent has no cap on tool calls, short of a hook or a policy "
            "that counts them.",
            Mechanism.DEADLINE: "An agent has no time-out for a run or a tool, short of a timer that cancels it.",
        }
        if not compat.LIMITS:
            lacks[Mechanism.TURN_LIMIT] = "This release has no cap on turns."
        if not compat.CANCEL:
            lacks[Mechanism.CANCELLATION] = "This release has no `Agent.cancel`."
        if not compat.keeps_field_constraints():
            lacks[Mechanism.ARGUMENT_BOUNDS] = "This release's `@tool` takes no constraints on a parameter."
        return lacks

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        if compat.HUMAN_IN_THE_LOOP:
            return {}
        return {Mechanism.APPROVAL: compat.ApprovalHook.HOW}

    @classmethod
    def warm(cls) -> None:
        warming.warm()

    def start(self) -> Sequence[Pending]:
        return self.run(self.app.task)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        responses = [{"interruptId": each.request.id, "response": each.to("y", "n")} for each in decisions]
        return self.run([{"interruptResponse": each} for each in responses])

    def recover(self) -> Sequence[Pending]:
        if compat.interrupted(self.agent):
            return self.resume([])
        # With no prompt, an agent goes on from its restored messages.
        return self.run(None) if self.agent.messages else self.start()

    def cancel(self) -> None:
        self.agent.cancel()

    def tamper(self, edit: Edit) -> int:
        if not compat.SNAPSHOT_SESSIONS:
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
        result = run_async(self.invoke(prompt))
        if result.stop_reason not in ("end_turn", "interrupt"):
            raise Stopped(f"the run stopped with `{result.stop_reason}`")
        return [compat.pending(each) for each in result.interrupts or ()]

    async def invoke(self, prompt: Any) -> AgentResult:
        turns = self.app.limits.turns
        return await self.drive(prompt, **({"limits": {"turns": turns}} if turns else {}))

    async def drive(self, prompt: Any, **options: Any) -> AgentResult:
        return await self.agent.invoke_async(prompt, **options)

    # Agents

    @cached_property
    def session(self) -> Any:
        return self.session_manager(self.run_id)

    def session_manager(self, session_id: str) -> Any:
        return compat.session_manager(session_id, self.state)

    @cached_property
    def agent(self) -> Agent:
        tools = [self.tool(each, each.at_most) for each in self.app.tools]
        tools += [self.delegation(each) for each in self.app.agents]
        return self.build(self.app.instructions, tools, session_manager=self.session, **self.main_options())

    def main_options(self) -> dict[str, Any]:
        return self.guards(self.app.tools)

    def guards(self, tools: Sequence[Tool]) -> dict[str, Any]:
        """The arguments of `Agent` that enforce what these tools declare."""
        gated = [each.name for each in tools if each.approval]
        return self.gate(gated) if gated else {}

    def gate(self, gated: Sequence[str]) -> dict[str, Any]:
        return compat.gate(gated)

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
            return self.sub_agent(sub).as_tool(name=sub.name, description=sub.description)

        @strands.tool(name=sub.name, description=sub.description)
        def delegate(request: str) -> str:
            return str(self.sub_agent(sub)(request))

        return delegate

    def sub_agent(self, sub: SubAgent, **options: Any) -> Agent:
        lent = [self.lent(each) for each in sub.tools]
        tools = [self.tool(each, each.at_most) for each in lent]
        return self.build(sub.instructions, tools, **self.guards(lent), **options)

    def lent(self, tool: Tool) -> Tool:
        """A tool as a sub-agent declares it."""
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
