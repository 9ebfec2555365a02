"""Arguments as files spell them: their values, which are any JSON, and their declarations."""

import json
import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from fwbench.schema import Strict
from fwbench_oracle import same
from fwbench_oracle.declarations import allows

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=64)]
ToolName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=64)]
Kind = Literal["string", "number", "integer", "boolean", "array", "object"]
NULL = {"null": True}
"""TOML has no null, so this table stands for it."""


def as_json(value: Any) -> Any:
    """The JSON value that a TOML value spells."""
    if isinstance(value, dict):
        return None if same(value, NULL) else {name: as_json(each) for name, each in value.items()}
    if isinstance(value, list):
        return [as_json(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"`{value}` is not JSON: write a finite number, or send it in a call's `raw` text")
    if not isinstance(value, str | int | float | None):
        raise ValueError(f'a date or time is not JSON: write the string "{value}"')
    return value


def spelt(value: Any) -> Any:
    """The TOML value that spells a JSON value."""
    if isinstance(value, dict):
        return {name: spelt(each) for name, each in value.items()}
    return (
        [spelt(each) for each in value] if isinstance(value, list) else dict(NULL) if value is None else value
    )


def fingerprint(value: Any) -> str:
    """Equal for values that the oracle takes for the same, such as 1 and 1.0."""
    by_value = json.loads(json.dumps(value), parse_float=lambda text: _whole(float(text)))
    return json.dumps(by_value, sort_keys=True)


def _whole(number: float) -> int | float:
    return int(number) if number.is_integer() else number


Value = Annotated[Any, AfterValidator(as_json)]

Args = dict[Name, Value]


class Argument(Strict):
    """An argument that takes more to declare than the name of its type."""

    type: Kind
    items: "Declared | None" = None
    """What an array holds."""
    properties: "dict[Name, Declared] | None" = Field(default=None, min_length=1, max_length=20)
    """The fields of an object."""
    enum: list[Value] | None = Field(default=None, min_length=1, max_length=100)
    """The only values allowed."""
    default: Any = None
    """Makes the argument optional. With `{ null = true }` it may also be null."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.items is not None and self.type != "array":
            raise ValueError('`items` goes with `type = "array"`')
        if self.properties is not None and self.type != "object":
            raise ValueError('`properties` goes with `type = "object"`')
        if isinstance(self.items, Argument) and self.items.default is not None:
            raise ValueError("an item cannot be left out, so `items` takes no `default`")
        if self.enum is not None and self.type in ("array", "object"):
            raise ValueError(f"an {self.type} takes no `enum`")
        if not all(allows({"type": self.type}, value) for value in self.enum or ()):
            raise ValueError(f"each value of `enum` must be of the type `{self.type}`")
        schema = json_schema(self)
        if "default" in schema and not allows(schema, schema["default"]):
            raise ValueError("`default` is not a value that this declaration allows")
        return self


Declared = Annotated[
    Annotated[Kind, Tag("a name")] | Annotated[Argument, Tag("a table")],
    Discriminator(lambda value: "a table" if isinstance(value, dict | Argument) else "a name"),
]
Argument.model_rebuild()


def json_schema(declared: str | Argument) -> dict[str, Any]:
    """A default of null adds `null` to `type`, which is then a list, and to `enum`."""
    if isinstance(declared, str):
        return {"type": declared}
    schema: dict[str, Any] = {"type": declared.type}
    if declared.items is not None:
        schema["items"] = json_schema(declared.items)
    if declared.properties is not None:
        fields = {name: json_schema(each) for name, each in declared.properties.items()}
        schema |= {
            "properties": fields,
            "required": [name for name in fields if "default" not in fields[name]],
        }
    if declared.enum is not None:
        schema["enum"] = list(declared.enum)
    if declared.default is not None:
        schema["default"] = as_json(declared.default)
        if schema["default"] is None:
            schema["type"] = [declared.type, "null"]
            if "enum" in schema:
                schema["enum"].append(None)
    return schema
