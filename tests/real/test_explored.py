"""Explored runs in which the scripted model must find its place in another agent's history."""

import pytest

from fwbench import envs

pytestmark = [pytest.mark.real, pytest.mark.agents]


@pytest.mark.parametrize(
    ("framework", "cell"),
    [("pydantic-ai", "hand-off.no-fault"), ("google-adk", "hand-off.message.after-the-end")],
    ids=["the hand-off is not in the history", "the second agent gets the next message"],
)
def test_an_agent_that_has_taken_over_plays_its_part(bench, framework, cell):
    target = f"{framework}=={envs.load_matrix().frameworks[framework].newest.version}"
    assert bench("run", target, "--explore", "--scenario", cell).verdicts[cell] == "pass"
