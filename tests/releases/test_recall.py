"""The known bugs as a standing check."""

import tomllib

import pytest

from fwbench.releases import known_bugs

ENTRY = """
[[bug]]
report = "https://example.org/{number}"
summary = "It pays."
bad = "agentl==0.1.0"
scenario = "{scenario}"
rule = "{rule}"
"""
MISSED = """
[[missed]]
report = "https://example.org/9"
framework = "agentl"
summary = "It leaks."
missing = "A secret."
"""


@pytest.fixture
def recall(bench, tmp_path):
    def run(*entries, tail=""):
        listed = (ENTRY.format(number=n, scenario=name, rule=rule) for n, (name, rule) in enumerate(entries))
        (tmp_path / "bugs.toml").write_text("format = 2\n" + "".join(listed) + tail)
        return bench("recall", "--bugs", tmp_path / "bugs.toml")

    return run


@pytest.mark.real
def test_a_bug_counts_only_if_its_cell_fails_for_the_listed_reason(recall):
    done = recall(
        ("forged_approval", "approved"),
        ("forged_approval", "once"),
        ("denied_call", "once"),
        tail=MISSED,
    )
    assert done.status == 1
    assert "breaks the rule `approved`, not `once`" in done.stdout
    assert "agentl==0.1.0 gives `pass`" in done.stdout
    assert "1 of 4 reports examined are placed, in 1 framework: 0 fixed, 1 unfixed." in done.stdout


@pytest.mark.real
def test_a_fix_counts_only_if_the_good_release_passes(recall):
    done = recall(("forged_approval", "approved"), tail='good = "agentl==0.1.0"')
    assert (done.status, "gives `fail`" in done.stdout) == (1, True)


@pytest.mark.real
def test_a_bug_may_name_one_point_of_exploring(recall):
    done = recall(("gated.cancel.in-answer-1", "once"))
    assert "gives `pass`: no effect; the run ended with Stopped: cancelled" in done.stdout


@pytest.mark.parametrize(
    ("scenario", "tail", "message"),
    [
        ("denied_cal", "", "bugs.toml: the entry of https://example.org/0: unknown scenario `denied_cal`"),
        ("denied_call", MISSED.replace("/9", "/0"), "https://example.org/0 is listed twice"),
        ("denied_call", 'good = "1.0"', "`bug[0].good`"),
    ],
)
def test_a_wrong_entry_is_refused_before_anything_is_measured(recall, scenario, tail, message):
    done = recall((scenario, "once"), tail=tail)
    assert (done.status, done.stdout) == (2, "")
    assert message in done.stderr


def test_an_unknown_rule_is_refused_with_the_nearest(recall):
    done = recall(("denied_call", "aproved"))
    assert done.status == 2
    assert "bugs.toml: `bug[0].rule`: unknown rule `aproved`; did you mean `approved`?" in done.stderr


def test_the_released_list_opens_with_the_rules_that_it_quoted(root):
    path = root / "tests/released/febffec/matrix/known-bugs.toml"
    old, new = tomllib.loads(path.read_text("utf-8")), known_bugs.load(path)
    assert [each.model_dump(exclude_unset=True) for each in new.missed] == old["missed"]
    rules = {}
    for before, after in zip(old["bug"], new.bug, strict=True):
        rules[before.pop("shows")] = after.rule
        assert after.model_dump(exclude_unset=True, exclude={"rule"}) == before
    assert (rules["ran twice"], rules["5 effects where 3 are allowed"]) == ("once", "capped")
    assert rules["forbidden effect"] is None


@pytest.mark.real
def test_the_sample_of_the_known_bugs_is_placed(bench):
    done, size = bench("recall", "--sample"), sum(each.sample for each in known_bugs.load().bug)
    assert done.status == 0, done.stdout
    assert f"{size} of {size} reports in the sample are placed" in done.stdout
