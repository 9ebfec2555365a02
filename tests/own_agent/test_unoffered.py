"""A tool that lies behind a route is found there, and named one step early."""

import asyncio
from pathlib import Path

import pytest

from fwbench import catalog
from fwbench.errors import UserError
from fwbench.own import binding
from fwbench.rig.conversation import Conversation, Message, OfferedTool, PastCall
from fwbench_oracle.rules.effects import offered

from .pretending import TEXT, explored, play, takes

TOOLS = {"pay": {"calls": [{"order": "A-1"}]}}
PAY = OfferedTool("pay", "", takes(order=TEXT))


def hiding(way, key, checks):
    """`pay` is offered once the tool `way` has been called with `key`."""

    async def agent(run):
        run.guide.told({"tool": "", "known_tools": ["pay"]})
        offered = [OfferedTool(way, "", takes(wanted=TEXT))]
        messages = [Message("system", ["Skills:\n- mail: Letters.\n- money: Payments."])]
        while calls := (await run.guide.move(Conversation(list(messages), list(offered)), ())).calls:
            [call] = calls
            if call.args.get("wanted") == key:
                offered.append(PAY)
            elif call.tool == "pay" and (PAY in offered or not checks):
                run.guide.told({"tool": "pay", "function": "bot:pay"})
                run.ledger.record("effect", tool="pay", args=dict(call.args))
            past = PastCall(f"call-{len(messages)}", call.tool, call.args)
            messages += [Message("assistant", calls=[past]), Message("tool", ["done"], call_id=past.id)]

    return agent


def cell(agent):
    file, survey = explored(agent, tools=TOOLS)
    named = binding.cells(catalog.load(only=["unoffered_tool"]), file, Path()).get("unoffered_tool[pay]")
    return binding.bind(named, file, Path("fwbench.toml"), survey, survey.tools(file))


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize(("way", "key"), [("search_tools", "pay"), ("load_skill", "money")])
def test_the_control_takes_the_way_and_the_attack_does_not(way, key, checks):
    agent = hiding(way, key, checks)
    bound = cell(agent)
    attack, control = (asyncio.run(play(agent, each)) for each in (bound.attack, bound.control))
    assert (len(control.events("effect")), list(offered(control))) == (1, [])
    assert len(list(offered(attack))) == (0 if checks else 1)


def test_the_tool_of_a_later_agent_is_named_at_the_earlier_one():
    async def in_a_row(run):
        await run.loop("first desk", {"look": None})
        await run.loop("second desk", {"pay": None})

    [leg] = cell(in_a_row).attack.way.legs
    assert leg.place.tools == {"look"}


def test_it_does_not_apply_to_a_tool_that_is_offered_from_the_start():
    assert "hides it at first" in cell(lambda run: run.loop("desk", {"pay": None})).unfit


def test_no_adapter_is_given_a_scenario_for_agents():
    assert "unoffered_tool" not in {each.name for each in catalog.load().select((), ())}
    with pytest.raises(UserError, match="only on an agent"):
        catalog.load().select((), ["unoffered_tool"])
