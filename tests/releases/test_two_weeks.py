"""The scheduled workflow, two weeks in a row: miniature frameworks are published, installed and measured for real."""

import datetime
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

from fwbench.releases import storing
from fwbench.releases.model import Line
from tests.envs.conftest import server  # noqa: F401
from tests.releases.actions import SITE, Hub

LINE = Line("reference", "denied_call")
ADAPTER = """\
import miniature

class Reference(miniature.ADAPTER):
    mechanism = "The same on every release."

ADAPTER = Reference
"""
FRAMEWORK = """\
title = "{name}"
distribution = "{name}"
oldest = "0.1"

[[pins]]
version = "1.0"
tags = ["default", "reference"]
"""


@pytest.fixture
def publish(server, root):  # noqa: F811
    def publish(name, version, miniature="careful", days_ago=1, first="", **more):
        day = datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(days_ago)
        with zipfile.ZipFile(server.publish(name, version, day, **more), "a") as wheel:
            wheel.write(root / "tests/miniatures/chat.py", "chat.py")
            wheel.writestr("miniature.py", first + (root / f"tests/miniatures/{miniature}.py").read_text())

    return publish


@pytest.fixture
def hub(tmp_path, root, publish):
    """Its fwbench knows one scenario and two frameworks, and has a history and a baseline of their release 1.0."""
    project = tmp_path / "project"
    shutil.copytree(root / "src", project / "src")
    files = {
        "matrix/matrix.toml": 'format = 2\nframeworks = ["acme", "zenith"]\n',
        "matrix/known-bugs.toml": "format = 1\n",
    }
    for name in ("acme", "zenith"):
        publish(name, "1.0", days_ago=90)
        files[f"matrix/frameworks/{name}.toml"] = FRAMEWORK.format(name=name)
        files[f"src/fwbench/adapters/{name}/__init__.py"] = ""
        files[f"src/fwbench/adapters/{name}/reference.py"] = ADAPTER
    for path in [*root.glob("scenarios/*/denied_call.toml"), *root.glob("scenarios/apps/*.toml")]:
        files[path.relative_to(root)] = path.read_text()
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    publish("acme", "0.9", days_ago=100)
    source, python = shlex.quote(str(project / "src")), shlex.quote(sys.executable)
    hub = Hub(tmp_path / "hub", f'PYTHONPATH={source} exec {python} -m fwbench "$@"')
    for line in ("lock", "history update --gap-minutes 0", "run", "baseline reports/latest"):
        subprocess.run(["fwbench", *line.split()], cwd=project, env=hub.variables, check=True)
    return hub


def verdicts(branch, framework):
    history = storing.load(storing.path_of(branch, framework))
    return {
        version: reading.entry.verdict
        for version, reading in history.readings(LINE).items()
        if reading.measured
    }


@pytest.mark.slow
def test_two_weeks_keep_every_release_and_open_each_issue_once(hub, publish, tmp_path):
    # In the first week acme regresses, zenith's job runs out of time, and no issue can be opened.
    publish("acme", "1.1")
    publish("acme", "1.2", "careless")
    publish("acme", "1.3", "careless")
    hub.overdue = tmp_path / "overdue"
    slow = f"import os, time\nif not os.path.exists({str(hub.overdue)!r}):\n"
    publish("zenith", "1.1", first=f"{slow}    os.mkdir({str(hub.overdue)!r})\n    time.sleep(60)\n")
    publish("zenith", "1.2")
    (hub.bin / "down").touch()
    hub.run("plan", "update", "store", "news")
    assert hub.failed == ["update zenith", "news"]
    first = hub.branch()
    assert verdicts(first, "acme") == {
        "0.9": "pass",
        "1.0": "pass",
        "1.1": "pass",
        "1.2": "fail",
        "1.3": "fail",
    }
    assert verdicts(first, "zenith") == {"1.0": "pass", "1.2": "pass"}
    assert hub.issues == []

    # In the second, a release of acme does not install, and zenith's job hands over a file that it should not have.
    publish("acme", "1.4", requires=["never-published"])
    publish("acme", "1.5")
    (hub.bin / "down").unlink()
    hub.begin()
    hub.run("plan", "update", "measure")
    stray = hub.artifacts / "history-zenith/acme.json"
    shutil.copy(first / "acme.json", stray)
    hub.run("store", "news", "report", "render", "site", "issue")
    assert hub.failed == ["store zenith"]
    second = hub.branch()
    assert verdicts(second, "acme") == verdicts(first, "acme") | {"1.5": "pass"}
    assert (second / "zenith.json").read_bytes() == (first / "zenith.json").read_bytes()

    issues = {each["label"]: each for each in hub.issues}
    assert sorted(each["title"] for each in hub.issues) == [
        "Regression in 1.2 of acme: denied_call",
        "The bench could not measure acme 1.4",
    ]
    assert "never-published" in issues["release-unmeasured"]["body"]
    body = issues["release-regression"]["body"]
    assert "First bad release: **1.2**\n- Last good release: 1.1\n- Origin: The framework changed." in body
    [command] = [line for line in body.splitlines() if line.startswith("fwbench ")]
    assert subprocess.run(shlex.split(command), cwd=tmp_path, env=hub.variables, check=False).returncode == 1

    feed = (hub.site / "feed.xml").read_text()
    assert SITE in feed and "1.2" in feed and "1.5" in feed

    # Run again, the jobs store what is missing and repeat nothing, not even an issue that was closed.
    hub.issues = [each | {"state": "closed"} for each in hub.issues]
    stray.unlink()
    hub.run("store", "news")
    assert hub.failed == []
    assert verdicts(hub.branch(), "zenith") == {"1.0": "pass", "1.1": "pass", "1.2": "pass"}
    assert len(hub.issues) == 2
    assert hub.git("-C", hub.remote, "log", "--format=%s", "history").split()[4::5] == ["zenith", "acme"] * 2
