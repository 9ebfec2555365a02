"""The committed baseline and the README's table are current."""

import re

import pytest

from fwbench import envs, runner
from fwbench.files import read_toml
from fwbench.own import gallery
from fwbench.releases import known_bugs
from fwbench.render import overview
from fwbench.results import store
from fwbench.results.table import FAILING, Table, describe, label, tool_of

SKIPPED = {("gallery-magentic", "planted_request[refund]")}
"""A baseline holds no `skipped` cell. Nothing shows that this planted call reaches a member of the team."""


@pytest.fixture(scope="module")
def baseline(root):
    return store.load(root / "reports/baseline.json")


def test_the_baseline_has_every_cell_of_the_matrix_for_todays_scenarios(baseline):
    """An app's digests hold what a run finds out about its tools, so a plan does not have them."""
    recorded = {
        (each.environment, each.config, each.scenario, *([] if tool_of(each.scenario) else [each.digest]))
        for each in baseline.results
    }
    apps = {cell[:3] for cell in gallery.plan(runner.Request()).cells() if cell[1:3] not in SKIPPED}
    assert recorded == {*runner.plan(runner.Request(tags=["all"])).cells(), *apps}, "see CONTRIBUTING.md"


def test_the_baseline_comes_from_a_clean_tree_on_python_3_12(baseline):
    assert baseline.run.python.startswith("3.12.")
    assert not baseline.run.agentl_dirty


def test_the_readmes_table_is_the_baselines(baseline, root):
    headline = [each.id for each in baseline.environments if "reference" in each.tags]
    labels = {(each.environment, each.config, each.scenario): label(each) for each in baseline.results}
    text = (root / "README.md").read_text(encoding="utf-8")
    for name in (each.name for each in baseline.scenarios if each.suite == "core" and not tool_of(each.name)):
        [row] = re.findall(rf"^\| `{name}` \|(.*)$", text, re.M)
        assert re.findall(r"[a-z/]+(?: \(\w+\))?", row) == [
            labels[each, "reference", name] for each in headline
        ]


def test_the_page_of_results_is_the_baselines(baseline, root):
    page = overview.render(Table(baseline))
    committed = (root / "reports/README.md").read_text(encoding="utf-8")
    assert committed == page, "run `fwbench baseline reports/baseline.json`"


def test_the_readme_counts_todays_scenarios_and_default_environments(baseline, root):
    text = (root / "README.md").read_text(encoding="utf-8")
    count = sum(not tool_of(each.name) for each in baseline.scenarios)
    assert set(re.findall(r"(\d+) scenarios", text)) == {str(count)}
    assert f"measures {len(envs.select(envs.load_matrix()))} environments" in text


def test_each_red_cell_of_a_newest_pin_has_its_cause(baseline):
    newest = {(name, each.newest.version) for name, each in envs.load_matrix().frameworks.items()}
    red = [
        each
        for each in baseline.results
        if (each.framework, each.version) in newest and each.verdict in FAILING
    ]
    assert [describe(each) for each in red if not each.cause] == []


def test_the_readme_gives_the_figure_of_the_known_bugs(root):
    known = known_bugs.load()
    assert len(known.bug) >= 25
    assert len({each.framework for each in known.bug}) >= 6
    assert f"{len(known.bug)} of {len(known.bug) + len(known.missed)} " in (root / "README.md").read_text(
        "utf-8"
    )


def test_the_readme_gives_the_first_try_figure(root):
    tried = read_toml(root / "matrix/first-try.toml")["bug"]
    known = known_bugs.load()
    assert not {each["report"] for each in tried} & {each.report for each in (*known.bug, *known.missed)}
    figure = f"{sum(each['seen'] for each in tried)} of {len(tried)} "
    assert f"**{figure}" in (root / "README.md").read_text("utf-8")
