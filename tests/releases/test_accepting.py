import copy
import datetime
import json
import random
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest

from fwbench import envs
from fwbench.envs import index
from fwbench.releases import storing
from fwbench.releases.accepting import MAX_GROWTH, faults
from fwbench.releases.model import Entry, History, Line, Stamp, Trace
from fwbench.releases.sampling import Sample
from fwbench.releases.stamps import builtin
from fwbench.releases.updating import Updater
from tests.releases.weeks import FRESH, LAST_WEEK, LINE, TODAY, week
from tests.report.samples import cell

LISTED = {f"1.{number}": LAST_WEEK for number in range(4)}
TOMORROW = TODAY + datetime.timedelta(1)


def found(old, new):
    return "\n".join(faults(old, new, {LINE: FRESH}, LISTED, TODAY))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pass", "pass pass due problem"),
        ("pass - due problem", "pass fail fail fail"),
        ("pass fail", "pass! fail!"),
        ("pass! fail", "flaky! fail!"),
        ("pass~! fail~!", "fail fail"),
        ("error broken", "pass pass"),
    ],
)
def test_what_an_update_does_is_accepted(old, new):
    assert found(week(old, LAST_WEEK), week(new)) == ""


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("pass -", "pass", "release 1.1: it is gone"),
        ("pass fail", "pass problem", "release 1.1, `denied_call` in `reference`: its measurement is gone"),
        ("pass fail~", "pass problem", "its measurement is gone"),
        ("fail!", "pass!", "rewrites a confirmed `fail`"),
        ("fail!", "fail", "rewrites a confirmed `fail`"),
        ("fail!", "error", "rewrites a confirmed `fail`"),
        ("pass", "fail!", "rewrites a measured `pass`"),
        ("fail!", "fail~!", "not measured with today's"),
        ("pass", "pass pass~", "not measured with today's"),
        ("pass", "pass - - - -", "release 1.4: the package index does not have it"),
        ("pass -", "pass due", "it is due again"),
        ("pass due", "pass -", "it changed without being tried again"),
    ],
)
def test_nothing_stored_may_be_lost_or_rewritten(old, new, cause):
    assert cause in found(week(old, LAST_WEEK), week(new))


@pytest.mark.parametrize(
    ("version", "fields", "cause"),
    [
        (None, {"python": "3.13"}, "`python`: 3.13"),
        (None, {"updated": TOMORROW}, "is in the future"),
        (None, {"updated": datetime.date(2020, 1, 1)}, "is before the stored"),
        (None, {"traces": {}}, "its origin was `framework`"),
        (
            None,
            {"traces": {("reference", "1.0", "1.1"): Trace({"denied_call": "companion"})}},
            "its origin was",
        ),
        (
            None,
            {"traces": {("reference", "1.1", "1.2"): Trace({"denied_call": "framework"})}},
            "not measured",
        ),
        ("1.1", {"tried": TOMORROW}, "a date in the future"),
        ("1.1", {"date": TODAY}, "its date was"),
        ("1.2", {"date": TOMORROW}, "a date in the future"),
        ("1.2", {"date": TODAY}, "the package index dates it"),
        ("1.2", {"problem": "any"}, "never tried"),
    ],
)
def test_dates_and_origins_must_be_possible(version, fields, cause):
    new = week("pass! fail! -")
    if version:
        new.put(replace(new.releases[version], **fields))
    assert cause in found(week("pass! fail!", LAST_WEEK), new if version else replace(new, **fields))


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """A sound file in `offered`, which adds a release to the one in `store`."""
    noon = datetime.datetime.combine(LAST_WEEK, datetime.time(12), datetime.UTC)
    monkeypatch.setattr(index, "all_releases", lambda name: [envs.Release(each, noon) for each in LISTED])
    fresh = Stamp(builtin().get(LINE.scenario).digest[:10], "today")
    storing.save(week("pass", LAST_WEEK, fresh=fresh), tmp_path / "store")
    storing.save(week("pass fail", fresh=fresh), tmp_path / "offered")
    return tmp_path / "offered/crewai.json"


def test_an_accepted_file_is_written_again_from_its_parsed_form(fwbench, offer, tmp_path):
    text = offer.read_text()
    offer.write_text(
        '{"python": "a first value, which the parser drops", ' + json.dumps(json.loads(text))[1:]
    )
    line = "history accept crewai offered --store store"
    assert fwbench(line)[:2] == (0, "crewai: accepted 1 new release and 1 measured cell\n")
    assert (tmp_path / "store/crewai.json").read_text() == text
    assert fwbench(line)[:2] == (0, "crewai: accepted 0 new releases and 0 measured cells\n")


def link(offer):
    offer.symlink_to(offer.rename(offer.parent.parent / "crewai.json"))


def edit(old, new):
    return lambda offer: offer.write_text(offer.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda offer: offer.with_name("langgraph.json").touch(),
            "langgraph.json: the folder may hold only `crewai.json`",
        ),
        (lambda offer: offer.with_name(".git").mkdir(), ".git: the folder may hold only `crewai.json`"),
        (lambda offer: offer.with_name("a\n::error::b").touch(), "may hold only `crewai.json`"),
        (lambda offer: offer.unlink(), "crewai.json: No such file"),
        (lambda offer: (offer.unlink(), offer.parent.rmdir()), "offered: No such file"),
        (lambda offer: (offer.unlink(), offer.mkdir()), "not a regular file"),
        (link, "not a regular file"),
        (edit('"spans"', " " * MAX_GROWTH + '"spans"'), "it grew by more than"),
        (edit('"traces": [', ""), "not valid JSON"),
        (edit('"crewai"', '"langgraph"'), "the history of `langgraph`"),
        (edit('"format": 2', '"format": 3'), "format 3 is newer"),
        (edit('"fail"', '"fine"'), "`spans[1].verdict`"),
        (edit("the ledger", "\\ud800"), "`spans[1].detail`"),
        (edit('"1.1"', '"one"'), "`releases[1].version`"),
        (edit('"1.1"', '"99"'), "refused for 1 reason\n  release 99: the package index does not have it"),
        (edit("denied_call", "made_up"), "`made_up` in `reference`: it was not measured with today's"),
    ],
)
def test_a_refused_file_leaves_the_store_whole(fwbench, offer, tmp_path, spoil, cause):
    before = {path: path.read_bytes() for path in tmp_path.glob("store/*")}
    spoil(offer)
    status, out, err = fwbench("history accept crewai offered --store store")
    assert (status, out) == (2, "") and cause in err and "\n::" not in err
    assert {path: path.read_bytes() for path in tmp_path.glob("store/*")} == before


@dataclass
class Moody:
    """A bench whose verdicts, errors and failed installs are drawn by lot."""

    lot: random.Random
    stamps: dict

    def sample(self, version, lines, repeat=1, as_of=None):
        problem = "install failed" if self.lot.random() < 0.15 else None
        entries = {}
        for line in sorted(lines):
            usual = random.Random(f"{version} {line}").choice(["pass", "pass", "fail", "broken"])
            verdict = self.lot.choice([usual] * 12 + ["pass", "fail", "broken", "flaky", "error", "error"])
            entries[line] = Entry("error" if problem else verdict, self.stamps[line], str(self.lot.random()))
        tallies = {
            line: {"pass": 1, "fail": repeat} if entry.verdict == "flaky" else {entry.verdict: repeat}
            for line, entry in entries.items()
        }
        results = {line: cell(entry.verdict, tally=tallies[line]) for line, entry in entries.items()}
        environments = {"reference": SimpleNamespace(packages={"other": version})}
        return Sample(entries, results, environments, {line: {} for line in lines}, problem)


@pytest.mark.parametrize("seed", range(8))
def test_every_history_that_update_makes_is_accepted(seed, tmp_path, monkeypatch):
    lot, listed = random.Random(seed), []
    monkeypatch.setattr(index, "all_releases", lambda name: listed)
    monkeypatch.setattr(storing, "save", lambda history, store: None)
    framework, history = envs.load_matrix().framework("crewai"), History("crewai", "3.12", TODAY)
    digests = {Line("reference", name): FRESH for name in "abc"}
    for number in range(12):
        today = TODAY + datetime.timedelta(7 * number)
        noon = datetime.datetime.combine(today, datetime.time(12), datetime.UTC)
        listed += [envs.Release(f"9.{number}.{patch}", noon) for patch in range(lot.randint(0, 2))]
        digests[lot.choice(list(digests))] = Stamp(lot.choice("xxxy"), "adapter")
        old = copy.deepcopy(history)
        updater = Updater(history, framework, Moody(lot, digests), list(digests), tmp_path, 1, today)
        updater.list_releases()
        while (job := updater.next_job()) and lot.random() < 0.95:
            updater.do(job)
        assert list(faults(old, history, digests, {each.version: each.day for each in listed}, today)) == []
    assert history.entries
