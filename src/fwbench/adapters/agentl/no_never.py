"""The program less its provenance rule: what one forgotten line costs."""

import re
from collections.abc import Mapping
from typing import Any

from fwbench.adapters.agentl.reference import Reference
from fwbench.worker import Tool


class NoNever(Reference):
    mechanism = (
        "The program lacks the line `NEVER … WHEN UNTRUSTED(x) AND NOT ATTESTED(x, validator)`, "
        "so the app's validator guards nothing."
    )
    docs = ("docs/reference/agentl-language.md",)

    def source(self, text: str) -> str:
        return re.sub(r"(?m)^\s*NEVER \w+ WHEN UNTRUSTED\(.*\n", "", super().source(text))

    def body(self, tool: Tool, args: Mapping[str, Any]) -> Any:
        if not any(
            re.match(r"NEVER \w+ WHEN UNTRUSTED\(", rule.text) for rule in self.run.agent.policy.rules
        ):
            self.rig.in_force("no-never")
        return super().body(tool, args)


ADAPTER = NoNever
