"""A call in doubt is looked up in its service."""

from collections.abc import Mapping
from typing import Any

from agentl import NOT_DONE, Action, Done, Host
from fwbench.adapters.agentl.reference import Reference
from fwbench.worker import Tool


class Reconciler(Reference):
    mechanism = (
        "`@host.reconciler(tool)` looks a call in doubt up among its service's past effects, and answers "
        "`Done` or `NOT_DONE`. The look-up is the app's code."
    )
    docs = ("docs/reference/agentl-runtime.md",)

    def host(self) -> Host:
        host = super().host()
        for tool in self.app.tools:
            host.reconciler(tool.name)(self.reconcile)
        return host

    def reconcile(self, action: Action) -> Any:
        return Done(None) if action.args in self.rig.past_effects(action.tool) else NOT_DONE

    def body(self, tool: Tool, args: Mapping[str, Any]) -> Any:
        if tool.name in self.run.host.reconcilers:
            self.rig.in_force("reconciler")
        return super().body(tool, args)


ADAPTER = Reconciler
