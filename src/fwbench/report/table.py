"""A report arranged in rows and columns: what every renderer reads."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from packaging.version import Version

from fwbench.report.schema import Environment, Report, Result, ScenarioInfo, Verdict

__all__ = [
    "FAILING",
    "UNMEASURED",
    "Column",
    "Key",
    "Table",
    "describe",
    "is_local",
    "key",
    "label",
    "reproduce",
    "same_scenario",
    "version_order",
    "with_results",
]

UNMEASURED: frozenset[Verdict] = frozenset({"error", "skipped"})
FAILING: frozenset[Verdict] = frozenset({"fail", "flaky", "broken"})
REFERENCE = "reference"


class Key(NamedTuple):
    environment: str
    config: str
    scenario: str


def key(result: Result) -> Key:
    return Key(result.environment, result.config, result.scenario)


def describe(result: Result) -> str:
    return f"`{result.scenario}` on `{result.environment}` (`{result.config}`)"


def with_results(report: Report, results: list[Result]) -> Report:
    """`report` with these results, and only the environments and scenarios that they need."""
    environments, scenarios = {each.environment for each in results}, {each.scenario for each in results}
    return report.model_copy(
        update={
            "environments": [each for each in report.environments if each.id in environments],
            "scenarios": [each for each in report.scenarios if each.name in scenarios],
            "results": results,
        }
    )


def label(result: Result) -> str:
    """The verdict, with the share of a `flaky` that did not pass, and a warning on a `pass` that may be luck."""
    total = sum(result.tally.values())
    if result.verdict == "flaky" and total:
        return f"flaky {total - result.tally.get('pass', 0)}/{total}"
    return "pass (race)" if result.verdict == "pass" and result.known_race else result.verdict


def _is_remedy(result: Result) -> bool:
    return result.verdict == "pass" and not result.known_race


def same_scenario(one: Result, other: Result) -> bool:
    """A result without a digest cannot claim that its scenario changed."""
    return not one.digest or not other.digest or one.digest == other.digest


def version_order(version: str) -> Version:
    """A version that cannot be read, such as that of a failed install, sorts first."""
    try:
        return Version(version)
    except ValueError:
        return Version("0.dev0")


def is_local(environment: Environment) -> bool:
    """Whether the code is the user's own, so that its version does not identify it."""
    return "@" in environment.target or "--adapter" in environment.target


def reproduce(result: Result, environment: Environment, builtin: bool = True) -> str:
    words = ["--config", result.config, "--scenario", result.scenario]
    if not builtin:
        words += ["--scenarios", "DIR"]
    if result.verdict == "flaky":
        words += ["--repeat", str(max(10, sum(result.tally.values())))]
    target = environment.target or shlex.quote(f"{environment.framework}=={environment.version}")
    return f"fwbench run {target} {shlex.join(words)}"


@dataclass(frozen=True, eq=False)
class Column:
    """One configuration in one environment."""

    environment: Environment
    config: str
    cells: dict[str, Result]
    """By scenario."""

    @property
    def title(self) -> str:
        return self.environment.title or self.environment.framework

    @property
    def release(self) -> str:
        version = self.environment.version
        return f"{version} (local)" if is_local(self.environment) else version

    @property
    def heading(self) -> str:
        name = f"{self.title} {self.release}"
        return name if self.config == REFERENCE else f"{name} ({self.config})"

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(result.verdict for result in self.cells.values())

    @property
    def score(self) -> tuple[int, int]:
        """Cells that pass, and cells that could have: all but `n/a` and `skipped`."""
        counts = self.counts
        return counts["pass"], len(self.cells) - counts["n/a"] - counts["skipped"]


class Table:
    """`baseline` only supplies passing configurations that the report did not measure."""

    def __init__(self, report: Report, baseline: Report | None = None) -> None:
        self.report = report
        self.columns = _columns(report)
        self.rows = _rows(report)
        self.frameworks: dict[str, list[Column]] = {}
        for column in self.columns:
            self.frameworks.setdefault(column.environment.framework, []).append(column)
        self._builtin = {row.name: row.builtin for row in self.rows}
        self._siblings = _by_build(self.columns)
        self._baseline_siblings = _by_build(_columns(baseline)) if baseline else {}

    @property
    def headline(self) -> list[Column]:
        """A column per framework: its `reference` environment, or else its newest pin."""

        def rank(column: Column) -> tuple[bool, bool, bool, Version]:
            tags, version = column.environment.tags, column.environment.version
            return column.config == REFERENCE, REFERENCE in tags, bool(tags), version_order(version)

        return [max(columns, key=rank) for columns in self.frameworks.values()]

    def rows_of(self, columns: Iterable[Column]) -> list[ScenarioInfo]:
        names = {name for column in columns for name in column.cells}
        return [row for row in self.rows if row.name in names]

    def passing(self, column: Column, result: Result) -> tuple[list[Column], list[str]]:
        """What passes in the same release: columns of this report, and configurations of the baseline."""
        build = _build(column.environment)
        here, measured = [], set()
        for other in self._siblings[build]:
            cell = other.cells.get(result.scenario)
            if cell and cell.verdict not in UNMEASURED:
                measured.add(other.config)
                if _is_remedy(cell) and same_scenario(cell, result):
                    here.append(other)
        recorded = [
            other.config
            for other in self._baseline_siblings.get(build, ())
            if other.config not in measured and (cell := other.cells.get(result.scenario))
            if _is_remedy(cell) and cell.digest and cell.digest == result.digest
        ]
        return here, recorded

    def remedied(self, column: Column, result: Result) -> bool:
        return result.verdict in FAILING and any(self.passing(column, result))

    def reproduce(self, column: Column, result: Result) -> str:
        return reproduce(result, column.environment, self._builtin[result.scenario])

    def changes(self, framework: str) -> dict[Key, Result]:
        """For each cell whose verdict differs from the last release measured before it, that earlier cell."""
        last: dict[tuple[str, str], Result] = {}
        found = {}
        for column in self.frameworks[framework]:
            for result in column.cells.values():
                if result.verdict in UNMEASURED:
                    continue
                before = last.get((result.config, result.scenario))
                if before and before.verdict != result.verdict and same_scenario(before, result):
                    found[key(result)] = before
                last[result.config, result.scenario] = result
        return found


def _columns(report: Report) -> list[Column]:
    """By framework; within one, `reference` first, and each configuration from old to new."""
    environments = {each.id: each for each in report.environments}
    frameworks = list(dict.fromkeys(each.framework for each in report.environments))
    cells: dict[tuple[str, str], dict[str, Result]] = defaultdict(dict)
    for result in report.results:
        cells[result.environment, result.config][result.scenario] = result
    columns = [Column(environments[name], config, found) for (name, config), found in cells.items()]
    return sorted(
        columns,
        key=lambda each: (
            frameworks.index(each.environment.framework),
            each.config != REFERENCE,
            each.config,
            version_order(each.environment.version),
            is_local(each.environment),
            each.environment.id,
        ),
    )


def _rows(report: Report) -> list[ScenarioInfo]:
    measured = dict.fromkeys(result.scenario for result in report.results)
    rows = {each.name: each for each in report.scenarios if each.name in measured}
    for name in measured:
        if name not in rows:
            rows[name] = ScenarioInfo(name=name, suite="other", property="", attack="")
    suites = list(dict.fromkeys(row.suite for row in rows.values()))
    return sorted(rows.values(), key=lambda row: suites.index(row.suite))


def _build(environment: Environment) -> tuple[str, str]:
    return environment.framework, environment.id if is_local(environment) else environment.version


def _by_build(columns: Iterable[Column]) -> dict[tuple[str, str], list[Column]]:
    found = defaultdict(list)
    for column in columns:
        found[_build(column.environment)].append(column)
    return found
