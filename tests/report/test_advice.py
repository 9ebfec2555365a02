import pytest

from fwbench.render.advice import Adviser
from fwbench.results.schema import Configuration
from fwbench.results.table import Table
from tests.report.samples import cell, report

NOT_TRIED = "No remedy was tried here."
DEFAULTS = {"acme-1.0": {"configs": {"async": Configuration(mechanism="", restores_defaults=True)}}}


def advice(asked, *others, baseline=(), environments=None):
    """The sign and the sentence of the first cell."""
    recorded = report(*baseline, environments=environments) if baseline else None
    table = Table(report(asked, *others, environments=environments), recorded)
    [column] = [each for each in table.columns if asked in each.cells.values()]
    adviser = Adviser(table)
    return f"{adviser.sign(column, asked)} {' '.join(adviser.sentences(column, asked))}".strip()


def passing(*configs, **more):
    return [cell("pass", config=config, **more) for config in configs]


def test_the_smallest_remedy_comes_first_and_mere_additions_to_it_are_left_out():
    found = advice(cell("fail"), *passing("a+b", "hardened", "z", "z+stream"))
    assert found == "† Passes with: `z`, `a+b`, `hardened`."


def test_a_remedy_that_keeps_the_red_columns_features_is_named_too():
    found = advice(cell("fail", config="stream"), *passing("reference", "guard", "stream+guard"))
    assert found == "† Passes with: `reference`, `stream+guard`."


def test_a_release_spans_its_environments():
    others = passing("dbos", environment="acme-1.0-dbos", unearned="app-code")
    assert advice(cell("fail"), *others) == "† Passes with: `dbos` (app)."


def test_a_checkout_spans_its_environments_and_no_other_checkouts():
    mine, other = "acme-local-0123abcd", "acme-local-ffffffff"
    local = {name: {"target": "acme@PATH"} for name in (mine, f"{mine}-extras", other)}
    others = [*passing("mcp", environment=f"{mine}-extras"), *passing("guard", environment=other)]
    assert advice(cell("fail", environment=mine), *others, environments=local) == "† Passes with: `mcp`."


def test_a_checkout_is_not_vouched_for_by_the_release_of_the_same_number():
    found = advice(
        cell("fail", environment="mine"), *passing("a"), environments={"mine": {"target": "acme@PATH"}}
    )
    assert found == f"{NOT_TRIED} In release 1.0 it passes with: `a`."


def test_the_baseline_supplies_only_what_the_report_lacks_and_only_for_the_same_scenario():
    baseline = [*passing("stream", "keyed"), *passing("old", digest="d0")]
    found = advice(cell("fail"), cell("fail", config="stream"), baseline=baseline)
    assert found == "† Passes with: `keyed` (from the baseline)."


@pytest.mark.parametrize(
    "other",
    [
        cell("pass", config="a", unearned="unreached"),
        cell("pass", config="a", known_race=True),
        cell("broken", config="a"),
    ],
)
def test_a_pass_that_is_luck_or_was_never_reached_helps_no_more_than_a_red_cell(other):
    assert advice(cell("fail"), other) == "Nothing measured helps (1 other configuration)."


@pytest.mark.parametrize(
    "other", [cell("error", config="a"), cell("n/a", config="a"), cell("pass", config="a", digest="d0")]
)
def test_a_configuration_that_did_not_face_the_scenario_was_not_tried(other):
    assert advice(cell("fail"), other) == NOT_TRIED


def test_an_older_release_points_to_the_newest_in_which_remedies_were_measured():
    later = [*passing("a", version="1.9"), *passing("b", version="1.10"), cell("fail", version="2.0")]
    assert advice(cell("fail"), *later) == f"{NOT_TRIED} In release 1.10 it passes with: `b`."


def test_an_older_release_is_told_when_nothing_helps_in_a_later_one():
    later = [cell("fail", version="2.0", config=config) for config in ("reference", "a", "b")]
    found = advice(cell("fail"), *later)
    assert found == f"{NOT_TRIED} In release 2.0 nothing measured helps (2 other configurations)."


def test_the_features_of_a_release_before_a_regression_are_no_remedy():
    assert advice(cell("fail", version="2.0"), *passing("reference", "hardened")) == NOT_TRIED


def test_a_pass_that_the_defaults_would_fail_says_so_even_if_only_the_baseline_measured_them():
    default = cell("flaky", config="async", tally={"pass": 9, "fail": 1})
    said = "‡ With the framework's default settings it does not pass: `async` (flaky 1/10"
    assert advice(cell("pass"), default, environments=DEFAULTS) == f"{said})."
    assert advice(cell("pass"), baseline=[default], environments=DEFAULTS) == f"{said}, from the baseline)."


def test_a_default_is_not_blamed_for_what_reference_fails_too():
    found = advice(
        cell("pass", config="guard"), cell("fail"), cell("fail", config="async"), environments=DEFAULTS
    )
    assert found == "‡ Without this configuration it does not pass: `reference` (fail)."


def test_a_pass_that_reference_would_fail_says_so():
    found = advice(cell("pass", config="guard"), cell("fail"))
    assert found == "‡ Without this configuration it does not pass: `reference` (fail)."


@pytest.mark.parametrize(
    "cells",
    [
        [cell("pass"), cell("fail", config="stream")],
        [cell("pass", config="async"), cell("fail")],
        [cell("pass", version="2.0"), cell("fail", config="async")],
    ],
)
def test_a_pass_is_not_said_to_depend_on_a_setting_without_a_measurement_that_shows_it(cells):
    assert advice(*cells, environments=DEFAULTS) == ""


def test_a_remedy_names_what_it_turns_red_and_comes_after_one_that_does_no_harm():
    """The run has only the red cell, so the baseline must tell what its configuration passes."""
    red = cell("fail", "a", config="validator")
    verdicts = {"validator": "fail pass", "reference": "pass fail", "stream+validator": "pass pass"}
    recorded = [
        cell(verdict, name, config=config)
        for config, own in verdicts.items()
        for name, verdict in zip("ab", own.split(), strict=True)
    ]
    table = Table(report(red), report(*recorded))
    assert Adviser(table).sentences(table.columns[0], red) == [
        "Passes with: `stream+validator` (from the baseline); `reference` (from the baseline), which turns red `b`."
    ]
