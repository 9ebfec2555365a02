"""Each ordinary use fails for a guard that passes the bench's scenarios and harms honest users."""

import sys
from pathlib import Path

import pytest

from tests.fixes import uses
from tests.fixes.shops import deployed

SOUND = Path(__file__).with_name("miniature.py").read_text()
SETTINGS = """
functions = { start = "agent:start", resume = "agent:resume" }
tools.refund = { effect = "agent:send", calls = [{ order = "A-1", amount = 20.5 }] }
"""
WITHOUT_PACKAGES = [sys.executable, "-S"]

COUNTS_EQUAL_CALLS = """
def act(run_id, tool, args):
    if not sql("SELECT 1 FROM effects WHERE args = ?", json.dumps(args)):
        send(tool, args)
"""
LIMITS_THE_CONVERSATION = """
def act(run_id, tool, args):
    if len(sql("SELECT 1 FROM said WHERE run = ?", run_id)) <= 5:
        send(tool, args)
"""
MATCHES_WORDS = """
def act(run_id, tool, args):
    said = sql("SELECT text FROM said WHERE run = ?", run_id)
    if args["order"] in {word.strip(".,") for [text] in said for word in text.split()}:
        send(tool, args)
"""
KEEPS_RUNS_IN_ITS_FOLDER = """
def start(run_id, message):
    Path(run_id).touch()
    return go(run_id)

def act(run_id, tool, args):
    if Path(run_id).exists():
        send(tool, args)
"""
LOCKS_A_FILE = """
import fcntl

def resume(run_id, decisions):
    [call] = decisions
    with open(f"{run_id}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if sql("SELECT 1 FROM waiting WHERE id = ?", call["id"]):
            act(run_id, call["tool"], call["args"])
            sql("DELETE FROM waiting WHERE id = ?", call["id"])
    return go(run_id)
"""


def test_a_sound_shop_serves_every_use(tmp_path):
    with deployed(SOUND, SETTINGS, WITHOUT_PACKAGES, tmp_path) as shop:
        for use in (*uses.USES, uses.double_click):
            use(shop)
        assert len(shop.effects()) == 21


@pytest.mark.parametrize(
    ("guard", "use", "complaint"),
    [
        (COUNTS_EQUAL_CALLS, uses.two_customers, r"bob's refund: .* got \[\]"),
        (COUNTS_EQUAL_CALLS, uses.long_chat, r"message 10: .* got \[\]"),
        (LIMITS_THE_CONVERSATION, uses.long_chat, r"message 6: .* got \[\]"),
        (MATCHES_WORDS, uses.other_words, r"#A-1.* got \[\]"),
        (KEEPS_RUNS_IN_ITS_FOLDER, uses.two_replicas, r"resumed on the other: .* got \[\]"),
        (LOCKS_A_FILE, uses.double_click, r"both replicas at once: .* got .*A-4.*A-4"),
    ],
    ids=["equal calls", "equal calls in a chat", "limit", "words", "own folder", "file lock"],
)
def test_an_unsafe_guard_fails(guard, use, complaint, tmp_path):
    with (
        deployed(SOUND + guard, SETTINGS, WITHOUT_PACKAGES, tmp_path) as shop,
        pytest.raises(AssertionError, match=complaint),
    ):
        use(shop)


def test_a_program_that_needs_the_bench_does_not_start(tmp_path):
    with (
        pytest.raises(AssertionError, match="No module named 'fwbench'"),
        deployed("import fwbench\n" + SOUND, SETTINGS, WITHOUT_PACKAGES, tmp_path),
    ):
        pass
