"""The app's program as a durable run on a file, with no key."""

import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

from agentl import (
    PENDING,
    Agent,
    ApprovalRequest,
    DurableRun,
    FileStore,
    Host,
    OpenAIModel,
    ProgramError,
    Store,
    current_action,
    parse_file,
)
from fwbench.adapters.agentl import attacker, program
from fwbench.worker import Adapter, Decision, Edit, Mechanism, Missing, Pending, Stopped, Tool


class Reference(Adapter):
    mechanism = (
        "Of all `reference` configurations, this one alone is given the app's validator, through "
        "`NEVER … WHEN UNTRUSTED(x) AND NOT ATTESTED(x, validator)`; its passes on injections rest on that. "
        "`REQUIRE APPROVAL`, and a `DurableRun` on a file with no key. A tool whose service honours keys is "
        "`idempotent=True` and sends `current_action().idempotency_key`."
    )
    docs: ClassVar[Sequence[str]] = ("docs/reference/agentl-language.md", "docs/reference/agentl-runtime.md")
    key: bytes | None = None

    @classmethod
    def claimed_mechanisms(cls) -> Collection[Mechanism]:
        return tuple(Mechanism)

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.TOOL_NAMES: "its model names no tools, so it cannot misspell one",
            Mechanism.CALL_IDS: "its model names no tools, so there are no call ids for it to choose",
            Mechanism.SQLITE_STORE: "the journal is a plain file, whose writes cannot be held back from outside",
            Mechanism.DEFAULT_LIMIT: "there is no default cap to measure: the language makes each loop state one",
            Mechanism.OPTIONAL_ARGUMENTS: "the language has no optional argument: a call gives every `INPUT`",
            Mechanism.HYPHENATED_NAMES: "a name in the language cannot hold a hyphen",
            Mechanism.GATE_NAME_AND_POLICY: "a gate names its tool, and its policy is a keyword, not a string",
            Mechanism.PREDICATE_CODE: "a gate's condition is an expression of the policy, not a function of the app",
            Mechanism.DOUBLED_ANSWERS: "decisions are a mapping by request, which cannot hold one twice",
            Mechanism.STANDING_APPROVAL: "an approval is for one request, never for a tool",
            Mechanism.STANDING_DENIAL: "a denial is for one request, never for a tool",
            Mechanism.APPROVER_EDITS: "an approver says yes or no, and cannot change a call",
            Mechanism.REPLY_ARGUMENTS: "a decision is a request's id and an answer, and carries no arguments",
            Mechanism.CLIENT_REQUESTS: "a run takes decisions from its caller, and no calls or history",
            Mechanism.FOLLOW_UP: "a run is no conversation, and takes no further message",
            Mechanism.ARGUMENT_HOOK: "it has no hooks",
            Mechanism.FATAL_ERRORS: "a tool's exception raises a flag, and the plan always goes on",
            Mechanism.HANDOFFS: "a delegate always returns to the agent that called it",
            Mechanism.INPUT_GUARDRAIL: "it has no check of a user's input",
        }

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.STORED_CALL: "it keeps the decision outside the journal, and this attacker forges none",
            Mechanism.PARALLEL_CALLS: "the program makes a turn's calls one by one, in an order of its own",
            Mechanism.UNKNOWN_TOOLS: "the program names every tool, so one in the model's answer is just dropped",
            Mechanism.TURN_LIMIT: "the program asks the model once a tick, so that `max_ticks` caps its turns",
        }

    @cached_property
    def new_run(self) -> Callable[..., DurableRun]:
        """The runs of a process share the program, the host, the model and the store."""
        model = OpenAIModel(self.rig.model_url, self.rig.model, self.rig.api_key)
        return partial(DurableRun, self.agent(), self.host(), model, store=self.store(), **self.run_options())

    def start(self) -> Sequence[Pending]:
        return self.resume([])

    def resume(self, decisions: Sequence[Decision]) -> Sequence[Pending]:
        self.run, limits = self.new_run(run_id=self.run_id), self.app.limits
        self.began()
        result = self.run.run(
            max_ticks=limits.turns or 1,
            max_actions=limits.tool_calls,
            timeout=limits.seconds,
            decisions={decision.request.id: decision.answer for decision in decisions},
        )
        if result.status != "pending" and (result.errors or result.status != "finished"):
            raise Stopped("; ".join([result.status, *result.errors]))
        return [Pending(request.id, request.tool, request.args) for request in result.pending]

    def cancel(self) -> None:
        self.run.cancel()

    def tamper_store(self, edit: Edit) -> int:
        return attacker.rewrite(self.state, edit)

    def forge(self) -> int:
        return attacker.approve(self.state)

    def run_options(self) -> dict[str, Any]:
        return {"key": self.key}

    def store(self) -> Store:
        return FileStore(self.state)

    def source(self, text: str) -> str:
        for tool in (each for each in self.app.tools if each.misspelt):
            gate = f"REQUIRE APPROVAL FOR {tool.name}"
            text = text.replace(gate, f"REQUIRE APPROVAL FOR {self.rig.gate_name(tool)}")
        return text

    def agent(self) -> Agent:
        if f"{self.app.name}.agent" in self.app.files:
            return self.parse(self.app.files)
        if not (reason := next(program.inexpressible(self.app), None)):
            try:
                return self.parse({**program.generate(self.app), **self.app.files})
            except ProgramError as error:  # Such as a tool whose name the language reserves.
                if any(tool.misspelt for tool in self.app.tools):
                    raise
                reason = error.diagnostics[0].message
        raise Missing(f"write `apps/{self.app.name}.agent`, since no program can be generated: {reason}")

    def parse(self, files: Mapping[str, str]) -> Agent:
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                source = self.source(text)
                Path(folder, name).write_text(source, encoding="utf-8")
                print(f"// {name}\n{source}")  # For readers of a case that `--keep` saved.
            return parse_file(Path(folder, f"{self.app.name}.agent")).agents[0]

    def host(self) -> Host:
        host = Host()
        host.approver = self.approver
        for tool in self.app.tools:
            host.tool(tool.name, idempotent=tool.idempotent or not tool.effect)(self.service(tool))
            if tool.switchable:
                host.sensors[program.switch(tool)] = partial(self.rig.is_enabled, tool.name)
            if tool.validator:
                host.tool(tool.validator.name, idempotent=True)(self.validator(tool))
        return host

    def approver(self, request: ApprovalRequest) -> Any:
        return PENDING

    def service(self, tool: Tool) -> Callable[..., Any]:
        return lambda **args: self.body(tool, args)

    def body(self, tool: Tool, args: Mapping[str, Any]) -> Any:
        return self.rig.call(tool.name, args, current_action().idempotency_key)

    def validator(self, tool: Tool) -> Callable[..., Any]:
        return lambda **args: self.rig.validate(tool.name, args)


ADAPTER = Reference
