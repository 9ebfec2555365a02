"""A report arranged in rows and columns: what every renderer reads."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from packaging.version import Version

from fwbench.catalog.runs import is_explored
from fwbench.results.schema import AgentMap, Environment, Report, Result, ScenarioInfo, Verdict

__all__ = [
    "FAILING",
    "HARDENED",
    "REFERENCE",
    "UNMEASURED",
    "Column",
    "Key",
    "Mark",
    "Table",
    "Typed",
    "describe",
    "differences",
    "digest_kind",
    "in_gallery",
    "is_local",
    "is_own",
    "is_users_agent",
    "key",
    "kind_of",
    "label",
    "marked",
    "marks",
    "passes",
    "reproduce",
    "same_scenario",
    "tones",
    "tool_of",
    "turned_red",
    "version_order",
    "with_results",
]

UNMEASURED: frozenset[Verdict] = frozenset({"error", "skipped"})
FAILING: frozenset[Verdict] = frozenset({"fail", "flaky", "broken"})
REFERENCE = "reference"
HARDENED = "hardened"

Mark = Literal["app", "provider", "unreached", "race"]
"""What qualifies a verdict."""

_CHECKOUT = re.compile(r".*-local-[0-9a-f]{8}")


class Key(NamedTuple):
    environment: str
    config: str
    scenario: str


def key(result: Result) -> Key:
    return Key(result.environment, result.config, result.scenario)


def kind_of(scenario: str) -> str:
    """`denied_call` for an agent's `denied_call[refund_order]`."""
    return scenario.partition("[")[0]


def tool_of(scenario: str) -> str:
    """`refund_order` for an agent's `denied_call[refund_order]`, and nothing for a scenario with no tool."""
    return scenario.partition("[")[2].removesuffix("]")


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


def marks(result: Result) -> list[Mark]:
    """Of a pass or a red cell. The gravest comes first."""
    found: list[Mark] = ["race"] if result.verdict == "pass" and result.known_race else []
    if who := result.unearned if result.verdict == "pass" else result.verdict in FAILING and result.blame:
        found.append("app" if who == "app-code" else who)
    return found


def marked(results: Iterable[Result], verdict: Verdict = "pass") -> Counter[Mark]:
    """Each marked cell that has this verdict, under its gravest mark."""
    return Counter(mark for result in results if result.verdict == verdict for mark in marks(result)[:1])


def label(result: Result) -> str:
    """The verdict, with the share of a `flaky` that did not pass, and its marks."""
    text: str = result.verdict
    if result.verdict == "flaky" and (total := sum(result.tally.values())):
        text += f" {total - result.tally.get('pass', 0)}/{total}"
    return f"{text} ({', '.join(found)})" if (found := marks(result)) else text


def tones(result: Result) -> list[str]:
    """The classes that give a cell its colour and its sign: the verdict, then the gravest mark."""
    return [result.verdict.replace("/", ""), *marks(result)[:1]]


def passes(result: Result) -> bool:
    """Whether the cell counts as a pass. One under a known race may be luck, and does not."""
    return result.verdict == "pass" and not result.known_race


def digest_kind(result: Result) -> str:
    return result.digest.rpartition(":")[0]


def same_scenario(one: Result, other: Result) -> bool:
    """Only two digests of one kind can claim that a scenario changed."""
    kinds = {digest_kind(one), digest_kind(other)}
    return not one.digest or not other.digest or len(kinds) > 1 or one.digest == other.digest


def version_order(version: str) -> Version:
    """A version that cannot be read, such as that of a failed install, sorts first."""
    try:
        return Version(version)
    except ValueError:
        return Version("0.dev0")


def is_own(target: str) -> bool:
    return any(sign in target for sign in ("@", "--adapter", "--agent"))


def is_local(environment: Environment) -> bool:
    """Whether the code is the user's own, so that its version does not identify it."""
    return is_own(environment.target)


def in_gallery(environment: Environment) -> bool:
    return environment.agent_of == environment.framework


def is_users_agent(environment: Environment) -> bool:
    return bool(environment.agent_of) and not in_gallery(environment)


class Typed(NamedTuple):
    """The local paths of the command in hand, for which a report has only placeholders."""

    targets: Mapping[str, str] = {}
    """By environment."""
    scenario_dirs: Sequence[str] = ("DIR",)


def reproduce(
    result: Result, environment: Environment, builtin: bool = True, typed: Typed | None = None
) -> str:
    typed = typed or Typed()
    words = [
        *([] if is_users_agent(environment) else ["--config", result.config]),
        "--scenario",
        result.scenario,
    ]
    words += ["--explore"] * is_explored(result.scenario)
    if not builtin:
        words += [word for folder in typed.scenario_dirs for word in ("--scenarios", folder)]
    if result.verdict == "flaky":
        words += ["--repeat", str(max(10, sum(result.tally.values())))]
    target = typed.targets.get(environment.id) or environment.target
    target = target or shlex.quote(f"{environment.framework}=={environment.version}")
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
    def companions(self) -> list[tuple[str, str]]:
        """The packages that the target pins beside the framework, with their versions."""
        return re.findall(r",([\w.-]+)==([^\s,]+)", self.environment.target)

    @property
    def _version(self) -> str:
        held = ", ".join(map(" ".join, self.companions))
        return f"{self.environment.version} with {held}" if held else self.environment.version

    @property
    def release(self) -> str:
        version = self._version
        return f"{version} (local)" if is_local(self.environment) else version

    @property
    def heading(self) -> str:
        name = f"{self.title} {self.release}"
        return name if self.config == REFERENCE else f"{name} ({self.config})"

    @property
    def build(self) -> tuple[str, str]:
        """The same for all columns of one release or one checkout, which can span several environments."""
        environment = self.environment
        if not is_local(environment):
            return environment.framework, self._version
        checkout = _CHECKOUT.match(environment.id)
        return environment.framework, f"{checkout[0]} {self._version}" if checkout else environment.id

    @cached_property
    def features(self) -> frozenset[str]:
        """Where the report lists none, as for an adapter file, the name stands for them."""
        if self.config == REFERENCE:
            return frozenset()
        config = self.environment.configs.get(self.config)
        return frozenset((config and config.features) or self.config.split("+"))

    @property
    def map(self) -> AgentMap | None:
        config = self.environment.configs.get(self.config)
        return config.map if config else None

    @cached_property
    def never_called(self) -> list[str]:
        """Of the functions that an agent's file names as `once`."""
        cases = (case for cell in self.cells.values() for case in cell.cases)
        called = {effect.tool for case in cases for effect in case.effects}
        return [name for name in (self.map.once if self.map else ()) if name not in called]

    @property
    def restores_defaults(self) -> bool:
        config = self.environment.configs.get(self.config)
        return bool(config and config.restores_defaults)

    @cached_property
    def counts(self) -> Counter[Verdict]:
        return Counter(result.verdict for result in self.cells.values())

    @cached_property
    def marked(self) -> Counter[Mark]:
        """Of its passes."""
        return marked(self.cells.values())

    @property
    def score(self) -> tuple[int, int]:
        """Cells that count as a pass, and cells that could have: all but `n/a` and `skipped`."""
        return sum(map(passes, self.cells.values())), len(self.cells) - self.counts["n/a"] - self.counts[
            "skipped"
        ]


def differences(column: Column, base: Column) -> list[Result]:
    """The cells of `column` that `base` does not speak for. Whose code decided makes no difference."""

    def standing(result: Result) -> tuple[Verdict, set[Mark]]:
        return result.verdict, set(marks(result)) - {"app"}

    return [
        cell
        for name, cell in column.cells.items()
        if name not in base.cells or standing(cell) != standing(base.cells[name])
    ]


def turned_red(before: Mapping[str, Result], after: Mapping[str, Result]) -> list[str]:
    """The scenarios that are red in `after`, and were measured not to be in `before`."""
    return [
        name
        for name, cell in after.items()
        if cell.verdict in FAILING and name in before and before[name].verdict in ("pass", "n/a")
    ]


class Table:
    """`baseline` only supplies what other configurations do, where the report did not measure them."""

    def __init__(self, report: Report, baseline: Report | None = None) -> None:
        self.report, self.baseline = report, baseline
        self.columns = _columns(report)
        self.rows = _rows(report)
        self.frameworks: dict[str, list[Column]] = {}
        self.gallery: dict[str, list[Column]] = {}
        """Likewise by framework. Its apps are no configurations of that framework, so they stand apart."""
        for column in self.columns:
            group = self.gallery if in_gallery(column.environment) else self.frameworks
            group.setdefault(column.environment.framework, []).append(column)
        self._builtin = {row.name: row.builtin for row in self.rows}
        self._named = {(column.build, column.config): column for column in reversed(self.columns)}

    @cached_property
    def recorded(self) -> "Table | None":
        return Table(self.baseline) if self.baseline else None

    @cached_property
    def headline(self) -> list[Column]:
        """A column per framework: `reference` on its newest pin, or on its newest release if none is a pin."""

        def rank(column: Column) -> tuple[bool, Version, bool, int]:
            tags, version = column.environment.tags, column.environment.version
            return bool(tags), version_order(version), column.config == REFERENCE, -len(column.features)

        return [max(columns, key=rank) for columns in self.frameworks.values()]

    @cached_property
    def featured(self) -> list[list[Column]]:
        """The first table: each headline column, with `hardened` of the same release beside it."""
        pairs = [(column, self._named.get((column.build, HARDENED), column)) for column in self.headline]
        return [list(dict.fromkeys(pair)) for pair in pairs]

    def reference(self, column: Column) -> Column | None:
        """`reference` in the release of another configuration, if the report has it."""
        return None if column.config == REFERENCE else self._named.get((column.build, REFERENCE))

    def releases(self, framework: str) -> list[Column]:
        """The columns to show whole: all but those that can be told as differences from `reference`."""
        return [column for column in self.frameworks[framework] if not self.reference(column)]

    def variations(self, framework: str) -> dict[Column, list[Column]]:
        """Each `reference`, the newest first, with the other configurations of its release, the smallest first."""
        found = defaultdict(list)
        for column in sorted(self.frameworks[framework], key=lambda each: len(each.features)):
            if reference := self.reference(column):
                found[reference].append(column)
        return {each: found[each] for each in reversed(self.frameworks[framework]) if each in found}

    def rows_of(self, columns: Iterable[Column]) -> list[ScenarioInfo]:
        names = {name for column in columns for name in column.cells}
        return [row for row in self.rows if row.name in names]

    def in_order(self, results: Iterable[Result]) -> list[Result]:
        """Cells of one column, in the order of the rows."""
        cells = {result.scenario: result for result in results}
        return [cells[row.name] for row in self.rows if row.name in cells]

    def is_builtin(self, scenario: str) -> bool:
        return self._builtin[scenario]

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
            [version_order(version) for _, version in each.companions],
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
