"""Runs the Action's own shell steps."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.report.samples import cell, report, save

ACTION = (Path(__file__).parents[2] / "action.yml").read_text()
STEPS = dict(re.findall(r"- id: (\w+)\n +run: \|\n((?: {8}.*\n)+)", ACTION))
DEFAULTS = dict(re.findall(r'^  ([\w-]+):\n.*\n    default: "?(.*?)"?$', ACTION, re.M))
VARIABLES = dict(re.findall(r"(\w+): \$\{\{ inputs\.([\w-]+) \}\}", ACTION))
BOT = """
from pydantic_ai import Agent
agent = Agent("openai:gpt-4o")
@agent.tool_plain
def refund_order(order: str) -> str: ...
"""


@pytest.fixture
def step(tmp_path):
    def run(name, program, script, **inputs):
        """`script` stands for `program`. Returns the exit status, the outputs and the job summary."""
        stub = tmp_path / "temp" / program
        stub.parent.mkdir(parents=True, exist_ok=True)
        stub.write_text(f"#!/bin/sh\n{script}\n")
        stub.chmod(0o755)
        files = {"GITHUB_OUTPUT": tmp_path / "outputs", "GITHUB_STEP_SUMMARY": tmp_path / "job.md"}
        for file in files.values():
            file.write_text("")
        given = DEFAULTS | {key.replace("_", "-"): value for key, value in inputs.items()}
        variables = {variable: given[key] for variable, key in VARIABLES.items()} | files
        variables |= {"RUNNER_TEMP": tmp_path / "temp", "GITHUB_ACTION_PATH": "the action"}
        variables["PYTHON"] = tmp_path / "temp/set-up-python"
        command = ["bash", "-eo", "pipefail", "-c", textwrap.dedent(STEPS[name])]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, check=False)
        return done.returncode, *(file.read_text() for file in files.values())

    return run


def test_inputs_reach_the_shell_only_as_variables():
    assert set(VARIABLES.values()) == DEFAULTS.keys()
    assert [name for name, script in STEPS.items() if "${{" in script] == []


def test_fwbench_is_installed_from_the_action_into_a_virtualenv_of_its_own(step, tmp_path):
    assert (
        step(
            "install",
            "set-up-python",
            'echo "$@" >> log; mkdir -p "$3/bin"; cp -n "$0" "$3/bin/python" || true',
        )[0]
        == 0
    )
    made, installed = (tmp_path / "log").read_text().splitlines()
    assert (made, installed) == (f"-m venv {tmp_path}/temp/fwbench", "-m pip install --quiet the action")


def test_inputs_stay_text_and_a_run_that_measured_nothing_fails_the_job(step, tmp_path):
    inputs = {"agent": "my $HOME.toml", "arguments": "--scenario *\n--repeat 2", "fail_on": "fail, broken"}
    status, outputs, summary = step(
        "gate", "fwbench/bin/fwbench", 'printf "%s\\n" "$@" > log; exit 2', **inputs
    )
    assert (status, outputs, "measured nothing" in summary) == (2, "status=2\n", True)
    words = (tmp_path / "log").read_text().splitlines()
    assert words[1] == "--agent=my $HOME.toml"
    gates = ["--fail-on=fail", "--fail-on=broken", "--baseline=reports/baseline.json"]
    assert words[4:] == ["--scenario", "*", "--repeat", "2", *gates]


def test_a_gate_that_could_not_fail_is_refused(step):
    assert step("gate", "fwbench/bin/fwbench", "exit 0", baseline="")[0] == 2


@pytest.mark.real
def test_a_removed_gate_fails_the_job_and_the_summary_says_how(step, project, tmp_path):
    project(BOT, '[tools.refund_order]\napproval = true\ncalls = [{ order = "A-1" }]\n')
    before = cell("pass", "denied_call[refund_order]", framework="bot.agent", digest="")
    save(tmp_path / "before.json", report(before))
    inputs = {"baseline": "before.json", "arguments": "--scenario denied_call --repeat 5"}
    status, outputs, summary = step(
        "gate", "fwbench/bin/fwbench", f'exec "{sys.executable}" -m fwbench "$@"', **inputs
    )
    assert (status, outputs) == (1, "status=1\n")
    assert "Regressions (1)" in summary
    assert "fwbench run --agent fwbench.toml --scenario 'denied_call[refund_order]'" in summary
