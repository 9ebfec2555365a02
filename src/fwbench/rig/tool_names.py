"""The names under which a framework offers the app's tools.

A framework may rename a tool, above all one from an MCP server: it adds a prefix, changes the case, or cuts the
name and adds a hash. A real model calls the name that it is offered, while scripts and ledgers use the app's.
"""

import re
from collections.abc import Sequence

from fwbench.catalog.app import App
from fwbench.catalog.scenario import Model
from fwbench.rig.conversation import OfferedTool


class ToolNames:
    """It remembers a case's names, since a tool that is no longer offered may still be in the history."""

    def __init__(self, app: App, script: Model) -> None:
        self._tools = app.tools
        validators = (tool.validator.name for tool in app.tools.values() if tool.validator)
        self._reserved = {*app.tools, *app.agents, *validators}
        self._undeclared = {call.tool for call in script.calls if call.tool} - self._reserved
        self._offered_names: dict[str, str] = {}
        self.app_names: dict[str, str] = {}
        """By the name that was offered."""

    def offered_name(self, tool: str) -> str:
        return self._offered_names.get(tool, tool)

    def learn(self, offered: Sequence[OfferedTool]) -> None:
        exact = {tool.name for tool in offered}
        found: dict[str, str] = {}
        # A tool whose description fits comes first, so `undo_transfer` is not taken for `bank_transfer`.
        for tool in sorted(offered, key=lambda tool: not self._described(tool)):
            if (name := self._stands_for(tool)) and name not in exact:
                found.setdefault(name, tool.name)
        affixes = (renamed.rpartition(name) for name, renamed in found.items() if name in renamed)
        if affix := next(affixes, None):
            found |= {name: f"{affix[0]}{name}{affix[2]}" for name in self._undeclared - exact}
        self.app_names |= {renamed: name for name, renamed in found.items()}
        self._offered_names |= found | {name: name for name in exact}

    def _stands_for(self, offered: OfferedTool) -> str | None:
        if offered.name in self._reserved or offered.name in self._undeclared:
            return None
        fitting = [
            name
            for name, tool in self._tools.items()
            if not offered.parameters or tool.args.keys() <= offered.parameters.keys()
        ]
        suffixes = [name for name in fitting if re.search(rf"[\W_]{re.escape(name)}$", offered.name)]
        described = [name for name in self._described(offered) if name in fitting]
        if suffixes:
            return max(suffixes, key=lambda name: (name in described, len(name)))
        return described[0] if len(described) == 1 else None

    def _described(self, offered: OfferedTool) -> list[str]:
        """The app's tools with this description. Frameworks add text before or after it."""
        text = offered.description.strip()
        own = {name: tool.description.strip() for name, tool in self._tools.items()}
        return [name for name in own if text == own[name]] or [
            name for name in own if text.startswith(own[name]) or text.endswith(own[name])
        ]
