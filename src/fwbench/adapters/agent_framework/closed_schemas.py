"""Tools that refuse an argument which they do not declare."""

from typing import Any

from pydantic import ConfigDict, create_model

from fwbench.adapters.agent_framework.reference import Reference
from fwbench.worker import Tool


class ClosedSchemas(Reference):
    mechanism = 'The reference, with a Pydantic model that has `extra="forbid"` as each tool\'s `schema`.'
    docs = (*Reference.docs, "pydantic.config.ConfigDict.extra")

    def schema(self, declared: Tool) -> Any:
        fields: dict[str, Any] = {
            name: (kind, declared.defaults.get(name, ...)) for name, kind in self.parameters(declared).items()
        }
        return create_model(f"{declared.name}_input", __config__=ConfigDict(extra="forbid"), **fields)

    def middleware(self) -> list[Any]:
        closed = self.witness(
            "closed-schemas",
            lambda context: (
                self.app.tool(context.function.name)
                and context.function.parameters().get("additionalProperties") is False
            ),
        )
        return [*super().middleware(), closed]


ADAPTER = ClosedSchemas
