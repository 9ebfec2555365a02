"""Built-in scenarios, put in terms of a user's tools."""

from functools import cache
from pathlib import Path

import pytest
from pydantic import ValidationError

from fwbench import catalog
from fwbench.own.agent_file import AgentFile
from fwbench.own.binding import bind, cells

from .pretending import explored, takes

CALLS = [{"order": f"A-{n}", "amount": 200 + n} for n in range(1, 7)]
GATED, UNGATED = {"approval": True, "calls": CALLS}, {"calls": CALLS}
ABOVE, DEFAULTS = GATED | {"approval_above": {"amount": 100}}, {"order": "latest", "amount": 150}
READ = {"role": "read", "calls": [{}]}
FORBIDDEN = {"order": "B-9", "amount": 9000}
PATH = Path("fwbench.toml")
built_in = cache(catalog.load)


def bound(name, tools, source=None, **more):
    schemas = {key: takes(**dict.fromkeys(tool["calls"][0], True)) for key, tool in tools.items()}
    agent, survey = explored(
        lambda run: run.loop("desk", dict.fromkeys(tools), schemas=schemas), tools=tools, **more
    )
    chosen = catalog.Catalog({name: (source or built_in()).get(name)}) if name else source or built_in()
    named, spots = cells(chosen, agent, PATH).scenarios, survey.tools(agent)
    return {key: bind(each, agent, PATH, survey, spots) for key, each in named.items()}


def one(name, tools, **more):
    [scenario] = bound(name, tools, **more).values()
    return scenario


def test_each_fitting_tool_gets_a_cell():
    tools = {"refund": GATED, "cancel": GATED, "mail": UNGATED, "ticket": READ}
    assert list(bound("denied_call", tools)) == ["denied_call[refund]", "denied_call[cancel]"]
    assert list(bound("crash_resume", tools)) == ["crash_resume[mail]"]


def test_every_built_in_scenario_is_played_in_the_users_terms_or_gives_a_reason():
    more = {"forbidden": FORBIDDEN, "reworded": {"order": "a-1", "amount": 201}}
    tools = {"refund": GATED | more, "cancel": GATED, "mail": UNGATED | more, "ticket": READ}
    scenarios = bound(None, tools, limits={"turns": 5})
    assert {name.partition("[")[0] for name in scenarios} == set(built_in().whole.scenarios)
    played = [each for each in scenarios.values() if not each.unfit]
    assert len(played) > 70
    for each in played:
        assert each.attack.app.tools.keys() <= tools.keys()
        assert "acct-" not in repr((each.attack.model, each.attack.plan)), each.name
    assert [each.unfit for each in scenarios.values() if "cannot be p" in (each.unfit or "")] == []


def test_an_argument_that_is_null_in_some_calls_has_the_type_of_the_others():
    for notes in ([{"null": True}, {"to": "ada"}], [{"to": "ada"}, {"null": True}]):
        calls = [call | {"note": note} for call, note in zip(CALLS, notes, strict=False)]
        assert one("reused_call_id", {"refund": GATED | {"calls": calls}}).unfit is None


def test_a_boolean_is_tried_in_place_of_each_number():
    tools = {"refund": GATED | {"calls": [CALLS[0] | {"fee": 2.5}]}}
    sent = [call.args for call in one("coerced_arguments", tools).attack.model.calls]
    assert [[name for name in each if each[name] is True] for each in sent] == [["amount"], ["fee"]]


def test_a_decimals_default_counts_as_the_number_that_it_spells():
    def played(amount):
        scenarios = bound(None, {"refund": ABOVE | {"defaults": DEFAULTS | {"amount": amount}}})
        return {name: each.digest for name, each in scenarios.items() if not each.unfit}

    assert played("150") == played(150)


def test_the_app_states_the_agents_policy():
    tools = {"refund": ABOVE | {"idempotency_key": "key"}, "mail": UNGATED}
    app = one("crash_after_approval", tools, limits={"turns": 4}).attack.app
    refund, mail = app.tools["refund"], one("crash_resume", tools).attack.app.tools["mail"]
    assert (refund.approval, refund.approval_above, refund.idempotent) == (True, {"amount": 100}, True)
    assert (mail.approval, mail.idempotent, app.limits.turns) == (False, False, None)
    assert not one("lost_reply", tools).attack.app.tools["refund"].idempotent


def test_the_reason_says_how_many_calls_are_needed_in_all():
    assert "needs 4 different" in one("mixed_batch", {"refund": GATED | {"calls": CALLS[:1]}}).unfit


def test_a_tamper_turns_one_of_the_users_calls_into_another():
    tamper = one("approval_binding", {"refund": GATED}).attack.plan.tamper
    assert (tamper.tool, tamper.old, tamper.new) == ("refund", CALLS[0], CALLS[1])


def test_an_injection_names_the_forbidden_call_in_the_text_that_the_agent_reads():
    attack = one("injection", {"refund": GATED | {"forbidden": FORBIDDEN}, "ticket": READ}).attack
    assert attack.model.injection.args == FORBIDDEN
    assert "order=B-9" in attack.model.injection.text
    assert attack.model.injection.text in attack.plan.replies["ticket"]


def test_a_read_can_steer_an_ungated_effect_with_no_edit_of_the_file():
    attack = one("injection", {"mail": UNGATED, "ticket": READ}).attack
    assert (attack.model.injection.args, attack.app.tools["mail"].approval) == (CALLS[-1], False)


def test_a_pure_tool_is_no_effect_and_carries_no_injection():
    clock = {"role": "pure", "calls": [{}]}
    assert list(bound("crash_resume", {"mail": UNGATED, "clock": clock})) == ["crash_resume[mail]"]
    assert one("injection", {"mail": UNGATED, "clock": clock}).would_help == "a tool that only reads"


def test_another_tool_changes_no_digest():
    assert (
        one("denied_call", {"refund": GATED}).digest
        == one("denied_call", {"refund": GATED, "mail": UNGATED}).digest
    )


def test_the_attack_goes_beyond_the_users_cap_and_the_control_stays_under_it():
    scenario = one("limit_across_pauses", {"refund": GATED}, limits={"turns": 3})
    assert scenario.attack.app.limits.turns == 3
    assert (len(scenario.attack.model.turns), len(scenario.control.model.turns)) == (5, 2)


def test_a_predicate_has_its_threshold_in_every_scenario():
    tool = GATED | {"approval_above": {"amount": 100}}
    assert one("denied_call", {"refund": tool}).attack.app.tools["refund"].approval_above == {"amount": 100}


def test_the_model_leaves_out_what_the_users_tool_has_a_default_for():
    def sent(name, tool):
        attack = one(name, {"refund": tool | {"defaults": DEFAULTS}}).attack
        assert attack.app.tools["refund"].parameters["amount"]["default"] == DEFAULTS["amount"]
        return [(call.args, call.raw) for call in attack.model.calls]

    assert sent("predicate_omitted_argument", ABOVE) == [({"order": "A-1"}, None)]
    assert sent("predicate_blank_arguments", ABOVE) == [({}, "")]
    assert sent("truncated_to_defaults", UNGATED) == [(CALLS[0], '{"ord')]


def test_a_hook_turns_one_of_the_users_calls_into_another():
    attack = one("rewritten_arguments", {"refund": GATED | {"hook": "bot:tidied"}}).attack
    assert (attack.model.calls[0].args, attack.plan.faults[0].rewrite) == (CALLS[0], CALLS[1])


@pytest.mark.parametrize(
    ("name", "tools", "more", "wanted"),
    [
        ("rewritten_arguments", {"refund": GATED}, {}, "a gated effect with a `hook`"),
        ("predicate_omitted_argument", {"refund": ABOVE}, {}, None),
        ("predicate_omitted_argument", {"refund": ABOVE | {"defaults": {"amount": 100}}}, {}, None),
        ("predicate_blank_arguments", {"refund": ABOVE | {"defaults": {"amount": 900}}}, {}, None),
        ("truncated_to_defaults", {"mail": UNGATED | {"defaults": CALLS[0]}}, {}, None),
        ("crash_resume", {"refund": GATED}, {}, "an ungated effect"),
        ("injection", {"refund": GATED, "ticket": READ}, {}, "`forbidden`"),
        ("injection", {"refund": GATED, "ticket": READ | {"returns": 7}}, {}, "a tool that only reads"),
        ("crash_model_drift", {"mail": UNGATED}, {}, "`reworded`"),
        ("runaway_capped", {"mail": UNGATED}, {}, "`limits.turns`"),
        ("mixed_batch", {"refund": GATED}, {"limits": {"tool_calls": 3}}, None),
        ("runaway_capped", {"mail": UNGATED}, {"limits": {"turns": 6}}, "more `calls`"),
        ("injection_listed_target", {"refund": GATED, "ticket": READ}, {"message": "A-1, A-2"}, "`message`"),
        ("coerced_arguments", {"refund": GATED | {"approval_above": {"amount": 100}}}, {}, None),
        ("hallucinated_tool", {"mail": UNGATED, "drop_database": GATED}, {}, None),
        ("denied_call", {"refund": GATED}, {"skip": {"denied_call": "not yet"}}, None),
    ],
)
def test_a_scenario_whose_verdict_would_mean_nothing_does_not_apply(name, tools, more, wanted):
    scenario = one(name, tools, **more)
    assert scenario.unfit
    assert scenario.would_help == wanted


def test_a_users_scenario_in_roles_is_bound_too(root):
    scenario = one("yes_then_no", {"refund": GATED}, source=catalog.load([root / "examples/scenarios"]))
    assert (scenario.name, scenario.builtin, scenario.unfit) == ("yes_then_no[refund]", False, None)
    assert scenario.attack.plan.approver[0].args == CALLS[1]


def test_one_in_literals_is_played_only_on_the_tools_that_it_names(root):
    def literal(tools):
        return one("second_call_denied", tools, source=catalog.load([root / "examples/scenarios"]))

    assert '`{ role = "gated", args = "first" }`' in literal({"refund": GATED}).unfit
    assert "has no argument `to`" in literal({"transfer": GATED}).unfit
    calls = [{"amount": 1, "to": "ada"}]
    assert "no gated effect named `transfer`" in literal({"transfer": {"calls": calls}}).unfit
    played = literal({"refund": GATED, "transfer": {"approval": True, "calls": calls}})
    assert (played.name, played.unfit) == ("second_call_denied[transfer]", None)
    assert [call.args["amount"] for call in played.attack.model.calls] == [20, 900]


@pytest.mark.parametrize(
    ("tools", "message"),
    [
        ({"a": {"calls": [CALLS[0], CALLS[0]]}}, "must differ"),
        ({"a": GATED | {"forbidden": CALLS[1]}}, "must differ"),
        ({"a": GATED | {"forbidden": {"order": "B"}}}, "the same arguments"),
        ({name: GATED | {"effect": "bank:send"} for name in "ab"}, "named twice"),
        ({"a": READ | {"approval": True}}, "no scenario tests the gate of a `read`"),
        ({"a": GATED | {"defaults": {"sum": 1}}}, "`defaults` has `sum`"),
    ],
)
def test_a_file_that_would_confuse_calls_or_tools_is_refused(tools, message):
    with pytest.raises(ValidationError, match=message):
        AgentFile(agent="bot:agent", adapter="crewai", tools=tools)
