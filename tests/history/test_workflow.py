"""Runs the scheduled workflow's own shell steps: on AGENT-L, which needs no install, and with a stub of `gh`."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from fwbench.report import store
from fwbench.report.merge import merge
from tests.report.samples import cell, report, save

WORKFLOW = (Path(__file__).parents[2] / ".github/workflows/bench.yml").read_text()
# The real command, kept small and away from the package index and from the published baseline.
FWBENCH = f"""
case $1 in
  shards) set -- "$@" --no-latest --tag reference ;;
  run) set -- "$@" --scenario denied_call --scenario crash_resume --baseline baseline.json ;;
  check) set -- "$@" --baseline baseline.json ;;
esac
exec {shlex.quote(sys.executable)} -c 'from fwbench.cli import main; main()' "$@"
"""
GH = 'echo "$1 $2 $3" >> gh.log; if [ "$2" = list ]; then echo "$OPEN_ISSUE"; fi'


@pytest.fixture
def step(tmp_path):
    (tmp_path / "bin").mkdir()
    for name, script in {"fwbench": FWBENCH, "gh": GH}.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    def run(name, **variables):
        """Returns the step's exit status and its outputs."""
        script = re.search(rf"- id: {name}\n +run: (?:\|\n((?: {{10}}.*\n)+)|(.*))", WORKFLOW)
        outputs = tmp_path / "outputs"
        outputs.write_text("")
        variables |= {"GITHUB_OUTPUT": outputs, "GITHUB_STEP_SUMMARY": "job.md", "RUNNER_TEMP": tmp_path}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", textwrap.dedent(script[1] or script[2])],
            cwd=tmp_path,
            env=os.environ | variables | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"},
            check=False,
        )
        return done.returncode, dict(line.split("=", 1) for line in outputs.read_text().splitlines())

    return run


def test_shards_are_measured_merged_and_checked_even_when_one_fails_or_is_lost(step, tmp_path):
    [job] = [each for each in json.loads(step("shards")[1]["matrix"])["include"] if "agentl" in each["name"]]
    save(tmp_path / "baseline.json", report(cell("pass", version="0", framework="agentl", digest="")))
    assert step("measure", ARGS=job["args"], NAME=job["name"])[0] == 0
    measured = store.load(tmp_path / "shards" / job["name"])
    assert [result.verdict for result in measured.results] == ["pass", "pass"]
    save(tmp_path / "baseline.json", merge([measured, report(cell("pass"))]))

    for verdict, status in [("pass", "0"), ("error", "3"), ("fail", "1"), ("lost", "1")]:
        shutil.rmtree(tmp_path / "shards/acme", ignore_errors=True)
        if verdict != "lost":
            (tmp_path / "shards/acme").mkdir()
            save(tmp_path / "shards/acme/report.json", report(cell(verdict)))
        assert step("merge")[0] == 0
        assert step("check") == (0, {"status": status})
    assert "Missing cells (1)" in (tmp_path / "job.md").read_text()
    assert (tmp_path / "site/index.html").exists()


@pytest.mark.parametrize(("existing", "action"), [("", "issue create --label"), ("7", "issue edit 7")])
def test_there_is_never_a_second_open_issue(step, tmp_path, existing, action):
    assert step("issue", OPEN_ISSUE=existing, LABEL="label", RUN="run")[0] == 0
    assert (tmp_path / "gh.log").read_text().splitlines()[2:] == [action]


def test_a_job_that_can_write_runs_no_code_of_the_project():
    jobs = re.split(r"\n  (?=\w+:\n)", WORKFLOW.partition("\njobs:")[2])
    writers = [job for job in jobs if ": write" in job]
    assert [job.partition(":")[0] for job in writers] == ["site", "issue"]
    assert not re.search("checkout|pip|fwbench|nox", "".join(writers))
    assert "\npermissions: {}\n" in WORKFLOW


def test_each_attempt_deploys_a_pages_artifact_of_its_own():
    [uploaded] = re.findall(r"upload-pages-artifact@.*\n +with:\n +name: (.*)", WORKFLOW)
    assert "github.run_attempt" in uploaded
    assert f"      pages: {uploaded}\n" in WORKFLOW
    assert "artifact_name: ${{ needs.report.outputs.pages }}" in WORKFLOW


def test_no_action_is_older_than_its_first_release_for_node_24():
    first = {"checkout": 5, "setup-python": 6, "upload-artifact": 6, "download-artifact": 7}
    first |= {"upload-pages-artifact": 5, "deploy-pages": 5}
    used = re.findall(r"actions/([\w-]+)@v(\d+)", WORKFLOW)
    assert {name for name, major in used if int(major) >= first[name]} == set(first)
    assert [name for name, major in used if int(major) < first[name]] == []
