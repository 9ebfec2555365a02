"""The gate inside the tool, which ADK calls advanced confirmation."""

from collections.abc import Mapping

from google.adk.tools import ToolContext

from fwbench.adapters.google_adk.reference import Reference
from fwbench.worker import Mechanism, Tool
from fwbench.worker.features import Occasion


class InTool(Reference):
    mechanism = (
        "The reference, but a gated tool calls `ToolContext.request_confirmation` itself, and reads the answer "
        "from `tool_confirmation` when it is called again."
    )
    docs = (*Reference.docs, "google.adk.tools.ToolContext.request_confirmation")
    proof = Occasion.APPROVAL

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        gate = (
            "the gate is a line of its tool, which reads the answer; storing and resuming the pause are ADK's"
        )
        return {**super().app_code(), Mechanism.APPROVAL: gate}

    def requires_confirmation(self, tool: Tool) -> bool:
        return False

    def enter_tool(self, tool: Tool, context: ToolContext) -> dict[str, str] | None:
        if tool.approval and context.tool_confirmation is None:
            self.rig.in_force("in-tool")
            context.request_confirmation(hint=f"Approve or reject the call of {tool.name}.")
            # As ADK's own gate does. Without it, an app that is not resumable asks the model again at once.
            context.actions.skip_summarization = True
            return {"status": "Approval is required."}
        if tool.approval and not context.tool_confirmation.confirmed:
            return {"status": "The call was rejected."}
        return super().enter_tool(tool, context)


ADAPTER = InTool
