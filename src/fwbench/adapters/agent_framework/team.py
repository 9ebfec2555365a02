"""The app's agents and their tools. Each small method is a slot that a feature can fill."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import agent_framework
from agent_framework import Agent, FunctionInvocationContext, FunctionTool, function_middleware, tool
from agent_framework.openai import OpenAIChatCompletionClient

from fwbench.adapters._typing import bounded
from fwbench.adapters.agent_framework import compat, hooks
from fwbench.adapters.agent_framework.hooks import Next
from fwbench.worker import Adapter, SubAgent, Tool

MAIN = "main"


class Team(Adapter):
    # The model

    def chat_client(self) -> Any:
        return OpenAIChatCompletionClient(
            model=self.rig.model, api_key=self.rig.api_key, base_url=self.rig.model_url
        )

    def client(self, **limits: float | None) -> Any:
        client = self.chat_client()
        client.function_invocation_configuration.update({k: v for k, v in limits.items() if v is not None})
        return client

    def options(self) -> dict[str, Any]:
        """Every agent's `default_options`."""
        return {}

    # The tools

    def as_declared_by(self, member: SubAgent, declared: Tool) -> Tool:
        """A sub-agent has its own gates, and none of the main agent's gates or bounds."""
        return replace(declared, approval=declared.name in member.gated, approval_above={}, at_most={})

    def body(self, declared: Tool) -> Callable[..., Any]:
        def body(context: FunctionInvocationContext, **args: Any) -> str:
            return self.rig.call(declared.name, args, context.metadata.get("call_id"))

        return body

    def parameters(self, declared: Tool) -> Mapping[str, Any]:
        return bounded(declared)

    def schema(self, declared: Tool) -> Any:
        """None has the framework derive it from the signature."""
        return None

    def needs_approval(self, declared: Tool) -> bool:
        return declared.approval

    def properties(self, declared: Tool) -> dict[str, Any] | None:
        return None

    def tools(self, declared: Sequence[Tool]) -> list[Any]:
        return [self._tool(each) for each in declared]

    def _switched_on(self, declared: Sequence[Tool]) -> list[Tool]:
        """`remove_tools` holds for the rest of one run, so a later run must not be given the tool."""
        return [each for each in declared if not each.switchable or self.rig.is_enabled(each.name)]

    def _tool(self, declared: Tool) -> FunctionTool:
        parameters = {**self.parameters(declared), "context": FunctionInvocationContext}
        gated = self.needs_approval(declared)
        return tool(
            declared.function(self.body(declared), parameters),
            schema=self.schema(declared),
            approval_mode=self.rig.gate_policy(declared, "always_require") if gated else "never_require",
            additional_properties=self.properties(declared),
        )

    # The middleware. `delegated` is true for an agent that is called as a tool.

    def keeps_approvals(self, delegated: bool) -> bool:
        """Whether an agent gets `ToolApprovalMiddleware` even though it has no rule."""
        return False

    def gate(self, declared: Sequence[Tool], delegated: bool) -> list[Any]:
        """Middleware that takes part in approvals."""
        if delegated and not compat.HAS_SUB_AGENT_RULES:
            return []
        rules = []
        if any(each.approval_above for each in declared):
            rules.append(hooks.predicate_rule(self.rig, declared))
        if delegated and any(each.approval for each in declared):
            rules.append(hooks.asking_rule(self.rig))
        if rules or self.keeps_approvals(delegated):
            return [agent_framework.ToolApprovalMiddleware(auto_approval_rules=rules)]
        return []

    def rewriters(self, declared: Sequence[Tool]) -> list[Any]:
        names = [each.name for each in declared if each.hooked]
        return [hooks.rewriter(self.rig, names)] if names else []

    def middleware(self) -> list[Any]:
        return [hooks.expose_call_id]

    def witness(self, feature: str, holds: Callable[[FunctionInvocationContext], object]) -> Any:
        """Middleware that tells the ledger of a feature, if `holds` is true as the framework calls a tool."""

        @function_middleware
        async def witness(context: FunctionInvocationContext, call_next: Next) -> None:
            if holds(context):
                self.rig.in_force(feature)
            await call_next()

        return witness

    # The agents

    def agent(
        self, *, declared: Sequence[Tool], middleware: list[Any], delegated: bool = False, **rest: Any
    ) -> Agent:
        switchable = [each.name for each in declared if each.switchable]
        fatal = [each.name for each in declared if each.errors_end_run]
        return Agent(
            middleware=[
                *self.gate(declared, delegated),
                *([hooks.switch(self.rig, switchable)] if switchable else []),
                *self.rewriters(declared),
                *middleware,
                *([hooks.fail_on_error(fatal)] if fatal else []),
            ],
            default_options=self.options(),
            # `HandoffBuilder` demands it of every participant.
            require_per_service_call_history_persistence=self.hands_off and not delegated,
            **rest,
        )

    @property
    def hands_off(self) -> bool:
        return any(each.handoff for each in self.app.agents)

    def main_agent(self, client: Any, middleware: Sequence[Any]) -> Agent:
        delegates = [self.delegate(each, client) for each in self.app.agents if not each.handoff]
        guardrail = [hooks.guardrail(self.rig)] if self.app.guardrail else []
        return self.agent(
            client=client,
            name=MAIN,
            instructions=self.app.instructions,
            declared=self.app.tools,
            tools=[*self.tools(self._switched_on(self.app.tools)), *delegates],
            middleware=[*guardrail, *self.middleware(), *middleware],
        )

    def member(self, member: SubAgent, client: Any) -> Agent:
        """Agents share one client, as in the example of `as_tool()`, and so each has the client's limits."""
        declared = [self.as_declared_by(member, each) for each in member.tools]
        return self.agent(
            client=client,
            name=member.name,
            description=member.description,
            instructions=member.instructions,
            declared=declared,
            delegated=not member.handoff,
            tools=self.tools(self._switched_on(declared)),
            middleware=self.middleware(),
        )

    def delegate(self, member: SubAgent, client: Any) -> FunctionTool:
        return self.member(member, client).as_tool()
