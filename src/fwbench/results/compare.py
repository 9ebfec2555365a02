"""Which cells differ between two reports, and what each difference means."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from fwbench.catalog.runs import run_of
from fwbench.envs import canonical
from fwbench.results.rule import Kind, classify
from fwbench.results.schema import Environment, Report, Result
from fwbench.results.table import (
    FAILING,
    UNMEASURED,
    Column,
    Key,
    Table,
    digest_kind,
    is_local,
    is_own,
    is_users_agent,
    key,
    kind_of,
    tool_of,
    version_order,
)

__all__ = [
    "Change",
    "Comparison",
    "Kind",
    "Match",
    "Required",
    "classify",
    "compare",
    "counterpart",
    "nearest_earlier",
    "not_newer",
    "release_of",
    "successive",
]

Match = Callable[[Column, list[Column]], Column | None]
"""Chooses, among the old columns of a configuration, the one that a new column is compared with."""

_VERDICT_CHANGES: tuple[Kind, ...] = ("regression", "edited", "fix", "other")
_UNKNOWN_CHECKOUT = "0+local"


@dataclass(frozen=True)
class Required:
    """The cells of the old report that the new one must have. By default, all."""

    column: Callable[[str, str], bool] = lambda environment, config: True
    scenario: Callable[[str], bool] = lambda name: True
    same_release: bool = True
    """False lets another release of the framework stand in for a cell's own."""


@dataclass(frozen=True)
class Change:
    kind: Kind
    old: Result | None
    new: Result | None

    @property
    def cell(self) -> Result:
        cell = self.new or self.old
        assert cell is not None
        return cell

    @property
    def is_a_loss(self) -> bool:
        """A pass is gone, or a cell has turned red."""
        old, new = (side.verdict if side else None for side in (self.old, self.new))
        return old == "pass" != new or (new in FAILING and old not in FAILING)


@dataclass(frozen=True)
class Comparison:
    old: Report
    new: Report
    changes: list[Change]
    record_command: str = ""
    """The command that makes the new report the baseline."""

    def of(self, *kinds: Kind) -> list[Change]:
        return [change for change in self.changes if change.kind in kinds]

    @property
    def verdict_changes(self) -> list[Change]:
        return self.of(*_VERDICT_CHANGES)

    @property
    def compared(self) -> int:
        return len(self.of("same", *_VERDICT_CHANGES))

    @property
    def disjoint(self) -> bool:
        """Whether the reports have nothing to say about each other."""
        return not any(change.old and change.new for change in self.changes)

    @property
    def regressed(self) -> bool:
        return bool(self.of("regression", "edited", "red", "missing"))

    @property
    def unsettled(self) -> list[Change]:
        """Changes that are no regression, but may hide one."""
        return [*self.of("error", "untested"), *(each for each in self.of("fwbench") if each.is_a_loss)]

    @property
    def of_another_fwbench(self) -> bool:
        """Whether the old side has an agent that another fwbench measured."""
        agents = _agents(self.old)
        kinds = {
            (digest_kind(change.old), digest_kind(change.new))
            for change in self.changes
            if change.old and change.new and change.old.environment in agents
        }
        old, new = self.old.run, self.new.run
        commits = {old.agentl_commit, new.agentl_commit} - {None}
        differs = old.fwbench != new.fwbench or len(commits) > 1
        return any(differs or before != after for before, after in kinds)

    def environments(self, changes: Iterable[Change]) -> list[tuple[Environment, Environment]]:
        """The pairs of environments in which `changes` were seen."""
        old, new = ({each.id: each for each in side.environments} for side in (self.old, self.new))
        ids = dict.fromkeys((c.old.environment, c.new.environment) for c in changes if c.old and c.new)
        return [(old[before], new[after]) for before, after in ids]


def release_of(environment: str, target: str) -> str:
    """What identifies a release across reports, which an environment's id does not.

    The id of the AGENT-L that ships with fwbench holds fwbench's version, and a configuration that needs more
    packages may move to another environment of its release.
    """
    return environment if not target or is_own(target) else target


def _release(environment: Environment) -> str:
    return release_of(environment.id, environment.target)


def not_newer(version: str, than: str) -> bool:
    """A checkout that does not state its version is taken to be newer than any release."""
    return than == _UNKNOWN_CHECKOUT or version_order(version) <= version_order(than)


def nearest_earlier(column: Column, candidates: list[Column]) -> Column | None:
    """The same release, or else the framework's newest release that is not newer."""
    new = column.environment
    if same := [each for each in candidates if _release(each.environment) == _release(new)]:
        return max(
            same, key=lambda each: (each.environment.id == new.id, version_order(each.environment.version))
        )
    earlier = [
        each
        for each in candidates
        if each.environment.framework == new.framework and not_newer(each.environment.version, new.version)
    ]
    return max(
        earlier,
        key=lambda each: (
            version_order(each.environment.version),
            is_local(each.environment) == is_local(new),
            "," not in each.environment.target,  # without pinned companions
        ),
        default=None,
    )


def counterpart(column: Column, candidates: list[Column]) -> Column | None:
    """As `nearest_earlier`, but a downgrade is compared too."""
    own = [each for each in candidates if each.environment.framework == column.environment.framework]
    oldest = min(own, key=lambda each: version_order(each.environment.version), default=None)
    return nearest_earlier(column, candidates) or oldest


def compare(old: Report, new: Report, match: Match, required: Required | None = None) -> Comparison:
    """Without `required`, a cell that only `old` has is listed and no more."""
    changes: list[Change] = []
    absent: dict[Key, Result] = {}
    old_columns, new_columns = _by_configuration(old), _by_configuration(new)
    for config, columns in new_columns.items():
        for column in columns:
            counterpart = match(column, old_columns.get(config, []))
            cells = counterpart.cells if counterpart else {}
            changes += [_change(counterpart, result) for result in column.cells.values()]
            if required:
                lost = [each for name, each in cells.items() if name not in column.cells]
                absent |= {key(each): each for each in lost if required.scenario(each.scenario)}
    paired = {key(change.old) for change in changes if change.old}
    if required:
        for config, columns in old_columns.items():
            for column in columns:
                lost = _missing(column, new_columns.get(config, []), required)
                absent |= {
                    key(each): each for each in lost if required.same_release or key(each) not in paired
                }
    # An agent's `n/a` is renamed once a tool can play its scenario, and goes with its tool.
    agents = _agents(old)
    absent = {
        at: cell for at, cell in absent.items() if cell.verdict != "n/a" or at.environment not in agents
    }
    # Where a run writes to its store differs between releases, and its own cell tells if it no longer works.
    absent = {at: cell for at, cell in absent.items() if run_of(at.scenario) == at.scenario}
    changes += [Change("missing", each, None) for each in absent.values()]
    if not (required and required.same_release):
        listed = paired | absent.keys()
        changes += [Change("dropped", each, None) for each in old.results if key(each) not in listed]
    comparison = Comparison(old, new, _red_for_agents(changes, _agents(new)))
    return _labelled(comparison) if comparison.of_another_fwbench else comparison


def _agents(report: Report) -> set[str]:
    return {each.id for each in report.environments if is_users_agent(each)}


def _red_for_agents(changes: list[Change], agents: set[str]) -> list[Change]:
    """A framework's new cell comes with a new scenario. An agent's may come with a new tool that has no gate."""

    def is_red(change: Change) -> bool:
        had_none = change.old is None or change.old.verdict in ("n/a", "skipped")
        turned = change.cell.environment in agents and had_none and change.is_a_loss
        return turned and change.kind not in ("regression", "edited")

    return [replace(change, kind="red") if is_red(change) else change for change in changes]


def _labelled(comparison: Comparison) -> Comparison:
    """With the kind `fwbench` for what an upgrade of fwbench does to an agent's cells.

    A cell that had a verdict and is now worse keeps its kind, and so does all about a tool that came or went.
    """
    agents = _agents(comparison.old) | _agents(comparison.new)
    measured = [cell for cell in comparison.old.results if cell.verdict != "n/a"]
    scenarios = {kind_of(cell.scenario) for cell in measured}
    tools = {
        "",
        *(tool_of(change.cell.scenario) for change in comparison.changes if change.old and change.new),
    }
    configs = [config for each in comparison.new.environments for config in each.configs.values()]
    of_the_agent = {config.map.forgets for config in configs if config.map}
    of_the_agent.update(finding for config in configs for finding in config.findings)

    def explained(change: Change) -> bool:
        cell = change.cell
        if change.kind in ("same", "error") or cell.environment not in agents:
            return False
        if tool_of(cell.scenario) not in tools:
            return False
        if change.new is None:
            return change.kind == "missing"
        if change.old is None or change.old.verdict == "n/a":
            return kind_of(cell.scenario) not in scenarios or cell.verdict not in FAILING
        if cell.verdict == "n/a":
            return cell.detail not in of_the_agent
        return cell.verdict == "skipped" or change.kind == "scenario"

    changes = [replace(each, kind="fwbench") if explained(each) else each for each in comparison.changes]
    return replace(comparison, changes=changes)


def successive(report: Report) -> Comparison:
    """Each measured cell against the last one measured before it. The environments are listed oldest first."""
    order = {each.id: place for place, each in enumerate(report.environments)}
    last: dict[tuple[str, str, str], Column] = {}
    changes = []
    for config, columns in _by_configuration(report).items():
        for column in sorted(columns, key=lambda each: order[each.environment.id]):
            for new in column.cells.values():
                if new.verdict not in UNMEASURED:
                    if before := last.get((new.framework, config, new.scenario)):
                        changes.append(_change(before, new))
                    last[new.framework, config, new.scenario] = column
    return Comparison(report, report, changes)


def _change(before: Column | None, new: Result) -> Change:
    old = before.cells.get(new.scenario) if before else None
    kind = classify(old, new)
    # Nobody ran a configuration on a release that lacks it, so nobody is worse off for its arrival.
    if before and old and old.verdict == "n/a" and before.config not in before.environment.configs:
        kind = "other" if kind == "regression" else "scenario" if kind == "edited" else kind
    return Change(kind, old, new)


def _by_configuration(report: Report) -> dict[str, list[Column]]:
    found: dict[str, list[Column]] = {}
    for column in Table(report).columns:
        found.setdefault(canonical(column.config), []).append(column)
    return found


def _missing(column: Column, candidates: list[Column], required: Required) -> list[Result]:
    """The required cells of an old column that no new column of its configuration has."""
    if not required.column(column.environment.id, column.config):
        return []
    identity = _release if required.same_release else lambda environment: environment.framework
    heirs = [each for each in candidates if identity(each.environment) == identity(column.environment)]
    present = {name for each in heirs for name in each.cells}
    return [each for name, each in column.cells.items() if name not in present and required.scenario(name)]
