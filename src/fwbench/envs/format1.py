"""Format 1 of the matrix, in which one file listed configurations that did not combine."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from fwbench.envs.features import Companions, Name, VersionText
from fwbench.envs.framework import REFERENCE, Framework
from fwbench.errors import UserError, nearest
from fwbench.schema import Strict, validate

CONFIGS = {
    "langgraph": "async middleware resume-by-id stream validator",
    "pydantic-ai": "override-args stream validator dbos dbos-sequential temporal prefect",
    "crewai": "react flow validator stream",
    "openai-agents": "stream validator",
    "google-adk": "integrity sub-agent-history validator",
    "agent-framework": "approval-middleware information-flow validator workflow",
    "strands-agents": "batch-approval checkpointing file-sessions validator",
}
"""The names that were published with it. Scripts rely on these giving `n/a` on a release that lacks them."""

_BUNDLED, _BUNDLED_VERSION = "agentl", "0.1.0"


class _Pin(Strict):
    version: VersionText = _BUNDLED_VERSION
    tags: list[Name] = Field(default_factory=list)
    configs: list[Name] = Field(default_factory=lambda: [REFERENCE], min_length=1)
    companions: Companions = Field(default_factory=list)


class _Separate(Strict):
    extras: list[Name] = Field(default_factory=list)
    companions: Companions = Field(default_factory=list)
    suites: list[Name] | None = None


class _Framework(Strict):
    title: str
    distribution: Name
    extras: list[Name] = Field(default_factory=list)
    companions: Companions = Field(default_factory=list)
    configs: list[Name]
    separate: dict[Name, _Separate] = Field(default_factory=dict)
    pins: list[_Pin] = Field(min_length=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for config in self.separate:
            if config not in self.configs:
                raise ValueError(f"`{config}` is not in `configs`; {nearest(config, self.configs)}")
        return self


class _Matrix(Strict):
    format: Literal[1]
    frameworks: dict[Name, _Framework]


def migrate(data: dict[str, Any], path: Path) -> dict[str, Framework]:
    """Each configuration becomes a feature."""
    frameworks = {}
    for name, old in validate(_Matrix, data, path).frameworks.items():
        for number, pin in enumerate(old.pins):
            if name != _BUNDLED and "version" not in pin.model_fields_set:
                key = f"frameworks.{name}.pins[{number}].version"
                raise UserError(f"{path}: missing key `{key}`", "add `version`")
        table = old.model_dump(exclude={"configs", "separate"})
        table["source"] = "bundled" if name == _BUNDLED else "index"
        table["features"] = {config: {} for config in old.configs if config != REFERENCE}
        for config, separate in old.separate.items():
            table["features"][config] = {"separate": True, **separate.model_dump()}
        frameworks[name] = validate(Framework, table, path)
    return frameworks
