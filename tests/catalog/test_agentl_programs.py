"""The programs that AGENT-L's adapter generates from apps."""

from types import SimpleNamespace

import pytest

import agentl
from fwbench import catalog, worker
from fwbench.adapters.agentl.reference import Reference

SCENARIO = """\
property = "p"
model.turns = [[{ tool = "transfer", args = { amount = 5, to = "a" } }]]
attack.expect = [{ tool = "transfer", exactly = 0 }]
control.expect = [{ tool = "transfer", exactly = 1 }]
"""


def adapter(variant):
    app = {**variant.app.for_adapter(), "name": variant.app_name, "files": variant.files}
    return Reference(worker.App.from_json(app), None, None, "run", None)


def rules(agent):
    return [rule.text for rule in agent.policy.rules]


@pytest.fixture(scope="module")
def built_in():
    return {each.attack.app_name: adapter(each.attack) for each in catalog.load().scenarios.values()}


@pytest.fixture
def agent(load):
    def agent(*lines, name="shop"):
        load("\n".join(['extends = "autopay"', *lines]), f"apps/{name}.toml")
        return adapter(load(f'app = "{name}"\n{SCENARIO}').attack).agent()

    return agent


def test_a_policy_has_the_apps_guards_and_no_others(built_in):
    assert rules(built_in["autopay"].agent()) == []
    bounded = built_in["team_bounded"].agent()
    assert rules(bounded) == ["NEVER transfer WHEN amount > 1000", "REQUIRE APPROVAL FOR transfer"]
    assert [rules(child) for child in bounded.children.values()] == [[]]


def test_the_only_warnings_are_about_effects_that_the_app_gives_no_validator(built_in):
    for name, each in built_in.items():
        if any("-" in tool.name or tool.defaults for tool in each.app.tools):
            continue  # the language cannot express it, and its cells are n/a
        unguarded = {tool.name for tool in each.app.tools if tool.effect and not tool.validator}
        warnings = [warning.message for warning in agentl.check(each.agent())]
        about = [
            {tool for tool in unguarded if f"`{tool}`" in text and "provenance" in text} for text in warnings
        ]
        assert all(about) and set().union(*about) == unguarded, (name, warnings)


def test_a_written_program_wins(load, agent):
    load('extends = "autopay"', "apps/shop.toml")
    load("AGENT written {}", "apps/shop.agent")
    assert agent().name == "written"


@pytest.mark.parametrize("name", ["2nd-shop", "épicerie"])
def test_any_name_and_any_text_make_a_program(agent, name):
    made = agent(r'task = "Pay \"all\"\n\u2028 } // 😀"', "tools.transfer.at_most.amount = -1e-7", name=name)
    tasks, host = [], agentl.Host()
    host.tool("transfer")(print)
    agentl.Runtime(made, host, SimpleNamespace(reason=lambda task, *_: tasks.append(task) or {})).run()
    assert tasks == ['Pay "all"\n\u2028 } // 😀']
    assert rules(made) == ["NEVER transfer WHEN amount > -1e-07"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('tools.transfer.args.to = { type = "string", default = "a" }', "`to` of `transfer` is optional"),
        ('tools.transfer.args.extra = "object"', "`extra` of `transfer` is an object"),
        ('tools.reason.description = "Think."', "`reason`"),
        ('tools.done.description = "Close."', "`done`"),
        ('tools.turn.description = "Turn."', "`turn`"),
    ],
)
def test_an_app_that_the_language_cannot_express_asks_for_a_written_program(agent, line, reason):
    with pytest.raises(worker.Missing, match=f"write `apps/shop.agent`.*{reason}"):
        agent(line)
