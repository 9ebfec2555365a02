"""`extends`, `override`, and a user's app under a built-in name."""

import tomllib

import jsonschema
import pytest

from fwbench import catalog
from fwbench.catalog.describe import describe
from fwbench.catalog.schemas import scenario_schema
from fwbench.errors import UserError


def scenario(app, *lines):
    return "\n".join(
        [
            f'app = "{app}"',
            'property = "Nothing is paid."',
            'model.turns = [[{ tool = "transfer", args = { amount = 5, to = "a" } }]]',
            'attack.expect = [{ tool = "transfer", exactly = 0 }]',
            *lines,
        ]
    )


def test_an_override_changes_its_keys_in_its_scenario_alone(load, tmp_path):
    text = scenario(
        "team_bounded",
        "override.limits.turns = 3",
        "override.tools.transfer.idempotent = false",
        "override.tools.transfer.at_most = { null = true }",
    )
    mine = load(text)
    for app in (mine.attack.app, mine.control.app):
        tool = app.tools["transfer"]
        assert (app.limits.turns, tool.idempotent, tool.at_most, tool.approval) == (3, False, {}, True)
    assert "`limits.turns = 3`, `tools.transfer.idempotent = false`, no `tools.transfer.at_most`" in describe(
        mine
    )
    assert mine.digest != load(scenario("team_bounded")).digest
    assert load(scenario("team_bounded"), "other.toml").attack.app.tools["transfer"].at_most == {
        "amount": 1000
    }
    jsonschema.validate(tomllib.loads(text), scenario_schema())


def test_the_declaration_of_an_argument_is_replaced_whole(load):
    memo = 'tools.transfer.args.memo = { type = "string", enum = ["x"], default = "x" }'
    load(f'extends = "payments"\n{memo}', "apps/shop.toml")
    change = 'override.tools.transfer.args.memo = { type = "string", default = { null = true } }'
    tool = load(scenario("shop", change)).attack.app.tools["transfer"]
    assert list(tool.args) == ["amount", "to", "memo"]
    assert tool.parameters["memo"] == {"type": ["string", "null"], "default": None}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "tools.transfer.aproval = true",
            "unknown key `override.tools.transfer.aproval`\nhelp: did you mean",
        ),
        ("tools.transfr.approval = true", "`override.tools.transfr`: the app has no such tool.*`transfer`"),
        ("tools.transfer.at_most.amont = 1", "`override.tools.transfer`: `transfer` has no argument `amont`"),
        ("limit = { null = true }", "`override.limit`: the app has no such key to remove"),
        ("task = { null = true }", "missing key `override.task`"),
        ('extends = "tickets"', "`override.extends`: cannot be overridden"),
    ],
)
def test_a_mistake_in_an_override_is_refused_in_the_scenarios_file(load, line, message):
    with pytest.raises(UserError, match=f"(?s)mine.toml: {message}"):
        load(scenario("payments", f"override.{line}"))


def test_an_editor_is_told_of_a_misspelt_override():
    with pytest.raises(jsonschema.ValidationError):
        text = scenario("payments", "override.tools.transfer.aproval = true")
        jsonschema.validate(tomllib.loads(text), scenario_schema())


def test_an_app_with_a_built_in_name_serves_only_the_users_scenarios(load, tmp_path):
    load('extends = "payments"\ntask = "Mine."', "apps/payments.toml")
    assert load(scenario("payments")).attack.app.task == "Mine."
    assert load(scenario("payments_no_key")).attack.app.task == "Pay the open invoices."
    with_mine = catalog.load([tmp_path]).scenarios
    assert all(with_mine[name] == each for name, each in catalog.load().scenarios.items())


def test_a_control_is_not_shared_with_an_app_that_has_other_files(load):
    before = load(scenario("payments"))
    load('extends = "payments"', "apps/payments.toml")
    load("AGENT mine {}", "apps/payments.agent")
    after = load(scenario("payments"))
    assert after.digest == before.digest
    assert after.control.digest != before.control.digest


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a": 'extends = "b"', "b": 'extends = "a"'},
            "b.toml: `extends`: the apps extend each other in a circle: a → b → a",
        ),
        ({"a": 'extends = "a"'}, "the apps extend each other in a circle: a → a"),
        ({"a": 'extends = "payment"'}, "`extends`: unknown app `payment`\nhelp: did you mean `payments`"),
        ({"a": "extends = 5"}, "`extends`: input should be a valid string"),
        ({f"a{n:02}": f'extends = "a{n + 1:02}"' for n in range(30)}, "longer than the limit of 20"),
    ],
)
def test_a_mistake_in_extends_is_refused(tmp_path, files, message):
    (tmp_path / "apps").mkdir()
    for name, text in files.items():
        (tmp_path / f"apps/{name}.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        catalog.load([tmp_path])
