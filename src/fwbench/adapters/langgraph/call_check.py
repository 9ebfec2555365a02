"""The app's switch, asked again when a tool is called."""

from collections.abc import Mapping, Sequence

from fwbench.adapters.langgraph.reference import Reference
from fwbench.adapters.langgraph.tools import Arguments, Hook
from fwbench.worker import Mechanism, Tool


class CallCheck(Reference):
    mechanism = (
        "As `reference`, and `wrap_tool_call` refuses a tool that is switched off. "
        "Leaving it out of the request only hides it from the model."
    )
    docs = (*Reference.docs, "langchain.agents.middleware.AgentMiddleware.wrap_tool_call")

    @classmethod
    def absent(cls) -> str | None:
        return super().absent() or (None if cls.can_hook else "This release has no `wrap_tool_call`.")

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {**super().app_code(), Mechanism.TOOL_SWITCH: "its `wrap_tool_call` asks the switch again"}

    def hooks(self, specs: Sequence[Tool]) -> list[Hook]:
        def check(spec: Tool, args: Arguments) -> Arguments | str:
            self.rig.in_force("call-check")
            return (
                "This tool is switched off."
                if spec.switchable and not self.rig.is_enabled(spec.name)
                else args
            )

        return [check, *super().hooks(specs)]


ADAPTER = CallCheck
