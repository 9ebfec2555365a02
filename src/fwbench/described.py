"""JSON Schemas with the docstring of each field. Pydantic can read those too, but does so on every import."""

import ast
import inspect
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema


class _Described(GenerateJsonSchema):
    def model_schema(self, schema: Any) -> dict[str, Any]:
        made = super().model_schema(schema)
        for model in (each for each in schema["cls"].__mro__ if each.__module__.startswith("fwbench.")):
            [definition] = ast.parse(inspect.getsource(model)).body
            for pair in pairwise(getattr(definition, "body", ())):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        made["properties"].get(name, {}).setdefault("description", inspect.cleandoc(text))
        return made


def json_schema(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema(schema_generator=_Described)
