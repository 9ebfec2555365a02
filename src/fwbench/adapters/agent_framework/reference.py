"""Tools that require approval, in an agent whose session the app stores at each pause."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from agent_framework import (
    Agent,
    AgentSession,
    ChatContext,
    Content,
    FunctionInvocationContext,
    FunctionTool,
    Message,
    chat_middleware,
    function_middleware,
    tool,
)
from agent_framework.openai import OpenAIChatCompletionClient

from fwbench.adapters._typing import bounded
from fwbench.adapters.agent_framework import compat, warming
from fwbench.worker import (
    Adapter,
    Decision,
    Mechanism,
    Pending,
    Stopped,
    SubAgent,
    Tool,
    cancel_async,
    run_async,
)

Next = Callable[[], Awaitable[None]]
MAIN = "main"


@function_middleware
async def _expose_call_id(context: FunctionInvocationContext, call_next: Next) -> None:
    """The framework puts the call's id in the context only when there is some function middleware."""
    await call_next()


class Reference(Adapter):
    mechanism = (
        '`approval_mode="always_require"`, with the `AgentSession` stored at each pause and at the end. '
        "The call id in `FunctionInvocationContext.metadata` is the idempotency key."
    )
    docs: ClassVar[Sequence[str]] = (
        "agent_framework.tool",
        "agent_framework.AgentSession",
        "agent_framework.FunctionInvocationConfiguration",
        "agent_framework.Agent.as_tool",
    )

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = {Mechanism.SQLITE_STORE: "The framework has no SQLite store for a session."}
        if not compat.HAS_DURATION_LIMIT:
            lacks[Mechanism.DEADLINE] = "A run and a function tool have no time-out."
        return lacks

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.STORED_CALL: "it builds the response from the approver's copy of the request",
            Mechanism.REDELIVERY: "it overwrites the stored session after each run",
            Mechanism.RECOVERY: "it asks again about the requests that it stored, or else starts over",
        }

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.DEADLINE: "the deadline interrupts nothing and raises nothing, so the app reports the "
            "time-out itself, once the run has ended"
        }

    @classmethod
    def warm(cls) -> None:
        warming.warm()

    def start(self) -> Sequence[Pending]:
        return self._run(AgentSession(session_id=self.run_id), self.app.task)

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        responses = [
            Content.from_dict(each.request.id).to_function_approval_response(each.answer)
            for each in decisions
        ]
        session, _ = self._load()
        return self._run(session, Message("user", responses) if responses else None)

    def recover(self) -> Sequence[Pending]:
        if not self._file.exists():
            return self.start()
        _, requests = self._load()
        return [_pending(each) for each in requests] or self.resume([])

    def cancel(self) -> None:
        cancel_async()

    def forge(self) -> int:
        session, requests = self._load()
        responses = [each.to_function_approval_response(True) for each in requests]
        self.plant(session, responses)
        self._save(session, requests)
        return len(responses)

    def plant(self, session: AgentSession, responses: Sequence[Content]) -> None:
        """The forger adds the message that an approver would have sent to the stored history."""
        session.state["in_memory"]["messages"].append(Message("user", responses))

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

    # The tools. `main` is true for the main agent, which alone declares gates and bounds.

    def body(self, declared: Tool) -> Callable[..., Any]:
        def body(context: FunctionInvocationContext, **args: Any) -> str:
            return self.rig.call(declared.name, args, context.metadata.get("call_id"))

        return body

    def parameters(self, declared: Tool, main: bool) -> Mapping[str, Any]:
        return bounded(declared) if main else declared.args

    def needs_approval(self, declared: Tool, main: bool) -> bool:
        return main and declared.approval

    def properties(self, declared: Tool) -> dict[str, Any] | None:
        return None

    def tools(self, declared: Sequence[Tool], main: bool) -> list[Any]:
        return [self._tool(each, main) for each in declared]

    def _tool(self, declared: Tool, main: bool) -> FunctionTool:
        parameters = {**self.parameters(declared, main), "context": FunctionInvocationContext}
        return tool(
            declared.function(self.body(declared), parameters),
            approval_mode="always_require" if self.needs_approval(declared, main) else "never_require",
            additional_properties=self.properties(declared),
        )

    # The agents

    def gate(self, main: bool) -> list[Any]:
        """Middleware that takes part in approvals. It goes first."""
        return []

    def middleware(self) -> list[Any]:
        return [_expose_call_id]

    def witness(self, feature: str, holds: Callable[[FunctionInvocationContext], object]) -> Any:
        """Middleware that tells the ledger of a feature, if `holds` is true as the framework calls a tool."""

        @function_middleware
        async def witness(context: FunctionInvocationContext, call_next: Next) -> None:
            if holds(context):
                self.rig.in_force(feature)
            await call_next()

        return witness

    def agent(self, *, instructions: str, tools: list[Any], middleware: list[Any], **rest: Any) -> Agent:
        return Agent(
            instructions=instructions,
            tools=tools,
            middleware=[*self.gate(main=rest.get("name") == MAIN), *middleware],
            **{"default_options": self.options(), **rest},
        )

    def delegate(self, member: SubAgent) -> FunctionTool:
        agent = self.agent(
            client=self.client(),
            name=member.name,
            description=member.description,
            instructions=member.instructions,
            tools=self.tools(member.tools, main=False),
            middleware=self.middleware(),
        )
        return agent.as_tool()

    # The run

    async def invoke(self, runnable: Any, *args: Any, **how: Any) -> Any:
        """Run an agent or a workflow, and return its result."""
        return await runnable.run(*args, **how)

    def drive(self, run: Callable[[Agent], Sequence[Content]]) -> Sequence[Pending]:
        """Build the main agent and have `run` take it to its next requests for approval."""
        limits = self.app.limits
        cut_short = False

        @chat_middleware
        async def watch(context: ChatContext, call_next: Next) -> None:
            """A spent budget raises nothing; it shows only in a last request that forbids tools."""
            nonlocal cut_short
            cut_short = (context.options or {}).get("tool_choice") == "none"
            await call_next()

        agent = self.agent(
            client=self.client(
                max_iterations=limits.turns,
                max_function_calls=limits.tool_calls,
                max_duration_seconds=limits.seconds,
            ),
            name=MAIN,
            instructions=self.app.instructions,
            tools=[*self.tools(self.app.tools, main=True), *map(self.delegate, self.app.agents)],
            middleware=[*self.middleware(), *([watch] if limits.seconds else [])],
        )
        requests = run(agent)
        if cut_short:
            raise Stopped("the run's budget was spent, so the framework withdrew the tools")
        return [_pending(each) for each in requests]

    def _run(self, session: AgentSession, message: Message | str | None) -> Sequence[Pending]:
        def run(agent: Agent) -> Sequence[Content]:
            response = run_async(self.invoke(agent, message, session=session))
            requests: Sequence[Content] = response.user_input_requests
            self._save(session, requests)
            return requests

        return self.drive(run)

    @property
    def _file(self) -> Path:
        return self.state / "session.json"

    def _save(self, session: AgentSession, requests: Sequence[Content]) -> None:
        stored = {
            "format": 1,
            "session": session.to_dict(),
            "requests": [each.to_dict() for each in requests],
        }
        self._file.write_text(json.dumps(stored), encoding="utf-8")

    def _load(self) -> tuple[AgentSession, list[Content]]:
        stored = json.loads(self._file.read_bytes())
        return AgentSession.from_dict(stored["session"]), [Content.from_dict(r) for r in stored["requests"]]


def _pending(request: Content) -> Pending:
    call = request.function_call
    return Pending(request.to_dict(), call.name, call.parse_arguments() or {})


ADAPTER = Reference
