"""What differs between releases of Agent Framework."""

from importlib.util import find_spec
from inspect import signature
from pathlib import Path

import agent_framework
from agent_framework import (
    Agent,
    FileCheckpointStorage,
    FunctionInvocationConfiguration,
    FunctionInvocationContext,
    _mcp,
    _tools,
)

HAS_DURATION_LIMIT = "max_duration_seconds" in FunctionInvocationConfiguration.__annotations__
HAS_SECURITY = find_spec("agent_framework.security") is not None
HAS_ORCHESTRATIONS = find_spec("agent_framework_orchestrations") is not None
HAS_APPROVAL_MIDDLEWARE = hasattr(agent_framework, "ToolApprovalMiddleware")
HAS_FATAL_SIGNAL = hasattr(agent_framework, "MiddlewareFailure")
HAS_TOOL_REMOVAL = hasattr(FunctionInvocationContext, "remove_tools")
HAS_STAGED_ANSWERS = hasattr(_tools, "_PENDING_MIXED_PAUSE_BATCH_KEY")
HAS_SUB_AGENT_RULES = "ToolApprovalMiddleware" in (Agent.as_tool.__doc__ or "")
"""Before, a sub-agent had no session for that middleware, and its requests came out of the main agent's run."""
SUB_AGENT_GATE = (
    "A rule in a sub-agent's `ToolApprovalMiddleware` asks the approver about its calls."
    if HAS_SUB_AGENT_RULES
    else "A sub-agent's requests come out of the main agent's run."
)
"""For `mechanism`, so that a comparison of releases shows where the adapter takes up that rule."""
HAS_MCP_META = "_meta:" in (_mcp.MCPTool.call_tool.__doc__ or "")
"""Before `_meta` was reserved, it would go to the server as one more argument."""


def checkpoint_storage(folder: Path) -> FileCheckpointStorage:
    """Some releases refuse to read the hand-off's own request back unless it is listed."""
    if "allowed_checkpoint_types" not in signature(FileCheckpointStorage).parameters:
        return FileCheckpointStorage(folder)
    allowed = ["agent_framework_orchestrations._handoff:HandoffAgentUserRequest", "types:GenericAlias"]
    return FileCheckpointStorage(folder, allowed_checkpoint_types=allowed)
