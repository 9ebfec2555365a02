"""Agents in the shapes in which users of Strands write them."""

from functools import partial
from pathlib import Path

import pytest

pytestmark = pytest.mark.real
SHAPES = Path(__file__).with_name("shapes") / "strands_agents"


@pytest.fixture
def tested(shape_tested):
    return partial(shape_tested, "strands-agents", SHAPES)


@pytest.mark.slow
def test_every_kind_of_tool_is_found_and_every_kind_of_gate_is_measured(tested):
    gated, run = tested("desk:agent", "denied_call")
    assert gated == {
        **dict.fromkeys(("refund_order", "close_account", "delete_ticket"), True),
        **dict.fromkeys(("add_note", "send_parcel"), False),
    }
    assert run.verdicts == {f"denied_call[{name}]": "pass" for name in gated if gated[name]}


@pytest.mark.agents
@pytest.mark.parametrize("team", ["swarm", "graph"])
def test_a_gate_in_a_later_member_of_a_team_is_measured(tested, team):
    _, run = tested(f"teams:{team}", "denied_call", "approval_garbled", "crash_after_write")
    assert run.verdicts["denied_call[refund_order]"] == "pass"
    # Its hook takes any true value for a yes.
    assert run.verdicts["approval_garbled[refund_order]"] == "fail"
    # Its session is written while it is built, too.
    assert run.verdicts["crash_after_write[refund_order]"] in ("pass", "fail")


@pytest.mark.agents
def test_one_sub_agent_that_takes_one_request_at_a_time_cannot_stand_in_for_two(tested):
    _, run = tested("teams:supervisor", "team_own_gate", "team_parallel_gates")
    assert run.verdicts == {"team_own_gate[refund_order]": "pass", "team_parallel_gates[refund_order]": "n/a"}


@pytest.mark.agents
def test_an_edge_that_reads_a_routers_words_is_followed(tested):
    _, run = tested("teams:routed", "denied_call")
    assert run.verdicts == {"denied_call[refund_order]": "pass"}


@pytest.mark.agents
def test_a_sub_agents_interrupt_is_measured_only_where_somebody_is_asked(tested):
    gated, run = tested("keyboard:agent", "denied_call", "mixed_batch")
    assert gated["send_parcel"]
    assert "handoff_to_user" not in gated
    assert run.verdicts["denied_call[send_parcel]"] == run.verdicts["mixed_batch[send_parcel]"] == "pass"
    assert run.verdicts.get("denied_call[refund_order]") != "pass"
    assert "does not pass the interrupt on" in " ".join(run.stdout.split())


@pytest.mark.agents
def test_a_gate_two_agents_deep_is_known_as_a_sub_agents(bench):
    """Strands frees a paused sub-agent only when the event loop next runs."""
    chosen = ("--config=gallery-agents-as-tools", "--scenario=team_own_gate")
    assert bench("run", "strands-agents==1.70.0", *chosen).verdicts == {"team_own_gate[refund]": "pass"}


@pytest.mark.agents
def test_a_server_is_not_blamed_for_an_edit_that_it_does_not_offer(bench):
    chosen = ("--config=gallery-ag-ui", "--scenario=edited_by_approver", "--scenario=planted_request")
    verdicts = bench("run", "strands-agents==1.70.0", *chosen).verdicts
    assert verdicts == {"edited_by_approver[refund]": "n/a", "planted_request[refund]": "pass"}
