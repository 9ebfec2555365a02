"""The stored form of a history, format 2: a JSON file for each framework, with one item on each line.

A span is stored by its first release, and each release says which scenarios were measured on it. So a release that
changes nothing adds one line to the file, and a change adds one more.
"""

import datetime
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Final, Literal

from packaging.version import Version
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from fwbench.errors import UserError
from fwbench.files import Busy, locked_folder, read_json, remove_drafts, write_files
from fwbench.releases.model import Entry, History, Line, Origin, Release, Stamp, Trace
from fwbench.resources import data_path
from fwbench.results.schema import Mark, Verdict
from fwbench.schema import validate

__all__ = ["claim", "dumps", "find", "load", "packaged", "path_of", "save", "to_read"]

FORMAT: Final = 2
_MAX_BYTES = 16 << 20


def _normal(text: str) -> str:
    if str(Version(text)) != text:
        raise ValueError(f"write the version as `{Version(text)}`")
    return text


_Version = Annotated[str, AfterValidator(_normal)]
_Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.+-]{0,199}$")]
_Text = Annotated[str, Field(max_length=4000)]


class _Item(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class _Measured(_Item):
    """Which of a configuration's scenarios: all, `only` some, or all `but` some."""

    only: list[_Name] | None = None
    but: list[_Name] = []
    confirmed: list[_Name] = []


class _Release(_Item):
    version: _Version
    date: datetime.date | None = None
    due: bool = False
    tried: datetime.date | None = None
    problem: _Text | None = None
    measured: dict[_Name, _Measured] = {}


class _Span(_Item):
    config: _Name
    scenario: _Name
    since: _Version
    verdict: Verdict
    detail: _Text = ""
    race: bool = False
    rare: bool = False
    unearned: Mark | None = None
    blame: Mark | None = None
    rule: _Name | None = None
    setups: tuple[_Text, ...] = ()
    stamp: tuple[_Name, _Name]


class _Stamp(_Item):
    config: _Name
    scenario: _Name
    stamp: tuple[_Name, _Name]


class _Trace(_Item):
    config: _Name
    before: _Version
    after: _Version
    origins: dict[_Name, Origin]
    packages: dict[_Name, tuple[_Text | None, _Text | None]] = {}
    setups: dict[_Name, tuple[_Text, _Text]] = {}
    mechanism: tuple[_Text, _Text] | None = None
    """Format 1 has this in place of `setups`, and it holds for every scenario."""


class _File(_Item):
    format: Literal[1, 2]
    framework: _Name
    python: Annotated[str, Field(pattern=r"^3\.\d+$")]
    updated: datetime.date
    yanked: list[_Version] = []
    fixed: _Version | None = None
    releases: list[_Release]
    spans: list[_Span]
    traces: list[_Trace]
    stamps: list[_Stamp] = []


def packaged() -> Path:
    return data_path("reports/history")


def to_read(store: Path | None) -> Path:
    """The folder that the user named, or else the packaged one."""
    if store and not store.is_dir():
        raise UserError(f"{store}: not a folder", "give the folder that `fwbench history update` wrote to")
    return store or packaged()


def path_of(store: Path, framework: str) -> Path:
    return store / f"{framework}.json"


def find(store: Path, framework: str) -> Path | None:
    """The store's file, or else the packaged one from which it starts."""
    return next((path for each in (store, packaged()) if (path := path_of(each, framework)).exists()), None)


@contextmanager
def claim(store: Path) -> Iterator[None]:
    """Keeps other commands from writing to the store, and clears away the drafts of one that was killed."""
    with ExitStack() as stack:
        try:
            store.mkdir(parents=True, exist_ok=True)
            if stack.enter_context(locked_folder(store)):
                remove_drafts(store, ["*.json"])
        except Busy:
            raise UserError(
                f"{store}: another fwbench is updating this history", "wait for it to end"
            ) from None
        except OSError as error:
            raise UserError(f"{store}: cannot write: {error.strerror}", "choose another `--store`") from None
        yield


def load(path: Path) -> History:
    file = validate(_File, read_json(path, _MAX_BYTES), path, FORMAT)
    if file.framework != path.stem:
        raise UserError(f"{path}: `framework`: this is the history of `{file.framework}`", "rename the file")
    history = History(file.framework, file.python, file.updated, yanked=file.yanked, fixed=file.fixed)
    history.stamps = {Line(each.config, each.scenario): Stamp(*each.stamp) for each in file.stamps}
    for number, each in enumerate(file.releases):
        if number and Version(each.version) <= Version(file.releases[number - 1].version):
            raise UserError(f"{path}: `releases[{number}]`: {each.version} is out of order, or listed twice")
        history.releases[each.version] = Release(each.version, each.date, each.due, each.tried, each.problem)
    history.entries = _entries(file, path)
    for number, trace in enumerate(file.traces):
        if not {trace.before, trace.after} <= history.releases.keys():
            raise UserError(f"{path}: `traces[{number}]`: it names a release that is not listed")
        setups = dict.fromkeys(trace.origins, trace.mechanism) if trace.mechanism else trace.setups
        history.traces[trace.config, trace.before, trace.after] = Trace(trace.origins, trace.packages, setups)
    return history


def _entries(file: _File, path: Path) -> dict[Line, dict[str, Entry]]:
    starts = {(Line(each.config, each.scenario), each.since): each for each in file.spans}
    if len(starts) < len(file.spans):
        raise UserError(f"{path}: `spans`: two spans of one scenario start at the same release")
    entries: dict[Line, dict[str, Entry]] = {line: {} for line, _ in starts}
    running: dict[Line, dict[bool, Entry]] = {}  # by whether it is confirmed
    for number, release in enumerate(file.releases):
        for config, which in release.measured.items():
            every = [line.scenario for line in entries if line.config == config]
            for name in set(every if which.only is None else which.only) - set(which.but):
                line = Line(config, name)
                if span := starts.pop((line, release.version), None):
                    entry = Entry(
                        span.verdict,
                        Stamp(*span.stamp),
                        span.detail,
                        span.race,
                        span.unearned,
                        rare=span.rare,
                        blame=span.blame,
                        rule=span.rule,
                        setups=span.setups,
                    )
                    running[line] = {False: entry, True: replace(entry, confirmed=True)}
                if line not in running:
                    raise UserError(f"{path}: `releases[{number}]`: no span holds its `{name}`")
                entries[line][release.version] = running[line][name in which.confirmed]
    for line, since in starts:
        raise UserError(f"{path}: `spans`: `{line.scenario}` starts at {since}, where it was not measured")
    return entries


def save(history: History, store: Path) -> None:
    write_files({path_of(store, history.framework): dumps(history)})


def dumps(history: History) -> str:
    head = {
        "format": FORMAT,
        "framework": history.framework,
        "python": history.python,
        "updated": history.updated,
        "yanked": history.yanked,
        "fixed": history.fixed,
    }
    lists: dict[str, list[_Item]] = {
        "releases": [_release(history, each) for each in history.releases.values()],
        "spans": [span for line in sorted(history.entries) for span in _spans(history, line)],
        "traces": list(_traces(history)),
    }
    if history.stamps:
        lists["stamps"] = [_Stamp(**line._asdict(), stamp=it) for line, it in sorted(history.stamps.items())]
    parts = [f"{_json(name)}: {_json(value)}" for name, value in head.items() if value]
    for name, items in lists.items():
        lines = ",\n".join(_json(item.model_dump(exclude_defaults=True)) for item in items)
        parts.append(f'"{name}": [\n{lines}\n]')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _release(history: History, release: Release) -> _Release:
    measured = {}
    for config in history.configs:
        cells = {line.scenario: history.entries[line].get(release.version) for line in history.lines(config)}
        have = [name for name, entry in cells.items() if entry]
        lack = [name for name, entry in cells.items() if not entry]
        confirmed = [name for name, entry in cells.items() if entry and entry.confirmed]
        if len(have) > len(lack):
            measured[config] = _Measured(but=lack, confirmed=confirmed)
        elif have:
            measured[config] = _Measured(only=have, confirmed=confirmed)
    return _Release(**vars(release), measured=measured)


def _spans(history: History, line: Line) -> Iterator[_Span]:
    last = None
    for version in history.releases:
        if (found := history.entries[line].get(version)) and (
            entry := replace(found, confirmed=False)
        ) != last:
            last = entry
            fields = {name: value for name, value in vars(entry).items() if name != "confirmed"}
            yield _Span(config=line.config, scenario=line.scenario, since=version, **fields)


def _traces(history: History) -> Iterator[_Trace]:
    for config, before, after in sorted(history.traces, key=lambda each: (each[0], *map(Version, each[1:]))):
        yield _Trace(config=config, before=before, after=after, **vars(history.traces[config, before, after]))
