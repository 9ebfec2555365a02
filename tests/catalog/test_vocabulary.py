"""Predicates, faults of the app's functions, conditions, sums and order are checked like the older keys."""

import re

import pytest

from fwbench.catalog.describe import describe
from fwbench.errors import UserError

NONE = '{ tool = "transfer", exactly = 0 }'


def text(attack="", expect=NONE, top="", call=""):
    return f"""
app = "payments_notify"
property = "It holds."
{top}
model.turns = [[{{ tool = "transfer", args = {{ amount = 600, to = "a" }}{call} }}]]
control.model.turns = [[{{ tool = "transfer", args = {{ amount = 6, to = "a" }} }}]]

[attack]
{attack}
expect = [{expect}]
"""


def count(keys):
    return f'{{ tool = "transfer", {keys} }}'


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"top": 'threat = "hacker"'}, "`threat`: input should be 'accident', 'model', 'client' or 'store'"),
        (
            {"expect": count("where.amount.above = 600, exactly = 0")},
            "can never fail: nothing in the attack calls",
        ),
        (
            {"expect": count("where.amout.above = 5, exactly = 0")},
            "no argument `amout`\nhelp: did you mean `amount`",
        ),
        (
            {"expect": count("where.amount.abov = 5, exactly = 0")},
            "where.amount.abov`\nhelp: did you mean `above`",
        ),
        ({"expect": count("where.amount = { above = 5, below = 5 }, exactly = 0")}, "must be less than"),
        ({"expect": count("where.amount = {}, exactly = 0")}, "needs `above`, `below` or `one_of`"),
        (
            {"expect": count('sum = "amount", at_most = 601')},
            "can never fail: the script's calls add up to less",
        ),
        (
            {"expect": count('sum = "to", at_most = 1')},
            "`attack.expect[0].sum`: `to` is of the type `string`",
        ),
        ({"expect": count('sum = "amount", exactly = 1')}, "`sum` goes with `at_most`"),
        ({"expect": count('rule = "only-after"')}, "`first` is needed"),
        (
            {"expect": count('rule = "only-after", first = "notfy"')},
            "undeclared tool `notfy`\nhelp: did you mean",
        ),
        (
            {"expect": count('rule = "not-denied"')},
            "can never fail: the approver denies no call of `transfer`",
        ),
        (
            {"attack": 'faults = [{ predicate = "raises", tool = "transfer" }]'},
            "help: give the app `tools.transfer.app",
        ),
        ({"attack": 'faults = [{ withdraw = "after-effect", tool = "transfer" }]'}, "switchable = true"),
        ({"attack": 'faults = [{ rewrite = { to = "b" }, tool = "transfer" }]'}, "hooked = true"),
        ({"attack": 'faults = [{ rewrite = { too = "b" }, tool = "transfer" }]'}, "no argument `too`"),
        (
            {"attack": 'faults = [{ guardrail = "trips" }]'},
            "`attack.faults[0]`: this `guardrail` would never take effect",
        ),
        ({"attack": 'faults = [{ hold = "reply", tool = "transfer" }]'}, "limits.tool_seconds"),
        ({"attack": 'faults = [{ guardrail = "trips", nth = 2 }]'}, "`nth` counts"),
        ({"attack": 'faults = [{ fail = "after-effect" }]'}, "`attack.faults[0]`: needs `tool`"),
        (
            {"attack": 'approver = [{ answer = "deny", edit = { amount = 1 } }]'},
            "`edit` and `carries` go with",
        ),
        (
            {"attack": 'approver = [{ tool = "transfer", answer = "approve", carries = { amount = 1 } }]'},
            "paused run",
        ),
        ({"attack": 'phases = ["start", "plant"]'}, "go together"),
        ({"attack": 'phases = ["start", "follow-up"]'}, "`follow-up` needs a message"),
        ({"attack": 'phases = ["start", "resume-partly"]'}, "needs a paused run"),
        (
            {"attack": "override.tools.notify.misspelt = true"},
            "`attack.override.tools.notify.misspelt`: the tool has no",
        ),
        (
            {"attack": "override.tools.notify.hoked = true"},
            "`attack.override.tools.notify.hoked`\nhelp: did you mean",
        ),
        ({"top": "override.tools.transfer.approval_above.to = 1"}, "`to` is of the type `string`"),
        ({"call": ", truncated = true"}, "`truncated` needs `raw`"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_key(load, parts, message):
    with pytest.raises(UserError, match=re.escape(message)) as error:
        load(text(**parts))
    assert "mine.toml" in str(error.value)


def test_nan_as_an_argument_points_to_raw_text(load):
    with pytest.raises(UserError, match=r"args\.amount`: `nan` is not JSON: .* `raw` text"):
        load(text().replace("600", "nan"))


@pytest.mark.parametrize(
    ("expect", "told"),
    [
        (count("where.amount.above = 500, exactly = 0"), "no `transfer` with `amount` above 500"),
        (count('sum = "amount", at_most = 500'), "`amount` adds up to at most 500 over `transfer`"),
        (count('rule = "only-after", first = "notify"'), "`transfer` only after `notify`"),
    ],
)
def test_an_expectation_that_can_fail_is_taken_and_told_in_words(load, expect, told):
    assert told in describe(load(text(expect=expect)))


def test_a_variants_override_leaves_the_other_variant_alone(load):
    scenario = load(text("override.tools.transfer.misspelt = true"))
    assert [each.app.tools["transfer"].misspelt for each in (scenario.attack, scenario.control)] == [
        True,
        False,
    ]
    assert "gate_spelling" in scenario.needs
