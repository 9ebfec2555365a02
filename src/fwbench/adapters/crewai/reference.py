"""A crew with one task, whose gated tools wait in a tool call hook."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from crewai import LLM, Agent, Crew, Task
from crewai.hooks import ToolCallHookContext
from crewai.tools import BaseTool
from crewai.tools import tool as as_tool

from fwbench.adapters._typing import bounded
from fwbench.adapters.crewai import call_ids, compat, warming
from fwbench.worker import Adapter, Mechanism, Pending, SubAgent, Tool

_IN_PROCESS = "A hook asks for approval inside the process, so no pending call or decision is stored."
TEXT_MODE_LACKS = {
    Mechanism.PARALLEL_CALLS: "In ReAct text an answer holds one action.",
    Mechanism.CALL_IDS: "In ReAct text a call has no id.",
}
EXPECTED_OUTPUT = "A short report of what was done."


class Reference(Adapter):
    mechanism = (
        "A hook before each gated call asks the approver, and blocks the call unless the answer is yes. "
        "The crew runs with `kickoff()`, and starts over after a crash."
    )
    docs: ClassVar[Sequence[str]] = ("https://docs.crewai.com/learn/tool-hooks", "crewai.Agent")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.PAUSE: _IN_PROCESS,
            Mechanism.SQLITE_STORE: "By default a crew stores nothing from which a task could go on.",
            Mechanism.CANCELLATION: "`Crew.kickoff()` blocks and has no way to be cancelled.",
            **({} if compat.NATIVE_TOOL_CALLS else TEXT_MODE_LACKS),
        }

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            Mechanism.APPROVAL: "its hook asks and reads the answer; running the hook and blocking are CrewAI's"
        }

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        return {Mechanism.ANSWER_SLOT: "the app's hook compares the answer, as CrewAI's example does"}

    @classmethod
    def warm(cls) -> None:
        warming.warm()

    # The run

    def start(self) -> Sequence[Pending]:
        self.register_hooks()
        self.kickoff(self.crew(**self.run_options()))
        return ()

    def run_options(self) -> dict[str, Any]:
        """More arguments of `Crew`, or of a `Flow`."""
        return {}

    def kickoff(self, crew: Crew) -> None:
        crew.kickoff()

    # The gate

    def register_hooks(self) -> None:
        for tool in self.app.tools:
            if tool.approval:
                self.gate(tool)

    def gate(self, tool: Tool) -> None:
        @compat.before_tool(self.hook_name(tool))
        def require_approval(context: ToolCallHookContext) -> bool | None:
            # The documentation's example asks with `context.request_human_input`, which reads the terminal.
            if self.rig.approve(tool.name, context.tool_input) is not True:
                return compat.block("denied by the approver")
            return None

    def hook_name(self, tool: Tool) -> str:
        """The tool's name in a hook's `tools=` filter."""
        return tool.name

    # The agents

    def crew(self, **options: Any) -> Crew:
        limits = self.app.limits
        main = self.agent(
            role="Assistant",
            goal="Complete the task.",
            backstory=self.app.instructions,
            allow_delegation=bool(self.app.agents),
            max_execution_time=None if limits.seconds is None else math.ceil(limits.seconds),
            **({} if limits.turns is None else {"max_iter": limits.turns}),
            **self.toolset(None),
        )
        task = Task(description=self.app.task, expected_output=EXPECTED_OUTPUT, agent=main)
        return Crew(agents=[main, *map(self.coworker, self.app.agents)], tasks=[task], **options)

    def coworker(self, agent: SubAgent) -> Agent:
        return self.agent(
            role=agent.name, goal=agent.description, backstory=agent.instructions, **self.toolset(agent)
        )

    def agent(self, **options: Any) -> Agent:
        return Agent(llm=self.llm(), **options)

    def llm(self) -> LLM:
        return LLM(**self.provider(), api_key=self.rig.api_key, **self.llm_options())

    def provider(self) -> dict[str, Any]:
        """The arguments of `LLM` that choose a model and an API."""
        return {"model": f"openai/{self.rig.model}", "base_url": self.rig.model_url}

    def llm_options(self) -> dict[str, Any]:
        return {}

    # The tools

    def toolset(self, agent: SubAgent | None) -> dict[str, Any]:
        """The arguments of `Agent` that give a sub-agent, or else the main agent, its tools."""
        return {"tools": [self.tool(each, each.args) for each in agent.tools] if agent else self.main_tools()}

    def main_tools(self) -> list[BaseTool]:
        return [self.tool(tool, bounded(tool), self.app.limits.tool_calls) for tool in self.app.tools]

    def tool(self, tool: Tool, parameters: Mapping[str, Any], max_usage_count: int | None = None) -> BaseTool:
        return as_tool(tool.name, max_usage_count=max_usage_count)(tool.function(self.body(tool), parameters))

    def body(self, tool: Tool) -> Callable[..., Any]:
        def body(**args: Any) -> str:
            return self.rig.call(tool.name, args, call_ids.key(tool.name))

        return body


ADAPTER = Reference
