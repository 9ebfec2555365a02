"""`matrix/known-bugs.toml`: public reports, and the cell that shows each."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from fwbench.errors import UserError
from fwbench.files import read_toml
from fwbench.resources import data_path
from fwbench.results.rule_ids import RuleId, migrated
from fwbench.results.schema import Result
from fwbench.results.table import FAILING, label
from fwbench.schema import Strict, validate

__all__ = ["Bug", "KnownBugs", "Missed", "load"]

_Text = Annotated[str, Field(min_length=1)]
_Link = Annotated[str, Field(pattern=r"^https://\S+$")]
_Release = Annotated[str, Field(pattern=r"^[\w-]+==[^\s,]+(,[\w.-]+==[^\s,]+)*$")]


class Bug(Strict):
    report: _Link
    summary: _Text
    bad: _Release
    good: _Release | None = None
    """The release that fixed it. One that is still there has none."""
    config: _Text = "reference"
    """It may be an app of the gallery, and `scenario` may be a cell of `--explore`."""
    scenario: _Text
    rule: RuleId | None
    """What the bad cell breaks, which ties it to the reported reason. An entry of format 1 may not tell."""
    sample: bool = False
    """It is cheap enough to measure in CI."""

    @property
    def framework(self) -> str:
        return self.bad.partition("==")[0]

    def unseen(self, bad: Result, good: Result | None) -> str | None:
        """Why these cells do not place the bug."""
        if bad.verdict not in FAILING:
            return f"{self.bad} gives `{label(bad)}`: {bad.detail}"
        if self.rule and self.rule != bad.rule:
            return f"{self.bad} breaks the rule `{bad.rule}`, not `{self.rule}`: {bad.detail}"
        if good and good.verdict != "pass":
            return f"{self.good} gives `{label(good)}`: {good.detail}"
        return None


class Missed(Strict):
    """A report that was examined, and that no cell shows."""

    report: _Link
    framework: _Text
    summary: _Text
    missing: _Text
    """What the bench would need in order to see it."""
    ran: bool = False
    """False when it was judged by reading."""


class KnownBugs(Strict):
    format: Literal[2]
    bug: list[Bug] = Field(default_factory=list)
    missed: list[Missed] = Field(default_factory=list)


def load(path: Path | None = None) -> KnownBugs:
    path = path or data_path("matrix") / "known-bugs.toml"
    known = validate(KnownBugs, migrated(read_toml(path), "bug", lambda rule: {"rule": rule}), path, 2)
    links = [each.report for each in known.bug] + [each.report for each in known.missed]
    if twice := next((link for link in links if links.count(link) > 1), None):
        raise UserError(f"{path}: {twice} is listed twice", "a report counts once: keep one entry")
    return known
