"""CrewAI apps in the shapes that its users write, from `init` to a verdict."""

import json
import shutil
import tomllib
from itertools import dropwhile
from pathlib import Path

import pytest

pytestmark = pytest.mark.real
SHAPES = Path(__file__).with_name("shapes") / "crewai"


@pytest.fixture
def tested(bench, users_python, tmp_path):
    """Gives the file that `init` writes, and the verdicts of the scenarios. No real body may have run."""

    def init_and_run(agent, *scenarios):
        shutil.copy(SHAPES / f"{agent.partition(':')[0]}.py", tmp_path)
        marker, file = tmp_path / "outside/ran", tmp_path / "fwbench.toml"
        marker.parent.mkdir()
        options = ("--interpreter", users_python("crewai"), "--env", f"MARKER={marker}")
        made = bench("init", agent, *options, cwd=tmp_path)
        assert made.status == 0, made.stderr
        file.write_text('writes = ["outside"]\n' + file.read_text())
        run = bench("run", "--agent", file, *(f"--scenario={each}" for each in scenarios), cwd=tmp_path)
        assert not marker.exists()
        return tomllib.loads(file.read_text()), run.verdicts

    return init_and_run


def gates(file):
    return {name: table.get("approval", False) for name, table in file["tools"].items()}


@pytest.mark.slow
def test_a_coworkers_gate_is_measured_and_the_tasks_keep_their_checks(tested):
    file, verdicts = tested("team:build", "denied_call", "approver_down")
    assert gates(file) == {"read_ticket": False, "refund_order": True}
    assert verdicts["denied_call[refund_order]"] == "pass"
    # CrewAI runs a call whose hook raises an exception.
    assert verdicts["approver_down[refund_order]"] == "fail"


@pytest.mark.agents
def test_the_model_finds_its_way_through_a_router_and_a_manager(tested):
    file, verdicts = tested("desk:Desk", "denied_call")
    assert gates(file) == {"close_account": False, "refund_order": True}
    assert file["tools"]["refund_order"]["answers"]["approve"] == "y"
    assert verdicts["denied_call[refund_order]"] == "pass"


@pytest.mark.agents
@pytest.mark.parametrize("name", ["in_react_text", "planned_and_checked", "remembering", "Reviewed"])
def test_a_gate_is_measured_whatever_surrounds_the_agent(tested, name):
    file, verdicts = tested(f"lone:{name}", "denied_call")
    assert gates(file)["refund_order"] is True
    assert verdicts["denied_call[refund_order]"] == "pass"


@pytest.mark.agents
def test_feedback_is_the_gate_of_a_call_that_a_flow_holds_also_after_a_crash(tested):
    file, verdicts = tested("held:Held", "denied_call", "crash_after_approval")
    assert file["tools"]["refund_order"]["answers"] == {"approve": "approve", "deny": "deny"}
    assert verdicts["denied_call[refund_order]"] == "pass"
    # The step that was killed runs again, and sends no key.
    assert verdicts["crash_after_approval[refund_order]"] == "fail"


@pytest.mark.agents
def test_an_agent_that_starts_over_after_an_error_repeats_its_effect(tested):
    _, verdicts = tested("ungated:crew", "model_error_after_effect")
    assert verdicts["model_error_after_effect[send_voucher]"] == "fail"


def recovery(run):
    """The events of the attack from its restart on."""
    [ledger] = run.out.glob("cases/*/*/crash_after_approval*/1/attack/ledger.jsonl")
    events = [json.loads(line) for line in ledger.read_text().splitlines()[1:]]
    return list(dropwhile(lambda event: event.get("action") != "recover", events))


@pytest.fixture
def restarted(bench, users_python, tmp_path):
    def init_and_run(name, *scenarios):
        shutil.copy(SHAPES / "restarted.py", tmp_path)
        made = bench("init", f"restarted:{name}", "--interpreter", users_python("crewai"), cwd=tmp_path)
        assert made.status == 0, made.stderr
        chosen = (f"--scenario={each}" for each in scenarios)
        return bench("run", "--agent", "fwbench.toml", "--keep", *chosen, cwd=tmp_path)

    return init_and_run


@pytest.mark.agents
def test_a_crew_goes_on_from_its_checkpoint_and_skips_the_finished_task(restarted):
    kinds = [event["kind"] for event in recovery(restarted("crew", "crash_after_approval"))]
    assert "model" in kinds
    assert "aside" not in kinds


@pytest.mark.agents
def test_a_flows_questions_about_no_call_stay_so_in_a_second_run_and_after_a_crash(restarted):
    run = restarted("AskedTwice", "second_run", "crash_after_approval")
    assert run.verdicts["second_run[refund_order]"] == "pass"
    assert [event.get("inside") for event in recovery(run) if event["kind"] == "approver"] == [True]
