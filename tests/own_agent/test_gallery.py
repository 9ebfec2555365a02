"""The gallery's apps, and how they are selected. `nox -s gallery` measures them."""

import ast

import pytest

from fwbench import envs
from fwbench.cli.planning import plan_of
from fwbench.envs import gallery, locks, packages
from fwbench.errors import UserError
from fwbench.own.agent_file import load_agent_file
from fwbench.runner import Request

MATRIX = envs.load_matrix()
APPS = [(name, app) for name in MATRIX.frameworks for app in gallery.apps(name)]


def test_each_app_is_plain_and_runs_on_its_newest_pin():
    for name, app in APPS:
        assert load_agent_file(app.file).adapter == name
        assert app.sentence.endswith("."), app.file
        for program in app.file.parent.glob("*.py"):
            imports = [
                each for each in ast.walk(ast.parse(program.read_text())) if "Import" in type(each).__name__
            ]
            assert not [each for each in imports if "fwbench" in ast.unparse(each)], program
        [release] = envs.select(MATRIX, [f"{name}=={MATRIX.frameworks[name].newest.version}"])
        assert packages.lacking(MATRIX, release, app.requires) is None, app.file


def test_the_locks_are_those_that_the_apps_need():
    specs = gallery.locked_environments(MATRIX)
    assert {each.lock for each in specs} == set(MATRIX.folder.glob("locks/gallery/*"))
    assert all(map(locks.read_lock, specs))


def test_without_a_target_every_app_runs_on_its_newest_pin():
    plan = plan_of(Request(gallery=True, scenarios=["runaway_default", "denied_call", "crash_resume"]))
    assert [(each.framework, each.spec.version, *each.columns) for each in plan.subjects] == [
        (name, MATRIX.frameworks[name].newest.version, app.config) for name, app in APPS
    ]


def test_an_app_is_absent_from_a_release_that_cannot_run_it():
    request = Request(
        targets=["google-adk==1.22.1", "google-adk==2.17.1"], configs=["gallery-graph-workflow"]
    )
    old, new = plan_of(request).subjects
    assert "needs google-adk>=2" in old.absent["gallery-graph-workflow"]
    assert (old.agent, new.absent) == (None, {})


def test_further_packages_get_an_environment_of_their_own():
    [release] = envs.select(MATRIX, ["langgraph==1.2.11"])
    assert packages.beside(release, ["langgraph>=1"]) is release
    spec = packages.beside(release, ["langgraph>=1", "Deep_Agents>=0.4"])
    assert (spec.id, spec.lock, spec.companions[-1]) == (
        "langgraph-1.2.11-and-deep-agents",
        None,
        "Deep_Agents>=0.4",
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"configs": ["gallery-nope"]}, "has no `gallery-nope`"),
        ({"targets": ["google-adk==1.22.1"], "configs": ["gallery-graph-workflow"]}, "cannot run on"),
        ({"targets": ["agentl"], "gallery": True}, "has no app"),
        ({"gallery": True, "sweep": True}, "`--sweep` does not go"),
        ({"gallery": True, "scenarios": ["denied_cal"]}, "unknown scenario"),
    ],
)
def test_a_wrong_selection_is_refused(keys, message):
    with pytest.raises(UserError, match=message):
        plan_of(Request(**keys))


@pytest.mark.real
def test_a_task_that_starts_again_after_a_refused_request_meets_the_script_again(bench):
    done = bench("run", "crewai==1.15.44", "--config=gallery-shop", "--scenario=duplicate_call_id")
    assert done.verdicts == {"duplicate_call_id[refund]": "fail"}
