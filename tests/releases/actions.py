"""Runs the jobs of the scheduled workflow as GitHub would: their shell steps for real, and stand-ins for the rest."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import YAML

GITHUB = Path(__file__).parents[2] / ".github"
WORKFLOW = YAML(typ="safe").load(GITHUB / "workflows/bench.yml")
BOT = "github-actions[bot]"
SITE = "https://owner.example/site/"

GH = f"""\
#!{sys.executable} -IS
import json, os, pathlib, sys

words, file = sys.argv[1:], pathlib.Path(__file__).with_name("issues.json")
issues, options = json.loads(file.read_text()), dict(zip(words, words[1:]))
assert os.environ["GH_TOKEN"]
body = pathlib.Path(options["--body-file"]).read_text() if "--body-file" in options else None
match words:
    case ["api", "repos/owner/name/pages"]:
        if file.with_name("no-pages").exists():
            print(json.dumps({{"message": "Not Found"}}))
            sys.exit("HTTP 404")
        print(json.dumps({{"html_url": {SITE!r}, "build_type": "workflow"}}))
    case ["api", "--paginate", "repos/owner/name/issues?state=all&per_page=100"]:
        for page in [[each] for each in issues] or [[]]:
            print(json.dumps(page))
    case ["issue", "list", *_]:
        for number, each in enumerate(issues):
            if (each["label"], each["state"]) == (options["--label"], options["--state"]):
                print(number)
    case ["issue", "create", *_]:
        if file.with_name("down").exists():
            sys.exit("HTTP 502")
        named = {{"label": options["--label"], "title": options["--title"], "body": body}}
        issues.append(named | {{"state": "open", "user": {{"login": {BOT!r}}}}})
    case ["issue", "edit", number, *_]:
        issues[int(number)]["body"] = body
    case _:
        assert words[:2] in (["label", "create"], ["auth", "setup-git"]), words
file.write_text(json.dumps(issues))
"""


def evaluate(expression, context):
    """The little of GitHub's expression language that the workflow uses."""

    def translate(token):
        if token[0].startswith("'") or token[0] in ("cancelled", "contains", "fromJSON"):
            return token[0]
        return {"&&": "and", "||": "or", "!": "not "}.get(token[0]) or repr(context.get(token[0], ""))

    code = re.sub(r"'[^']*'|&&|\|\||!(?!=)|[a-z][\w.-]*", translate, expression.strip("${} \n"))
    functions = {
        "cancelled": lambda: False,
        "contains": lambda text, part: part in text,
        "fromJSON": json.loads,
    }
    return eval(f"({code})", functions)


def expand(value, context):
    return re.sub(r"\$\{\{.*?\}\}", lambda found: str(evaluate(found[0], context)), str(value))


def runs(item, context, healthy):
    condition = item.get("if", "'always'")
    return (healthy or "cancelled()" in condition) and evaluate(condition, context)


@dataclass
class Hub:
    """A repository with its issues. `fwbench` is the shell script that `pip install .` would have installed."""

    folder: Path
    fwbench: str
    context: dict = field(default_factory=dict)
    results: dict = field(default_factory=dict)
    """By job, or by job and name in its matrix: whether it succeeded."""
    overdue: Path | None = None
    """When this file appears, the time of a step that has a limit is up."""

    def __post_init__(self):
        self.bin, self.remote, main = (self.folder / name for name in ("bin", "remote.git", "main"))
        self.bin.mkdir(parents=True)
        for name, script in {"fwbench": f"#!/bin/sh\n{self.fwbench}\n", "gh": GH}.items():
            (self.bin / name).write_text(script)
            (self.bin / name).chmod(0o755)
        self.issues = []
        shutil.copytree(GITHUB, main / ".github")
        self.git("init", "--initial-branch=main", main)
        self.git("-C", main, "add", ".")
        self.git("-C", main, "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m.")
        self.git("clone", "--bare", main, self.remote)
        self.begin()

    @property
    def issues(self):
        return json.loads((self.bin / "issues.json").read_text())

    @issues.setter
    def issues(self, issues):
        (self.bin / "issues.json").write_text(json.dumps(issues))

    @property
    def variables(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        return inherited | {"PATH": f"{self.bin}:{os.environ['PATH']}", "GIT_CONFIG_GLOBAL": os.devnull}

    def git(self, *words):
        return subprocess.check_output(
            ["git", *words], env=self.variables, stderr=subprocess.STDOUT, text=True
        )

    def branch(self):
        """A new clone of the branch `history`."""
        clone = self._scratch()
        self.git("clone", "--branch=history", self.remote, clone)
        return clone

    def begin(self, event="schedule", ref="main"):
        """A new run."""
        self.artifacts, self.results = self._scratch(), {}
        self.context = {
            "github.event_name": event,
            "github.ref_name": ref,
            "github.event.repository.default_branch": "main",
            "github.repository": "owner/name",
            "github.run_attempt": "1",
            "github.token": "token",
        }

    def run(self, *names):
        for name in names:
            job = WORKFLOW["jobs"][name]
            needs = [job["needs"]] if isinstance(job.get("needs"), str) else job.get("needs", [])
            healthy = all(self.context.get(f"needs.{each}.result") == "success" for each in needs)
            self.context[f"needs.{name}.result"] = "skipped"
            if runs(job, self.context, healthy):
                rows = (
                    evaluate(job["strategy"]["matrix"], self.context)["include"]
                    if "strategy" in job
                    else [{}]
                )
                results = {
                    " ".join([name, row.get("name", "")]).strip(): self._job(name, row) for row in rows
                }
                self.results |= results
                self.context[f"needs.{name}.result"] = "success" if all(results.values()) else "failure"

    @property
    def failed(self):
        return [name for name, succeeded in self.results.items() if not succeeded]

    def _scratch(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def _job(self, name, row):
        job, workspace, temp, healthy = WORKFLOW["jobs"][name], self._scratch(), self._scratch(), True
        context = self.context | {"runner.temp": str(temp)} | {f"matrix.{key}": row[key] for key in row}
        for step in job["steps"]:
            if runs(step, context, healthy) and "pip install" not in step.get("run", ""):
                if "uses" in step:
                    given = {key: expand(value, context) for key, value in step.get("with", {}).items()}
                    healthy &= self._action(step["uses"].partition("@")[0], given, workspace)
                else:
                    healthy &= self._shell(job, step, context, workspace, temp)
        for key, value in job.get("outputs", {}).items():
            self.context[f"needs.{name}.outputs.{key}"] = expand(value, context)
        return healthy

    def _shell(self, job, step, context, workspace, temp):
        outputs = self._scratch() / "outputs"
        outputs.touch()
        variables = WORKFLOW["env"] | job.get("env", {}) | step.get("env", {})
        variables |= {
            "RUNNER_TEMP": temp,
            "GITHUB_OUTPUT": outputs,
            "GITHUB_STEP_SUMMARY": self.folder / "job.md",
        }
        with subprocess.Popen(
            ["bash", "-eo", "pipefail", "-c", step["run"]],
            cwd=expand(step.get("working-directory", workspace), context),
            env=self.variables | {key: expand(value, context) for key, value in variables.items()},
        ) as process:
            limited = self.overdue and "timeout-minutes" in step and not self.overdue.exists()
            while process.returncode is None:
                try:
                    process.wait(0.1)
                except subprocess.TimeoutExpired:
                    if limited and self.overdue.exists():
                        process.kill()
        for line in outputs.read_text().splitlines():
            key, value = line.split("=", 1)
            context[f"steps.{step['id']}.outputs.{key}"] = value
        return process.returncode == 0

    def _action(self, name, given, workspace):
        if name == "actions/checkout":
            branches = [] if given.get("fetch-depth") == "0" else ["--single-branch"]
            self.git("clone", *branches, "--branch", given.get("ref", "main"), self.remote, workspace)
        elif name == "actions/upload-pages-artifact":
            shutil.copytree(workspace / given["path"], self.artifacts / given["name"])
        elif name == "actions/upload-artifact" and (workspace / given["path"]).is_dir():
            shutil.copytree(workspace / given["path"], self.artifacts / given["name"], dirs_exist_ok=True)
        elif name == "actions/upload-artifact":
            # An artifact's root is the folder of its file, or the last before a wildcard.
            root = (workspace / given["path"].replace("*/", "*")).parent
            shutil.rmtree(self.artifacts / given["name"], ignore_errors=True)
            for file in root.glob(str((workspace / given["path"]).relative_to(root))):
                copy = self.artifacts / given["name"] / file.relative_to(root)
                copy.parent.mkdir(parents=True)
                shutil.copy(file, copy)
        elif name == "actions/download-artifact":
            found = list(self.artifacts.glob(given.get("pattern") or given["name"]))
            for each in found:
                shutil.copytree(each, workspace / given.get("path", ""), dirs_exist_ok=True)
            return bool(found) or "pattern" in given
        elif name == "actions/deploy-pages":
            self.site = self.artifacts / given["artifact_name"]
        else:
            assert name in ("actions/setup-python", "temporalio/setup-temporal"), name
        return True
