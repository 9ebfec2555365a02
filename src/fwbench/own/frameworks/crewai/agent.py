"""A user's own `Agent`, `Crew`, `@CrewBase` class or `Flow`, with the hooks that their code has registered.

- `input` or `context` gives the kickoff's `inputs`. Otherwise `message` fills the placeholders and empty texts.
- It runs with `kickoff()`, and again after a crash. A Flow gets the run's id, so `@persist` restores its state.
- A hook's `input()` goes to the approver. `@human_feedback` is a gate only where the step holds a call of the model.
  `human_input=True` is none, since the tools have run by then.
- Cancellation is not tested, and a second message only with `functions.follow_up`.
"""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from crewai import Agent, Crew, Flow

from fwbench.own.frameworks.crewai import inputs, mcp, tools
from fwbench.own.frameworks.crewai.runs import Runs
from fwbench.own.inside import AgentProblem, OwnAgent, Signs, importing
from fwbench.worker import Mechanism


class Own(OwnAgent, Runs):
    mechanism = (
        "Your agent, crew or Flow, with your hooks. It runs with `kickoff()`, and again so after a crash, "
        "from its newest checkpoint if it has one. "
        "A Flow that waits for feedback goes on with `from_pending` and `resume`."
    )
    agent_kind = "an `Agent`, a `Crew`, a `@CrewBase` class or a `Flow`"
    entry_points = tuple(
        (owner, name)
        for owner in (Agent, Crew, Flow)
        for name in ("kickoff", "kickoff_async", "akickoff")
        if hasattr(owner, name)
    )
    signs = Signs(is_agent=tools.is_agent)

    def __init__(self, *args: Any, **named: Any) -> None:
        super().__init__(*args, **named)
        if "start" not in self._functions:
            self.runnable  # noqa: B018  # what building it imports is then loaded once for all cases

    @staticmethod
    def is_agent(found: object) -> bool:
        return tools.is_agent(found) and not any(found is each for each in (Agent, Crew, Flow))

    @classmethod
    def unreached(cls) -> Mapping[Mechanism, str]:
        """What reads the approver's answer is the user's code, and that is what is tested."""
        return {}

    def watch_tools(self) -> None:
        # Memory and a Flow's default store belong to the case, and must outlive each of its processes.
        os.environ.setdefault("CREWAI_STORAGE_DIR", str(self.state / "crewai"))
        tools.watch(self.users_tools)
        mcp.watch()
        self.watch_feedback()

    @cached_property
    def runnable(self) -> Any:
        """A `@CrewBase` class registers its hooks with each instance, so only one is made."""
        reference = self.settings["agent"]

        def build() -> Any:
            made = self.users_agent() if isinstance(self.users_agent, type) else self.users_agent
            return made if isinstance(made, Agent | Crew | Flow) else made.crew()

        built = importing.confined(f"building `{reference}`", build, self._confinement)
        if not isinstance(built, Agent | Crew | Flow):
            hint = "name a function without arguments that only builds it"
            raise AgentProblem(f"`{reference}` is neither a crew nor a Flow", hint)
        return built

    def start_another(self, run_id: str) -> Sequence[Any]:
        """An instance of a Flow holds the state of one run."""
        if isinstance(self.users_agent, type) and isinstance(self.runnable, Flow):
            del self.runnable
        return super().start_another(run_id)

    def input_schema(self) -> Mapping[str, Any] | None:
        if self.settings["context"] or isinstance(self.runnable, Agent):
            return None
        return (inputs.of_flow if isinstance(self.runnable, Flow) else inputs.of_crew)(self.runnable)

    @property
    def kickoff_inputs(self) -> Any:
        is_named = self.settings["context"] and not isinstance(self.runnable, Agent)
        return self.users_context if is_named else self.users_input

    def missing_key(self, error: BaseException) -> str | None:
        placeholder = re.search(r"Template variable '([\w-]+)'", str(error))
        return placeholder[1] if placeholder else super().missing_key(error)

    def findings(self) -> Sequence[str]:
        found = []
        if any(task.human_input for task in getattr(self.runnable, "tasks", ())):
            found.append("`human_input=True` asks after a task's tools have run, so it is no gate for them.")
        if isinstance(self.runnable, Flow) and "@human_feedback" in inputs.source_of(self.runnable):
            found.append(
                "`@human_feedback` asks about a step's output, so it is no gate for a call that an agent "
                "makes in a later step."
            )
        return found


ADAPTER = Own
