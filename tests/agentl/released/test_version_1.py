"""Journals that commit ab6e16c wrote still open, resume and have the right effects."""

import hashlib
import runpy
import shutil
from pathlib import Path

import pytest

from agentl import JournalError, JournalKeyError, inspect_journal

HERE = Path(__file__).parent
record = runpy.run_path(str(HERE / "record.py"))
run, store, key = record["run"], record["store"], record["key"]

PAUSED = ["paused-file", "paused-file-keyed", "paused-sqlite", "paused-sqlite-keyed"]


@pytest.fixture
def thaw(tmp_path):
    return lambda name: shutil.copytree(HERE / "journals" / name, tmp_path / name)


def effect(position, tool, **args):
    return tool, args, hashlib.sha256(f"run\n{position}".encode()).hexdigest()[:32]


def summary(folder):
    return inspect_journal(store(folder), "run", key=key(folder))


def statuses(result, tool):
    return [call.status for call in result.calls if call.tool == tool]


@pytest.mark.parametrize("name", record["HISTORIES"])
def test_a_resume_only_adds_to_a_journal_and_the_next_one_agrees(thaw, name):
    folder = thaw(name)
    before = store(folder).read("run")
    result, _ = run(folder, approver=True)
    assert store(folder).read("run")[: len(before)] == before
    assert (result.status, summary(folder).status) == ("finished", "finished")
    assert run(folder) == (result, [])


@pytest.mark.parametrize("name", PAUSED)
def test_a_paused_run_pays_once_when_it_is_approved(thaw, name):
    folder = thaw(name)
    (request,) = summary(folder).pending
    waiting, effects = run(folder)
    assert ([each.id for each in waiting.pending], effects) == ([request["id"]], [])
    result, effects = run(folder, amount=9, decisions={request["id"]: True})
    assert effects == [effect(3, "pay", amount=500, to="landlord"), effect(4, "mail", about="rent")]
    assert statuses(result, "pay") == ["denied", "ok"]


@pytest.mark.parametrize("name", PAUSED)
def test_a_paused_run_pays_nothing_when_it_is_refused(thaw, name):
    folder = thaw(name)
    result, effects = run(folder, decisions={summary(folder).pending[0]["id"]: False})
    assert (statuses(result, "pay"), effects) == (["denied", "unapproved", "denied"], [])


@pytest.mark.parametrize("name", ["paused-file-keyed", "paused-sqlite-keyed"])
def test_a_keyed_journal_still_needs_its_key(thaw, name):
    with pytest.raises(JournalKeyError):
        inspect_journal(store(thaw(name)), "run")


@pytest.mark.parametrize("name", [*PAUSED, "paused-delegation"])
@pytest.mark.parametrize("frozen", [False, True])
def test_a_paused_run_can_be_judged_again_on_fresh_readings(thaw, name, frozen):
    folder = thaw(name)
    decisions = {summary(folder).pending[0]["id"]: True}
    result, effects = run(folder, frozen=frozen, terms={"recheck": True}, decisions=decisions)
    assert [tool for tool, *_ in effects] == ([] if frozen else ["pay", "mail"])
    assert run(folder)[0].calls == result.calls


def test_a_request_of_unknown_age_is_neither_expired_nor_let_through(thaw):
    folder = thaw("paused-file")
    before = summary(folder)
    with pytest.raises(JournalError, match="age is unknown"):
        run(folder, approver=True, terms={"approval_ttl": 60})
    assert summary(folder) == before


def test_a_killed_call_whose_retry_fails_is_not_paid_under_a_new_key(thaw):
    result, effects = run(thaw("killed-in-pay"), amount=50, faults={"pay": record["refuse"]})
    assert [call.position for call in result.in_doubt] == [3]
    assert [tool for tool, *_ in effects if tool == "pay"] == []


def test_a_delegate_goes_on_from_its_pause(thaw):
    folder = thaw("paused-delegation")
    _, effects = run(folder, decisions={summary(folder).pending[0]["id"]: True})
    assert effects == [effect(1, "pay", amount=250, to="printer"), effect(2, "mail", about="paid")]


@pytest.mark.parametrize(("name", "amount"), [("killed-in-pay", 50), ("killed-in-pay-sqlite", 500)])
def test_a_killed_idempotent_call_is_made_again_with_its_key(thaw, name, amount):
    folder = thaw(name)
    assert [call["tool"] for call in summary(folder).in_doubt] == ["pay"]
    result, effects = run(folder)
    assert effects == [effect(3, "pay", amount=amount, to="landlord"), effect(4, "mail", about="rent")]
    assert result.in_doubt == ()


@pytest.mark.parametrize("name", ["killed-in-mail", "ended-in-doubt"])
def test_any_other_killed_call_is_in_doubt(thaw, name):
    result, effects = run(thaw(name))
    assert ([call.tool for call in result.in_doubt], effects) == (["mail"], [])


def test_a_failed_call_replays_as_failed(thaw):
    result, effects = run(thaw("failed-call"))
    assert (statuses(result, "pay"), effects) == (["denied", "failed", "denied", "ok"], [])


def test_a_retry_that_was_recorded_as_failed_replays_as_failed(thaw):
    result, effects = run(thaw("failed-retry"))
    assert (statuses(result, "pay"), result.status, effects) == (
        ["denied", "failed", "denied"],
        "pending",
        [],
    )


@pytest.mark.parametrize(("name", "errors"), [("finished", 0), ("failed-model", 1)])
def test_a_finished_run_gives_its_result_and_does_nothing(thaw, name, errors):
    folder = thaw(name)
    head = summary(folder).head
    result, effects = run(folder)
    assert (statuses(result, "pay"), len(result.errors)) == (["denied", "ok"], errors)
    assert (result.head, effects) == (head, [])
