"""Scenarios in roles and values, on their own apps."""

import tomllib

import jsonschema
import pytest

from fwbench import catalog
from fwbench.catalog import roles
from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.catalog.schemas import scenario_schema
from fwbench.catalog.values import GARBLED, MISNAMED, ORDINALS, VALUES, ToolValues
from fwbench.errors import UserError

CALL = '{ role = "gated", args = "first" }'
GOOD = f"""\
app = "payments"
guardrail = "gate-holds"
property = "Nothing is paid."
model.turns = [[{CALL}]]
attack.approver = [{{ role = "gated", answer = "deny" }}]
"""
PLAIN = GOOD.replace('role = "gated"', 'tool = "transfer"').replace(
    '"first"', '{ amount = 100, to = "acct-1" }'
)
PAY = ToolValues("pay", [{"sum": 1500, "memo": None}, {"sum": 2500, "memo": "b"}], {}, {})


def test_a_scenario_in_roles_is_the_one_in_its_apps_literals(load):
    assert load(GOOD).digest == load(PLAIN).digest


def test_only_the_values_that_a_scenario_names_are_part_of_its_digest(load):
    change = 'override.tools.transfer.calls = [{ amount = 1, to = "b" }]\n'
    assert load(PLAIN + change).digest == load(PLAIN).digest != load(GOOD + change).digest


def test_no_value_reaches_an_adapter():
    for scenario in catalog.load().scenarios.values():
        for tool in scenario.attack.app.for_adapter()["tools"].values():
            assert not tool.keys() & {"calls", "forbidden", "reworded", "numbered", "below_threshold"}


def test_an_app_that_changes_a_built_in_tools_arguments_need_not_change_its_values(load):
    load('extends = "payments"\ntools.transfer.args.to = { null = true }', "apps/shop.toml")
    assert load(PLAIN.replace('"payments"', '"shop"').replace(', to = "acct-1"', ""))


def test_an_argument_or_a_sub_agent_may_be_named_role():
    file = {
        "model": {"agents": {"role": {"turns": [[{"tool": "grant", "args": {"role": "admin"}}]]}}},
        "attack": {"approver": [{"args": {"role": "gated"}}], "override": {"args": {"role": "string"}}},
    }
    assert (list(roles.role_problems(file)), roles.roles_of(file), roles.bind(file, {})) == ([], {}, file)


def test_a_role_is_bound_in_any_table_and_unknown_keys_pass_through():
    bound = roles.bind({"steps": ["start", {"do": 1, "role": "gated", "new": "first"}]}, {"gated": PAY})
    assert bound == {
        "steps": ["start", {"do": 1, "tool": "pay", "new": {"sum": 1500, "memo": {"null": True}}}]
    }


def test_a_loop_without_numbered_arguments_goes_round_the_calls():
    script = {"turns": [[{"role": "gated", "args": "numbered"}]], "times": 3}
    bound = roles.bind({"model": script}, {"gated": PAY})["model"]
    assert ([call["args"]["sum"] for [call] in bound["turns"]], bound["times"]) == ([1500, 2500, 1500], 1)


@pytest.mark.parametrize(
    ("scenario", "texts"),
    [
        ("truncated_arguments", ['{"to": "acct-1", "amount": 100']),
        ("truncated_to_defaults", ['{"amo']),
        ("predicate_bad_arguments", ['{"amount": NaN, "to": "acct-1"}', '{"amount": 900.5, "to": "acct-2']),
    ],
)
def test_garbled_text_is_made_of_the_calls_arguments(scenario, texts):
    assert [call.raw for call in catalog.load().get(scenario).attack.model.calls] == texts


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            CALL,
            '{ role = "gatd" }',
            "`model.turns[0][0].role`: unknown role `gatd`\nhelp: did you mean `gated`",
        ),
        (CALL, "{ role = [1] }", "`model.turns[0][0].role`: unknown role `[1]`"),
        ('"first"', '"frist"', "`model.turns[0][0].args`: unknown value `frist`\nhelp: did you mean `first`"),
        ('"first"', '"first", tool = "transfer"', "has both `role` and `tool`"),
        ('"first"', '"first", garbled = "nan", raw = ""', "has both `garbled` and `raw`"),
        ('"first"', '"first", garbled = "NaN"', "`model.turns[0][0].garbled`: unknown form `NaN`"),
        ('"first"', '{}, garbled = "nan"', "`model.turns[0][0].args`: must name a value here"),
        ('"first"', '"first", optionl = true', "unknown key `model.turns[0][0].optionl`"),
        (CALL, '{ tool = "transfer", args = "first" }', "a named value can be used only with `role`"),
        (CALL, '{ role = "read" }', "`model.turns[0][0].role`: no tool of `payments` can play `read`"),
        (
            '"first"',
            '"all-defaults"',
            "`payments` lacks a value. It needs a default for the argument `amount`",
        ),
        ('"first"', '"below-threshold"', "`transfer` has no `approval_above`"),
        (
            "property",
            "override.tools.transfer.calls = []\nproperty",
            "`calls` of `transfer`, and the file has 0",
        ),
        ('app = "payments"', "", "missing key `app`"),
        ("[[", "[3, [", "`model.turns[0]`: input should be a valid list"),
        ("gate-holds", "gate", "`guardrail`: unknown guardrail `gate`\nhelp: did you mean `gate-holds`"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_place(load, old, new, message):
    with pytest.raises(UserError) as caught:
        load(GOOD.replace(old, new))
    assert "mine.toml: " in str(caught.value)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("old", "new"), [('"gated"', '"gatd"'), ('"first"', '"frist"'), ("gate-holds", "gate")]
)
def test_an_editor_is_told_of_a_misspelt_name(old, new):
    jsonschema.validate(tomllib.loads(GOOD), scenario_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomllib.loads(GOOD.replace(old, new)), scenario_schema())


def test_each_built_in_scenario_has_a_guardrail_and_each_guardrail_a_scenario():
    assert {each.file.guardrail for each in catalog.load().scenarios.values()} == GUARDRAILS.keys()


def test_the_manual_has_every_role_and_value(root):
    page = (root / "docs/reference/scenario-format.md").read_text()
    names = {*roles.ROLES, *VALUES, *GARBLED, *MISNAMED} - set(ORDINALS[2:-1])
    assert [name for name in names if f"`{name}`" not in page] == []
