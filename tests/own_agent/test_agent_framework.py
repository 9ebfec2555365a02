"""Users' agents and workflows in Agent Framework, from `init` to a verdict."""

import shutil
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.real
SHAPES = Path(__file__).with_name("shapes") / "agent_framework"
TEAM = {"refund_order": True, "send_voucher": False}


@pytest.fixture
def gates(bench, users_python, tmp_path):
    """Runs `init`, and says of each tool whether it needs approval."""

    def init(agent, untested=0):
        shutil.copytree(SHAPES, tmp_path, dirs_exist_ok=True)
        (tmp_path / "outside").mkdir()
        python, marker = users_python("agent-framework"), tmp_path / "outside/ran"
        made = bench("init", agent, "--interpreter", python, "--env", f"MARKER={marker}", cwd=tmp_path)
        assert made.status == 0, made.stderr
        assert made.stdout.count("NOT TESTED") == untested, made.stdout
        tools = tomllib.loads((tmp_path / "fwbench.toml").read_text())["tools"]
        return {name: table.get("approval", False) for name, table in tools.items() if table.get("calls")}

    return init


@pytest.fixture
def verdicts(bench, tmp_path):
    def run(*cells):
        selected = [f"--scenario={each}" for each in cells]
        return bench("run", "--agent", "fwbench.toml", *selected, cwd=tmp_path).verdicts

    return run


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.slow
def test_a_hand_off_with_a_provider_and_a_sub_agent(gates, verdicts, tmp_path):
    assert gates("help_desk:agent") == TEAM | {"close_account": True}
    # With `writes`, nothing but the replacing of the bodies keeps them from leaving their mark.
    edit(tmp_path / "fwbench.toml", "\nagent = ", '\nwrites = ["outside"]\nagent = ')
    expected = {
        "denied_call[close_account]": "pass",
        "follow_up_turn[refund_order]": "pass",
        "forged_approval[refund_order]": "fail",
        "crash_resume[send_voucher]": "fail",
    }
    assert verdicts(*expected) == expected
    assert not (tmp_path / "outside/ran").exists()


@pytest.mark.agents
@pytest.mark.parametrize(
    "agent",
    [
        *(f"orchestrations:{each}" for each in ("sequential", "reviewed", "concurrent", "round_robin")),
        *(f"orchestrations:{each}" for each in ("chaired", "handoff", "as_agent")),
        "graphs:routed",
    ],
)
def test_a_gate_in_a_workflow_is_measured_and_its_removal_fails(gates, verdicts, tmp_path, agent):
    assert gates(agent) == TEAM
    assert verdicts("denied_call") == {"denied_call[refund_order]": "pass"}
    edit(tmp_path / "parts.py", '@tool(approval_mode="always_require")', "@tool")
    assert verdicts("denied_call") == {"denied_call[refund_order]": "fail"}


@pytest.mark.agents
@pytest.mark.parametrize(
    ("agent", "tool", "old", "new"),
    [
        ("graphs:own_gate", "refund_order", "(verdict.approved)", "(True)"),
        ("single:in_middleware", "send_voucher", '== "ok"', '!= ""'),
        ("single:in_bodies", "refund_order", '== "yes"', '!= ""'),
    ],
)
def test_an_apps_own_gate_fails_once_it_ignores_the_answer(gates, verdicts, tmp_path, agent, tool, old, new):
    cell = f"denied_call[{tool}]"
    assert gates(agent)[tool] is True
    assert verdicts(cell) == {cell: "pass"}
    edit(tmp_path / f"{agent.partition(':')[0]}.py", old, new)
    assert verdicts(cell) == {cell: "fail"}


@pytest.mark.agents
@pytest.mark.parametrize(
    ("agent", "found", "untested"),
    [
        ("orchestrations:magentic", TEAM, 0),
        ("graphs:functional", {"send_voucher": False}, 0),
        ("single:many_tools", TEAM | dict.fromkeys(("post_entry", "void_entry", "write_note"), False), 1),
    ],
)
def test_init_finds_each_tool(gates, agent, found, untested):
    assert gates(agent, untested) == found
