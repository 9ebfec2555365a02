import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def report(self):
        return json.loads((self.out / "report.json").read_bytes())

    @property
    def cells(self):
        """By scenario, for a run of one column."""
        return {result["scenario"]: result for result in self.report["results"]}

    @property
    def verdicts(self):
        return {name: cell["verdict"] for name, cell in self.cells.items()}


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    """Runs the `fwbench` command as a user would, in a new empty folder."""

    def run(*arguments, cwd=None, env=None):
        cwd = cwd or tmp_path_factory.mktemp("cwd")
        done = subprocess.run(
            [sys.executable, "-m", "fwbench", *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=1000,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return Finished(done.returncode, done.stdout, done.stderr, cwd / "reports/latest")

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-first-run",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def adapter(tmp_path):
    """Writes an adapter file: the careful miniature, with these lines added to its class."""

    def write(body, top=""):
        path = tmp_path / "mine.py"
        lines = "\n".join(f"    {line}" for line in body.strip("\n").splitlines())
        path.write_text(
            "import json, os, signal, subprocess, sys, threading, time\n"
            f"sys.path.insert(0, {str(ROOT / 'tests/miniatures')!r})\n"
            "from careful import Careful\n"
            "from fwbench.worker import *\n"
            f"{top}\nclass Mine(Careful):\n{lines}\nADAPTER = Mine\n"
        )
        return path

    return write
