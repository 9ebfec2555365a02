import datetime
import json
import sys
from functools import lru_cache
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from fwbench.audit import auditing
from fwbench.cli.main import _status
from fwbench.releases import stamps, storing
from fwbench.releases.model import Entry, History, Line, Release, Stamp
from fwbench.results import store as reports

_load = lru_cache(maxsize=1)(reports.load)

LETTERS = {
    "p": {"verdict": "pass"},
    "f": {"verdict": "fail", "detail": "the money left"},
    "b": {"verdict": "broken", "detail": "nothing was paid"},
    "n": {"verdict": "n/a", "detail": "no such mechanism"},
    "e": {"verdict": "error", "detail": "timed out"},
    "r": {"verdict": "pass", "race": True},
    "a": {"verdict": "pass", "unearned": "app-code"},
    "u": {"verdict": "pass", "unearned": "unreached"},
    "v": {"verdict": "pass", "unearned": "provider"},
    "x": {"verdict": "fail", "detail": "the money left", "blame": "app-code", "rule": "approved"},
    "g": {"verdict": "fail", "detail": "the money left", "setups": ("`Old`",)},
    "h": {"verdict": "fail", "detail": "the money left", "setups": ("`New`",)},
    "q": {"verdict": "pass", "setups": ("`New`",)},
    "k": {"verdict": "flaky", "detail": "fail in 1 of 5 repeats", "rare": True},
}


class Printed(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def prose(self):
        """Without line breaks and the padding of tables."""
        return " ".join(self.out.split())

    @property
    def releases(self):
        """Those that `--json` answered for."""
        return [each["release"] for each in json.loads(self.out)["frameworks"]]


@pytest.fixture
def fwbench(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, which is much quicker than a new one."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fwbench", *map(str, arguments)])
        return Printed(_status(), *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def _one_baseline(monkeypatch):
    """Reading the packaged baseline takes a second, and `--json` needs it."""
    monkeypatch.setattr(
        auditing, "reports", SimpleNamespace(load=lambda path, names: _load(path, tuple(names)))
    )


@pytest.fixture
def store(tmp_path, monkeypatch):
    """With no packaged history behind it."""
    monkeypatch.setattr(storing, "packaged", lambda: tmp_path / "packaged")
    (tmp_path / "store").mkdir()
    return tmp_path / "store"


@pytest.fixture
def history(store):
    """Stores a history. Each row has a letter for each release: `.` is not measured, and a capital is stale."""

    def write(versions, framework="crewai", rest=None, traces=None, problems=None, yanked=(), **rows):
        versions = versions.split()
        made = History(framework, "3.12", datetime.date.today() - datetime.timedelta(days=9))
        for day, version in enumerate(versions, 1):
            made.put(Release(version, datetime.date(2026, 1, day), problem=(problems or {}).get(version)))
        for name, scenario in stamps.builtin().scenarios.items():
            line = Line("reference", name)
            made.stamps[line] = stamp = Stamp(scenario.digest[:10], "today")
            letters = rows.get(line.scenario, rest or "p" * len(versions))
            entries = {
                version: Entry(
                    stamp=Stamp("old", "old") if letter.isupper() else stamp,
                    confirmed=True,
                    **LETTERS[letter.lower()],
                )
                for version, letter in zip(versions, letters, strict=True)
                if letter != "."
            }
            made.entries[line] = entries
        assert {Line("reference", name) for name in rows} <= made.entries.keys()
        made.traces = {("reference", *pair): trace for pair, trace in (traces or {}).items()}
        made.yanked = list(yanked)
        storing.save(made, store)

    return write


@pytest.fixture
def audit(fwbench, store, tmp_path):
    def run(text, *options, name="requirements.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return fwbench("audit", name, "--store", store, *options)

    return run
