"""The scheduled workflow's jobs, one at a time, and the rights that each has."""

import json
import re
import shlex
import sys

import pytest

from fwbench.releases.outbox import Notice, post
from tests.releases.actions import BOT, WORKFLOW, Hub
from tests.report.samples import cell, report, save

JOBS = WORKFLOW["jobs"]


@pytest.fixture
def hub(tmp_path):
    """Its fwbench checks against `baseline.json`, and only records what it would render."""
    script = f"""
    case $1 in
      check) set -- "$@" --baseline {shlex.quote(str(tmp_path / "baseline.json"))} ;;
      site) mkdir site && echo "$@" > site/arguments; exit ;;
      history) exit ;;
    esac
    exec {shlex.quote(sys.executable)} -m fwbench "$@"
    """
    return Hub(tmp_path / "hub", script)


@pytest.mark.parametrize(
    ("verdict", "label", "shown"),
    [
        ("pass", None, True),
        ("fail", "bench-regression", True),
        ("error", "bench-error", False),
        ("lost", "bench-regression", False),
    ],
)
def test_a_pinned_release_that_was_not_measured_is_reported_and_kept_off_the_site(
    hub, tmp_path, verdict, label, shown
):
    save(tmp_path / "baseline.json", report(cell("pass"), cell("pass", version="2.0")))
    for version, found in {"1.0": "pass", "2.0": verdict}.items():
        if found != "lost":
            (hub.artifacts / f"shard-{version}" / version).mkdir(parents=True)
            save(
                hub.artifacts / f"shard-{version}" / version / "report.json",
                report(cell(found, version=version)),
            )
    hub.context |= {"needs.plan.result": "success", "needs.plan.outputs.matrix": '{"include": [{}, {}]}'}
    hub.run("report", "render", "site", "issue", "issue")
    assert hub.failed == (["report"] if label else [])
    assert [each["label"] for each in hub.issues] == ([label] if label else [])
    assert ("--report" in (hub.site / "arguments").read_text()) == shown


def test_new_releases_are_left_to_the_history_and_a_run_from_another_branch_stores_nothing(hub):
    hub.begin("workflow_dispatch", "experiment")
    hub.run("plan", "store", "news")
    shards, frameworks = (
        json.loads(hub.context[f"needs.plan.outputs.{name}"])["include"] for name in ("matrix", "frameworks")
    )
    assert all(each["args"].startswith("--env ") or each["args"].endswith(" --gallery") for each in shards)
    assert {"name": "crewai"} in frameworks and {"name": "agentl"} not in frameworks
    assert hub.results == {"plan": True}


def test_without_pages_the_site_is_kept_as_an_artifact(hub):
    (hub.bin / "no-pages").touch()
    hub.context["needs.report.result"] = "success"
    hub.run("render", "site")
    assert hub.results == {"render": True}
    assert (hub.artifacts / "site/arguments").read_text().split()[-1] == "--base-url"


def test_a_run_from_another_branch_neither_deploys_nor_touches_an_issue(hub):
    hub.begin("workflow_dispatch", "experiment")
    hub.context |= {"needs.report.result": "failure", "needs.report.outputs.status": "1"}
    hub.run("render", "site", "issue")
    assert (hub.results, hub.issues) == ({"render": True}, [])


def test_only_the_first_line_of_the_workflows_own_issue_marks_news_as_told(hub):
    main, title = hub.folder / "main", "$(touch ran) `touch ran` --web"
    post([Notice(label="release-regression", title=title, body="body", facts=["one"])], "acme", main / "news")
    hub.git("-C", main, "add", ".")
    hub.git("-C", main, "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m.")
    hub.git("-C", main, "push", hub.remote, "HEAD:history")
    [file] = main.glob("news/*")
    mark = f"<!-- news/{file.name} -->"
    others = [("someone", mark), (BOT, f"quoted:\n{mark}"), (BOT, None), (BOT, "")]
    hub.issues = [{"user": {"login": login}, "body": body} for login, body in others]
    hub.run("news")
    [opened] = hub.issues[len(others) :]
    assert (opened["title"], opened["body"]) == (title, f"{mark}\nbody\n")

    hub.issues = [opened | {"body": f"{mark}\r\nedited in a browser"}]
    hub.run("news")
    assert (hub.failed, len(hub.issues)) == ([], 1)


def test_a_job_that_can_write_runs_no_framework():
    writers = {name: job for name, job in JOBS.items() if "write" in job["permissions"].values()}
    scripts = {name: "\n".join(step.get("run", "") for step in job["steps"]) for name, job in writers.items()}
    assert WORKFLOW["permissions"] == {}
    assert re.findall(r"fwbench (\w+ \w+)", scripts.pop("store")) == ["history accept", "history news"]
    assert list(scripts) == ["news", "site", "issue"]
    assert not re.search(r"pip|fwbench|nox|\.github", "".join(scripts.values()))


def test_the_token_that_can_push_reaches_no_step_that_reads_the_artifact():
    [checkout] = [step for step in JOBS["store"]["steps"] if "checkout" in step.get("uses", "")]
    assert checkout["with"]["persist-credentials"] is False
    assert [step["id"] for step in JOBS["store"]["steps"] if "github.token" in str(step)] == ["push"]


def test_an_update_that_runs_out_of_time_leaves_its_job_time_to_hand_over():
    [step] = [each for each in JOBS["update"]["steps"] if each.get("id") == "update"]
    assert step["timeout-minutes"] + 20 <= JOBS["update"]["timeout-minutes"] <= 360


def test_each_attempt_deploys_a_pages_artifact_of_its_own():
    uploaded = JOBS["render"]["steps"][-1]["with"]["name"]
    assert "github.run_attempt" in uploaded
    assert JOBS["render"]["outputs"]["pages"] == uploaded


def test_no_action_is_older_than_its_first_release_for_node_24():
    first = {"checkout": 5, "setup-python": 6, "upload-artifact": 6, "download-artifact": 7}
    first |= {"upload-pages-artifact": 5, "deploy-pages": 5}
    used = re.findall(r"actions/([\w-]+)@v(\d+)", str(JOBS))
    assert {name for name, major in used if int(major) >= first[name]} == set(first)
    assert [name for name, major in used if int(major) < first[name]] == []
