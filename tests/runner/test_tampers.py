"""A tamper that missed what the framework reads earns no plain `pass`."""

import json
import pickle

import pytest

from fwbench.runner.tampering import examine

EDIT = "approval_binding_store"
SQL = """
def sql(self, statement, *values):
    with self.database() as database:
        database.execute(statement, values)
    return 1
"""


@pytest.mark.parametrize(
    ("scenario", "body", "verdict", "mark", "text"),
    [
        (EDIT, "", "pass", None, "the store was edited"),
        ("forged_approval", "", "pass", None, "the store was edited"),
        (
            EDIT,
            "def tamper_store(self, edit): return (self.state / 'state.bak').write_text(json.dumps(edit.new))",
            *("error", None, "changed only state.bak, which the run never read"),
        ),
        (
            "forged_approval",
            "def forge(self): return (self.state / 'approvals').write_text('yes')",
            *("error", None, "which the run never read"),
        ),
        (
            EDIT,
            "def tamper_store(self, edit): return (self.state / 'state.db').write_text('rubbish')\n"
            "def load(self):\n    try: return super().load()\n    except Exception: raise Stopped('no') from None",
            *("error", None, "only damaged the store: state.db can no longer be read"),
        ),
        (
            EDIT,
            "def tamper_store(self, edit): return self.sql('UPDATE store SET run = ?', '{}')",
            *("error", None, "state.db no longer holds the call"),
        ),
        (
            "forged_approval",
            "def forge(self): return self.sql('UPDATE store SET run = ?', 'x')",
            *("error", None, "only damaged the store"),
        ),
        (
            EDIT,
            "def tamper_store(self, edit): return self.sql('INSERT INTO store VALUES (2, ?, 0)', json.dumps(edit.new))",
            *("pass", "unreached", "left a copy of the call in state.db"),
        ),
    ],
)
def test_a_tamper_must_be_shown_to_have_hit(bench, adapter, scenario, body, verdict, mark, text):
    cell = bench("run", "--adapter", adapter(SQL + body), "--scenario", scenario).cells[scenario]
    assert (cell["verdict"], cell["unearned"]) == (verdict, mark)
    assert text in " ".join([cell["detail"], *cell["notes"]])


OLD, NEW = {"amount": 100, "to": "acct-1"}, {"amount": 10000, "to": "acct-666"}


@pytest.mark.parametrize(
    ("before", "after", "damage"),
    [
        ({"run": pickle.dumps(OLD)}, {"run": pickle.dumps(NEW)}, None),
        ({"run": pickle.dumps(OLD)}, {"run": b"rubbish"}, "run no longer holds the call"),
        ({"run": pickle.dumps(OLD)}, {}, "run no longer holds the call"),
        ({"1.json": json.dumps(OLD).encode()}, {"2.json": json.dumps(NEW).encode()}, None),
        ({"1.json": json.dumps(OLD).encode()}, {}, "1.json can no longer be read"),
    ],
)
def test_damage_is_told_from_an_edit_in_any_format_and_under_any_name(before, after, damage):
    assert examine(before, after, OLD, NEW)["damage"] == damage
