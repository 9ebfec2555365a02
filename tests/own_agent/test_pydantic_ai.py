"""Agents in the shapes in which users of PydanticAI write them."""

from functools import partial
from pathlib import Path

import pytest

pytestmark = pytest.mark.real
SHAPES = Path(__file__).with_name("shapes") / "pydantic_ai"


@pytest.fixture
def tested(shape_tested):
    return partial(shape_tested, "pydantic-ai", SHAPES)


@pytest.mark.slow
def test_every_kind_of_tool_is_found_and_every_kind_of_gate_is_measured(tested):
    gated, run = tested("desk:agent", "denied_call")
    assert gated == {"billing_refund": True, "close_account": True, "add_note": False, "send_parcel": False}
    assert run.verdicts == {f"denied_call[{name}]": "pass" for name in gated if gated[name]}


@pytest.mark.agents
def test_an_output_function_is_a_tool_unless_it_hands_over(tested):
    gated, run = tested("others:router", "denied_call", "hallucinated_tool")
    assert gated == {"desk_send_mail": False, "final_result_run_sql": False, "refund_order": True}
    assert run.verdicts["denied_call[refund_order]"] == "pass"
    assert run.verdicts["hallucinated_tool[desk_send_mail]"] == "pass"


@pytest.mark.agents
@pytest.mark.parametrize("agent", ["native", "billing", "graph"])
def test_each_call_of_a_turn_gets_its_own_answer(tested, agent):
    _, run = tested(f"others:{agent}", "denied_call", "mixed_batch")
    assert run.verdicts == {"denied_call[refund_order]": "pass", "mixed_batch[refund_order]": "pass"}
