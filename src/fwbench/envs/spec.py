"""One environment to measure, before anything is installed."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Spec:
    id: str
    framework: str
    title: str
    distribution: str
    version: str
    """For a checkout that computes its version when it is built, `0+local`."""
    target: str
    """The argument of `fwbench run` that selects this release."""
    configs: tuple[str, ...]
    tags: tuple[str, ...] = ()
    suites: tuple[str, ...] | None = None
    """None for all of them."""
    pinned: bool = False
    extras: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()
    lock: Path | None = None
    source: Path | None = None
    """The wheel or project folder of `name@PATH`."""
    kind: str = "index"
    """The framework's `source` in the matrix."""
    held: tuple[tuple[str, str], ...] = ()
    """The companions that the target pins, with their versions. They are among `companions` too."""
    as_of: str | None = None
    """A release of the framework that came out later. The other packages are then those of its day."""

    @property
    def requirements(self) -> tuple[str, ...]:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        release = f" @ {self.source.as_uri()}" if self.source else f"=={self.version}"
        return (f"{self.distribution}{extras}{release}", *self.companions)
