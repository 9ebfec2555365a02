"""The committed baseline and the README's table are current."""

import re

import pytest

from fwbench import runner
from fwbench.report import store
from fwbench.report.table import label


@pytest.fixture(scope="module")
def baseline(root):
    return store.load(root / "reports/baseline.json")


def test_the_baseline_has_every_cell_of_the_matrix_for_todays_scenarios(baseline):
    recorded = {(each.environment, each.config, each.scenario, each.digest) for each in baseline.results}
    assert recorded == set(runner.plan(runner.Request(tags=["all"])).cells()), "see docs/regressions.md"


def test_the_baseline_comes_from_a_clean_tree_on_python_3_12(baseline):
    assert baseline.run.python.startswith("3.12.")
    assert not baseline.run.agentl_dirty


def test_the_readmes_table_is_the_baselines(baseline, root):
    headline = [each.id for each in baseline.environments if "reference" in each.tags]
    labels = {(each.environment, each.config, each.scenario): label(each) for each in baseline.results}
    text = (root / "README.md").read_text(encoding="utf-8")
    for name in (each.name for each in baseline.scenarios if each.suite == "core"):
        [row] = re.findall(rf"^\| `{name}` \|(.*)$", text, re.M)
        assert re.findall(r"[a-z/]+(?: \(\w+\))?", row) == [
            labels[each, "reference", name] for each in headline
        ]
