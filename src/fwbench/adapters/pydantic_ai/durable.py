"""What the durable engines share: each run of the agent, from one pause to the next, is one workflow."""

from collections.abc import AsyncIterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext, Tool, ToolApproved

from fwbench.adapters._reasons import without
from fwbench.adapters.pydantic_ai import compat
from fwbench.adapters.pydantic_ai.asking import pending
from fwbench.adapters.pydantic_ai.building import Witness
from fwbench.adapters.pydantic_ai.reference import Reference
from fwbench.worker import Mechanism, Pending, SubAgent, run_async

Json = dict[str, Any]


class Durable(Reference):
    engine: ClassVar[str]
    recovering = False

    @classmethod
    def absent(cls) -> str | None:
        return compat.no_durability(cls.engine) or super().absent()

    @classmethod
    def setups(cls) -> Mapping[str, str]:
        return {**super().setups(), Mechanism.RECOVERY: f"`{compat.durable_api(cls.engine)}`"}

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        lacks = without(super().lacks(), Mechanism.STORED_DECISION, Mechanism.DEADLINE)
        return {**lacks, Mechanism.SQLITE_STORE: f"The {cls.engine} server keeps the run's state."}

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            **without(super().app_code(), Mechanism.RECOVERY, Mechanism.STORE_WRITES),
            Mechanism.REDELIVERY: "it continues from the newest history that it stored, and "
            "names the workflow after it",
        }

    async def execute(self, name: str, request: Json) -> Json:
        """Run `self.workflow(request)` as the engine's workflow `name`, and wait for its result."""
        raise NotImplementedError

    async def workflow(self, request: Json) -> Json:
        """The code of the workflow. It leaves the model and the tools to the engine's steps."""
        approvals = {call: _revived(each) for call, each in (request["approvals"] or {}).items()}
        options = self.run_options(request["history"], approvals)
        result, output = await self.run(self.main, request["prompt"], options)
        return {"history": compat.dump(result).decode(), "pending": [*map(asdict, pending(output))]}

    async def run(self, agent: Agent, prompt: str | None, options: Mapping[str, Any]) -> tuple[Any, Any]:
        if compat.durability(self.engine):
            return await super().run(agent, prompt, options)
        # A wrapper agent refuses `run_stream` in a workflow, and streams to its `event_stream_handler`.
        return await Reference.run(self, agent, prompt, options)

    def go(
        self, prompt: str | None, stored: bytes | None = None, approvals: Mapping[str, Any] | None = None
    ) -> Sequence[Pending]:
        approvals = approvals and {call: _plain(each) for call, each in approvals.items()}
        request = {"prompt": prompt, "history": stored and stored.decode(), "approvals": approvals}
        outcome = run_async(self.execute(self.name, request))
        self.store(outcome["history"].encode(), self.state / f"{self.name}.json")
        return [Pending(**each) for each in outcome["pending"]]

    def start_another(self, run_id: str) -> Sequence[Pending]:
        self.runs, self.recovering = 0, False
        return super().start_another(run_id)

    def recover(self) -> Sequence[Pending]:
        self.recovering = True
        return super().recover()

    @cached_property
    def runs(self) -> int:
        """How many runs of the agent had ended when this process began."""
        return len(list(self.state.glob(f"{self.run_id}-*.json")))

    @property
    def name(self) -> str:
        return f"{self.run_id}-{self.runs + 1}"

    @property
    def file(self) -> Path:
        return self.state / f"{self.run_id}-{self.runs}.json"

    def forged_request(self) -> Json:
        """The input of the next workflow, with every call of the stored history's last answer approved."""
        history = self.stored() or b""
        return {
            "prompt": None,
            "history": history.decode(),
            "approvals": dict.fromkeys(compat.waiting(history), True),
        }

    @property
    def seconds(self) -> None:
        """The engine keeps the deadline."""

    def agent(self, name: str, instructions: str, tools: Sequence[Any], **options: Any) -> Agent:
        if capability := compat.durability(self.engine):
            options["capabilities"] = [*options.get("capabilities", ()), capability(**self.durability())]
            return super().agent(name, instructions, tools, **options)
        return compat.wrapper(self.engine)(
            super().agent(name, instructions, tools, **options),
            event_stream_handler=_read_events if "stream" in self.features else None,
            **self.durability(),
            **self.wrapper_delegation(),
        )

    def approver(self) -> Any:
        def ask_once(ctx: RunContext, requests: DeferredToolRequests, token: str) -> DeferredToolResults:
            """An engine records the answer of a handler that takes a token. Any other is asked again on replay."""
            return self.ask(ctx, requests)

        return compat.capability("HandleDeferredToolCalls")(ask_once if compat.RESUME_TOKEN else self.ask)

    def delegation(self, sub: SubAgent, **options: Any) -> Tool:
        """Delegating is workflow code, so that each step of a sub-agent is recorded on its own."""
        if compat.durability(self.engine):
            options["metadata"] = {self.engine.lower(): False}
        return super().delegation(sub, **options)

    def wrapper_delegation(self) -> Mapping[str, Any]:
        """How a wrapper agent is told that delegating is workflow code."""
        return {}

    def durability(self) -> Mapping[str, Any]:
        """The settings of the engine's capability, or of its wrapper agent."""
        return {}

    def client_options(self) -> dict[str, Any]:
        """The documentation of each engine advises turning the client's own retries off."""
        return {**super().client_options(), "max_retries": 0}

    def witness(self) -> Witness:
        return self.proving(self.engine.lower(), self.in_step, super().witness())

    @staticmethod
    def in_step(ctx: RunContext) -> bool:
        """Whether the engine will record the result of the tool that asks."""
        return False


async def _read_events(ctx: RunContext, events: AsyncIterable[Any]) -> None:
    async for _ in events:
        pass


def _plain(approval: Any) -> Any:
    """A workflow's input is JSON."""
    return asdict(approval) if isinstance(approval, ToolApproved) else approval


def _revived(approval: Any) -> Any:
    approved = isinstance(approval, dict) and approval.get("kind") == "tool-approved"
    return ToolApproved(**approval) if approved else approval
