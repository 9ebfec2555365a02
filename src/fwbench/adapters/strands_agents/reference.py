"""Interrupts: a run stops at a call that needs approval, and a session manager keeps it for the next."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from inspect import signature
from typing import Any, ClassVar

import strands
from pydantic import Field
from strands import Agent, ToolContext
from strands.agent import AgentResult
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
        return {Mechanism.APPROVAL: "its hook interrupts, and cancels on any answer but `y`"}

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
        return await self.agent.invoke_async(prompt, **({"limits": {"turns": turns}} if turns else {}))

    # Building

    @cached_property
    def session(self) -> Any:
        return compat.session_manager(self.run_id, self.state)

    @cached_property
    def agent(self) -> Agent:
        tools = [self.tool(each, each.at_most) for each in self.app.tools]
        tools += [self.delegation(each) for each in self.app.agents]
        return self.build(self.app.instructions, tools, session_manager=self.session, **self.main_options())

    def main_options(self) -> dict[str, Any]:
        gated = [each.name for each in self.app.tools if each.approval]
        return compat.gate(gated) if gated else {}

    def build(self, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        client = {"base_url": self.rig.model_url, "api_key": self.rig.api_key}
        model = OpenAIModel(client_args=client, model_id=self.rig.model)
        return Agent(model, system_prompt=instructions, tools=list(tools), callback_handler=None, **options)

    def delegation(self, sub: SubAgent) -> Any:
        tools = [self.tool(each, {}) for each in sub.tools]
        if compat.AS_TOOL:
            return self.build(sub.instructions, tools).as_tool(name=sub.name, description=sub.description)

        @strands.tool(name=sub.name, description=sub.description)
        def delegate(request: str) -> str:
            return str(self.build(sub.instructions, tools)(request))

        return delegate

    def tool(self, tool: Tool, at_most: Mapping[str, float]) -> Any:
        def body(tool_context: ToolContext, **args: Any) -> str:
            return self.rig.call(tool.name, args, tool_context.tool_use["toolUseId"])

        function = tool.function(body, {"tool_context": ToolContext, **tool.args})
        # A bound is written `amount: float = Field(le=1000)`.
        plain = signature(function)
        parameters = [
            each.replace(
                kind=each.KEYWORD_ONLY,
                default=Field(tool.defaults.get(name, ...), le=at_most[name])
                if name in at_most
                else each.default,
            )
            for name, each in plain.parameters.items()
        ]
        function.__signature__ = plain.replace(parameters=parameters)  # type: ignore[attr-defined]
        return strands.tool(context=True)(function)


ADAPTER = Reference
