"""What differs between releases of Agent Framework."""

from importlib.util import find_spec

import agent_framework
from agent_framework import FunctionInvocationConfiguration, _mcp, _tools

HAS_DURATION_LIMIT = "max_duration_seconds" in FunctionInvocationConfiguration.__annotations__
HAS_SECURITY = find_spec("agent_framework.security") is not None
HAS_APPROVAL_MIDDLEWARE = hasattr(agent_framework, "ToolApprovalMiddleware")
HAS_STAGED_ANSWERS = hasattr(_tools, "_PENDING_MIXED_PAUSE_BATCH_KEY")
HAS_MCP_META = "_meta:" in (_mcp.MCPTool.call_tool.__doc__ or "")
"""Before `_meta` was reserved, it would go to the server as one more argument."""
