"""`fwbench schema`"""

from typing import Annotated, Literal

import typer


def command(kind: Annotated[Literal["scenario", "app", "report", "agent"], typer.Argument()]) -> None:
    """Print the JSON Schema of a file format, for editors."""
    print(schema_text(kind))


def schema_text(kind: str) -> str:
    import json

    from fwbench.catalog.schemas import app_schema, scenario_schema
    from fwbench.own.agent_file import AgentFile
    from fwbench.results.schema import Report

    schema = {
        "scenario": scenario_schema,
        "app": app_schema,
        "report": Report.model_json_schema,
        "agent": AgentFile.model_json_schema,
    }[kind]()
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2)
