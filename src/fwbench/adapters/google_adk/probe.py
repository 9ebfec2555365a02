"""How a feature shows that it is in force. It is no part of the app."""

from collections.abc import Callable
from typing import Any

from google.adk.plugins import BasePlugin

from fwbench.worker import Rig

Test = Callable[[Any], object]


class Probe(BasePlugin):
    """Reads a setting back from what ADK hands to a plugin: the invocation, an agent, or a tool's context."""

    def __init__(
        self,
        rig: Rig,
        feature: str,
        *,
        invocation: Test | None = None,
        agent: Test | None = None,
        tool_context: Test | None = None,
    ) -> None:
        super().__init__(f"probe of {feature}")
        self._rig, self._feature = rig, feature
        self._invocation, self._agent, self._tool_context = invocation, agent, tool_context

    async def before_run_callback(self, *, invocation_context: Any) -> None:
        self._check(self._invocation, invocation_context)

    async def before_agent_callback(self, *, agent: Any, **_: Any) -> None:
        self._check(self._agent, agent)

    async def before_tool_callback(self, *, tool_context: Any, **_: Any) -> None:
        self._check(self._tool_context, tool_context)

    def _check(self, test: Test | None, seen: Any) -> None:
        if test and test(seen):
            self._rig.in_force(self._feature)
