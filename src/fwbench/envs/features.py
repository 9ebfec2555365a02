"""What the matrix says about one feature, and the features that have one name in every framework."""

from typing import Annotated, Self

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from fwbench.schema import Strict

COMMON: dict[str, str | None] = {
    **dict.fromkeys(["responses", "responses-chained", "anthropic", "gemini"], "model-api"),
    **dict.fromkeys(["async-tools", "decorated", "mcp"], "tools"),
    **dict.fromkeys(["dbos", "temporal", "prefect"], "store"),
    **dict.fromkeys(["stream", "inline-approval"]),
    **dict.fromkeys(["validator", "serial-calls", "shared-tools", "strict-types"]),
    **dict.fromkeys(["observers", "context", "retries"]),
}
"""Each common feature's axis. A configuration has at most one feature of an axis."""


def _version(text: str) -> str:
    try:
        return str(Version(text))
    except InvalidVersion:
        raise ValueError(f"`{text}` is not a version") from None


def _requirement(text: str) -> str:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise ValueError(f"`{text}` is not a requirement") from None
    if requirement.url:
        raise ValueError("a requirement names a package of the index, not a URL")
    return str(requirement)


Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]*$")]
VersionText = Annotated[str, AfterValidator(_version)]
Companions = list[Annotated[str, AfterValidator(_requirement)]]
Reasons = dict[Name, Annotated[str, StringConstraints(min_length=1)]]


class Variant(Strict):
    """More packages, for a range of releases."""

    since: VersionText | None = None
    until: VersionText | None = None
    """The last release of the range. `1.2` takes in every 1.2.x."""
    extras: list[Name] = Field(default_factory=list)
    companions: Companions = Field(default_factory=list)

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if self.since and not self.covers(Version(Version(self.since).base_version)):
            raise ValueError(f"`until` ({self.until}) is before `since` ({self.since})")
        return self

    def covers(self, release: Version | None) -> bool:
        """None stands for code that is newer than any release."""
        if release is None:
            return self.until is None
        if self.since and release < Version(self.since):
            return False
        last = Version(self.until).release if self.until else ()
        return release.release[: len(last)] <= last


class Feature(Variant):
    """`since` and `until` bound the releases that have it."""

    axis: Name | None = None
    """A group of which a configuration has at most one feature, such as `model-api`, `tools` or `store`."""
    variants: list[Variant] = Field(default_factory=list)
    includes: list[Name] = Field(default_factory=list)
    """Features that come with it."""
    conflicts: Reasons = Field(default_factory=dict)
    """Why it cannot be combined with that feature. It is enough that one of the two says so."""
    separate: bool = False
    """It runs in an environment of its own, not in the one that features with more packages share."""
    suites: list[Name] | None = None
    """The suites that an engine runs unless the command names some; by default, all."""
    server: bool = False
    """It needs a server, so `--sweep` leaves it out."""
    restores_default: bool = False
    """It puts back a default of the framework that `reference` changes."""

    @model_validator(mode="after")
    def _suites_are_an_environments(self) -> Self:
        if self.suites is not None and not self.separate:
            raise ValueError("`suites` needs `separate = true`")
        return self

    def packages(self, release: Version | None) -> list[Variant]:
        """What it adds to an environment of a release that has it."""
        return [
            each
            for each in (self, *self.variants)
            if each.covers(release) and (each.extras or each.companions)
        ]
