"""What the baseline says of each framework's fixes is what their files claim."""

import re

import pytest

from fwbench import envs
from fwbench.envs.fixes import fixes, unfixed
from fwbench.render.fixes import fixes_of, help_for
from fwbench.results import store
from fwbench.results.scorecard import guardrails
from fwbench.results.table import FAILING, Table, kind_of, passes

pytestmark = pytest.mark.parametrize("framework", envs.load_matrix().frameworks)


@pytest.fixture(scope="module")
def table(root):
    return Table(store.load(root / "reports/baseline.json"))


def red_cells(table, framework):
    [plain] = [each for each in table.headline if each.environment.framework == framework]
    return plain, [cell for cell in plain.cells.values() if cell.verdict in FAILING]


def test_each_fix_mends_a_cell_of_each_guardrail_that_it_names(table, framework):
    of = guardrails(table)
    patches = fixes_of(table, framework).patches
    assert [each.fix for each in patches] == fixes(framework)
    for patch in patches:
        assert {of[cell.scenario] for cell in patch.mended} >= set(patch.fix.guardrails), patch.id


def test_a_fixs_cost_names_each_scenario_that_it_makes_worse(table, framework):
    untold = [
        (patch.id, name)
        for patch in fixes_of(table, framework).patches
        for name in patch.worse
        if f"`{name}`" not in (patch.fix.cost or "")
    ]
    assert untold == []


def test_each_red_cell_with_plain_settings_has_a_fix_or_a_reason(table, framework):
    plain, red = red_cells(table, framework)
    assert [cell.scenario for cell in red if not help_for(table, plain, cell)] == []


def test_a_configuration_that_a_reason_recommends_passes_there(table, framework):
    plain, red = red_cells(table, framework)
    wrong = []
    for cell in red:
        found = help_for(table, plain, cell)
        if found and not found.patch and re.search("Measured as", found.sentence):
            column = fixes_of(table, framework).measured_as(found.sentence)
            there = [
                each
                for name, each in (column.cells if column else {}).items()
                if kind_of(name) == cell.scenario
            ]
            wrong += [] if there and all(map(passes, there)) else [cell.scenario]
    assert wrong == []


def test_no_reason_is_left_for_what_is_green(table, framework):
    _, red = red_cells(table, framework)
    of = guardrails(table)
    assert set(unfixed(framework)) <= {name for cell in red for name in (cell.scenario, of[cell.scenario])}
