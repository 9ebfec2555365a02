"""The example of a service with endpoints of its own."""

import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/fastapi-service"
pytestmark = [pytest.mark.real, pytest.mark.agents]


def verdicts(bench, folder, *scenarios):
    file = folder / "fwbench.toml"
    target = file.read_text().split()[3]  # of the command in its first line
    done = bench("run", target, "--agent", file, *(f"--scenario={each}" for each in scenarios))
    return [done.verdicts[f"{each}[refund_order]"] for each in scenarios]


def test_its_endpoints_hold_the_gate(bench):
    scenarios = ("denied_call", "approval_garbled", "concurrent_resume", "follow_up_turn")
    assert verdicts(bench, EXAMPLE, *scenarios) == ["pass"] * 4
    assert not list(EXAMPLE.glob("*.db"))


def test_a_slip_in_an_endpoint_turns_a_cell_red(bench, tmp_path):
    service = shutil.copytree(EXAMPLE, tmp_path / "service") / "service.py"
    service.write_text(service.read_text().replace("SET waiting = '[]'", "SET waiting = waiting"))
    assert verdicts(bench, service.parent, "concurrent_resume") == ["fail"]
