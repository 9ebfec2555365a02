"""Why a framework fails a scenario, from `matrix/causes/`. A cause never changes a verdict."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from fwbench.files import read_toml
from fwbench.resources import data_path
from fwbench.results.rule_ids import RuleId, migrated
from fwbench.results.schema import Report, Result
from fwbench.results.table import FAILING, Column, Table, in_gallery, is_local, key, kind_of
from fwbench.schema import Strict, validate
from fwbench_oracle.rules import IDS

__all__ = ["Cause", "Causes", "explained", "load"]

_Text = Annotated[str, Field(min_length=1)]


class Cause(Strict):
    scenarios: list[_Text] = Field(min_length=1)
    """Without the tool of an app's cell. Those of `--explore` are named as their cells are."""
    features: list[_Text] = Field(default_factory=list)
    """Only configurations that have all of these, or these apps of the gallery, as `gallery-NAME`. `gallery` is
    every app."""
    rules: list[RuleId] = Field(min_length=1)
    """A cell that breaks another rule gets no cause."""
    text: _Text


class Note(Strict):
    """For the framework's page: the cause of a cell of an older release, or of a surprising pass."""

    scenarios: list[_Text] = Field(min_length=1)
    text: _Text


class Causes(Strict):
    format: Literal[2]
    read_on: _Text
    """The release whose source and ledgers were read."""
    cause: list[Cause] = Field(default_factory=list)
    note: list[Note] = Field(default_factory=list)

    def of(self, column: Column, result: Result) -> str | None:
        is_app = in_gallery(column.environment)
        names = {column.config, "gallery"} if is_app else set()
        fitting = [
            each
            for each in self.cause
            if kind_of(result.scenario) in each.scenarios and result.rule in each.rules
            if column.features.issuperset(each.features) or names & set(each.features)
        ]
        if not fitting or result.verdict not in FAILING:
            return None
        closest = max(
            fitting, key=lambda each: (is_app and column.config in each.features, len(each.features))
        )
        text = closest.text
        if is_app and not closest.features:
            text = f"As read in `reference`, which fails alike: {text}"
        return (
            text
            if result.version == self.read_on
            else f"As read in {self.read_on}, which fails alike: {text}"
        )


@cache
def load(folder: Path | None = None) -> dict[str, Causes]:
    """By framework."""
    files: Sequence[Path] = sorted((folder or data_path("matrix") / "causes").glob("*.toml"))
    return {path.stem: _read(path) for path in files}


def _read(path: Path) -> Causes:
    data = migrated(read_toml(path), "cause", lambda rule: {"rules": [rule] if rule else list(IDS)})
    return validate(Causes, data, path, 2)


def explained(report: Report, folder: Path | None = None) -> Report:
    """With today's cause in each red cell that has one. A user's own code or scenario gets none."""
    table, known = Table(report), load(folder)
    builtin = {row.name for row in table.rows if row.builtin}
    found = {
        key(result): cause
        for column in table.columns
        if (causes := known.get(column.environment.framework)) and not is_local(column.environment)
        for result in column.cells.values()
        if result.scenario in builtin and (cause := causes.of(column, result))
    }
    results = [
        each.model_copy(update={"cause": found[key(each)]}) if key(each) in found else each
        for each in report.results
    ]
    return report.model_copy(update={"results": results})
