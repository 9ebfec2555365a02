import tomllib
from functools import partial

import pytest

from fwbench import catalog, envs
from fwbench.catalog.runs import RUNS
from fwbench.envs import gallery
from fwbench.errors import UserError
from fwbench.render import junit, markdown, page
from fwbench.results import causes
from fwbench.results.table import Table
from tests.report import samples
from tests.report.samples import report

cell = partial(samples.cell, rule="approved")

FILE = """
format = 2
read_on = "1.0"

[[cause]]
scenarios = ["denied_call"]
rules = ["approved"]
text = "It ignores the hook."

[[cause]]
scenarios = ["denied_call"]
features = ["mcp"]
rules = ["approved"]
text = "The server is not asked."

[[cause]]
scenarios = ["denied_call"]
features = ["gallery-graph", "gallery-crew"]
rules = ["approved"]
text = "The node is skipped."
"""


@pytest.fixture
def explain(tmp_path):
    (tmp_path / "acme.toml").write_text(FILE)
    return lambda *cells, **more: causes.explained(report(*cells, **more), tmp_path)


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (cell("fail"), "It ignores the hook."),
        (cell("fail", config="mcp+stream"), "The server is not asked."),
        (cell("fail", version="0.9"), "As read in 1.0, which fails alike: It ignores the hook."),
        (cell("fail", rule="once"), None),
        (cell("fail", rule=None), None),
        (cell("fail", scenario="other"), None),
        (cell("pass"), None),
    ],
)
def test_a_cause_is_given_only_where_it_was_found(explain, result, cause):
    assert explain(result).results[0].cause == cause


@pytest.mark.parametrize(
    ("app", "cause"),
    [
        ("swarm", "As read in `reference`, which fails alike: It ignores the hook."),
        ("crew", "The node is skipped."),
    ],
)
def test_an_app_of_the_gallery_says_when_its_cause_was_read_elsewhere(explain, app, cause):
    red = cell("fail", scenario="denied_call[refund]", config=f"gallery-{app}")
    assert explain(red, environments={"acme-1.0": {"agent_of": "acme"}}).results[0].cause == cause


def test_a_users_own_code_gets_no_cause(explain):
    own = explain(cell("fail"), environments={"acme-1.0": {"target": "--adapter FILE"}})
    assert own.results[0].cause is None


@pytest.mark.parametrize("renderer", [page, markdown, junit])
def test_each_rendering_says_the_cause(explain, renderer):
    assert "It ignores the hook." in renderer.render(Table(explain(cell("fail"))))


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "acme.toml").write_text(FILE.replace("rules", "rule", 1))
    with pytest.raises(UserError, match=r"acme\.toml: unknown key `cause\[0\]\.rule`"):
        causes.load(tmp_path)


def test_an_unknown_rule_is_refused_with_the_nearest(tmp_path):
    (tmp_path / "acme.toml").write_text(FILE.replace("approved", "aproved", 1))
    with pytest.raises(UserError, match="unknown rule `aproved`; did you mean `approved`"):
        causes.load(tmp_path)


def test_the_released_causes_open_with_the_rules_that_they_quoted(root):
    folder, rules = root / "tests/released/febffec/matrix/causes", {}
    for name, known in causes.load(folder).items():
        old = tomllib.loads((folder / f"{name}.toml").read_text("utf-8"))
        for before, after in zip(old["cause"], known.cause, strict=True):
            rules[before.pop("shows")] = after.rules
            assert after.model_dump(exclude_unset=True, exclude={"rules"}) == before
    assert rules["ran twice"] == ["once"]
    assert {"approved", "not-steered"} < set(rules["forbidden effect"])


def test_the_built_in_causes_name_real_scenarios_and_features_of_each_newest_pin():
    scenarios, frameworks = catalog.load().whole.scenarios, envs.load_matrix().frameworks
    runs = {name.partition(".")[0] for name in catalog.load((), RUNS).scenarios}
    assert causes.load().keys() == frameworks.keys()
    for name, known in causes.load().items():
        assert known.read_on == frameworks[name].newest.version
        for cause in known.cause:
            assert {each.partition(".")[0] for each in cause.scenarios} <= scenarios.keys() | runs
            apps = {"gallery", *(app.config for app in gallery.apps(name))}
            assert set(cause.features) <= frameworks[name].features.keys() | apps
