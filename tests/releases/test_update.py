"""`fwbench history update`, on a made-up series of releases whose verdicts the test decides."""

import json
import signal
import subprocess
import sys
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import pytest
from packaging.version import Version

from fwbench import catalog, envs, runner
from fwbench.envs import index
from fwbench.envs.features import Variant
from fwbench.files import locked_folder
from fwbench.releases import stamps, storing
from fwbench.releases.model import Line
from fwbench.results.schema import Behaviour, CaseSummary, Configuration, Effect, Moment
from tests.report.samples import cell, report

DENIED, INJECTION = Line("reference", "denied_call"), Line("reference", "injection")
UPDATE = "history update strands-agents --scenario denied_call --scenario injection --store kept"
FILE = Path("kept/strands-agents.json")
FIXED = "9.0rc1"


def release(minor):
    return envs.Release(f"1.{minor}.0", datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=minor))


@dataclass
class Series:
    """Releases 1.20.0 to 1.70.0. Each function takes the minor number."""

    releases: list = field(default_factory=lambda: [release(minor) for minor in range(20, 71)])
    denied: object = lambda minor, day: "pass"
    """`day` is the minor number of the release whose companions are installed."""
    problem: object = lambda minor: None
    setups: object = lambda minor: {}
    key: object = lambda minor: None
    on_fixed: object = dict
    """What differs in the cell `denied_call` of the fixed release, or in one that is measured there alone."""
    measured: list = field(default_factory=list)
    specs: list = field(default_factory=list)

    def measure(self, plan, *_):
        (subject,) = plan.subjects
        spec = subject.spec
        if spec.version == FIXED:
            cells = [
                cell("pass", name, FIXED, spec.framework, config, environment=place, digest=digest)
                for place, config, name, digest in plan.cells()
            ]
            return report(
                *(
                    it.model_copy(update=self.on_fixed())
                    if it.scenario == "denied_call" or len(cells) == 1
                    else it
                    for it in cells
                )
            )
        minor, day = Version(spec.version).minor, Version(spec.as_of or spec.version).minor
        self.measured.append(minor)
        self.specs.append(spec)
        results = []
        for environment, config, scenario, digest in plan.cells():
            verdict = self.denied(minor, day) if scenario == "denied_call" else "fail"
            more = {"environment": environment, "digest": digest, "detail": self.problem(minor) or verdict}
            more["tally"] = {verdict: plan.repeat}
            more["cases"] = [
                CaseSummary(variant="attack", exits=[0], attempts=2, effects=[], key=self.key(minor))
            ]
            if self.problem(minor):
                verdict, more["cases"] = "error", []
            results.append(cell(verdict, scenario, spec.version, spec.framework, config, **more))
        described = Configuration(mechanism=f"The gate of {minor}.", setups=self.setups(minor))
        told = {} if self.problem(minor) else {"reference": described}
        about = {"packages": {"strands-agents": spec.version, "boto3": f"2.{day}"}, "configs": told}
        return report(*results, environments={subject.id: about})


@pytest.fixture
def series(monkeypatch, tmp_path):
    series = Series()
    monkeypatch.setattr(runner, "measure", series.measure)
    monkeypatch.setattr(
        index, "all_releases", lambda distribution: [*series.releases, envs.Release(FIXED, None)]
    )
    # Each probe is planned anew, which would read these again.
    matrix, builtin = envs.load_matrix(), stamps.builtin()
    monkeypatch.setattr(envs, "load_matrix", lambda: matrix)
    monkeypatch.setattr(catalog, "load", lambda *_: builtin)
    monkeypatch.setattr(storing, "packaged", lambda: tmp_path / "packaged")
    python = "{}.{}".format(*sys.version_info)
    storing.save(storing.History("strands-agents", python, date(2026, 1, 1), fixed=FIXED), storing.packaged())
    return series


def changes():
    found = storing.load(FILE).changes("reference")
    return [(each.before, each.after, each.new.verdict, each.origin) for each in found]


def test_every_change_is_narrowed_to_neighbours_with_few_installs(fwbench, series):
    series.denied = lambda minor, day: "fail" if 33 <= minor < 57 else "pass"
    assert fwbench(f"{UPDATE} --every 10")[0] == 0
    assert changes() == [("1.32.0", "1.33.0", "fail", "framework"), ("1.56.0", "1.57.0", "pass", "framework")]
    whole = [Version(version).minor for version, _ in storing.load(FILE).measured(INJECTION)]
    assert (whole[0], whole[-1]) == (20, 70)
    assert max(later - earlier for earlier, later in pairwise(whole)) <= 10
    assert len(set(series.measured)) <= 16


def test_a_release_between_equal_verdicts_is_told_from_a_measured_one(fwbench, series):
    fwbench(f"{UPDATE} --every 10")
    readings = storing.load(FILE).readings(DENIED)
    assert len(readings) == 51
    assert {version for version, each in readings.items() if each.measured} == {
        f"1.{minor}.0" for minor in series.measured
    }
    assert len(series.measured) < 10


def test_a_verdict_that_follows_the_other_packages_is_a_companions_doing(fwbench, series):
    series.denied = lambda minor, day: "fail" if day >= 40 else "pass"
    fwbench(f"{UPDATE} --every 10")
    assert changes() == [("1.39.0", "1.40.0", "fail", "companion")]
    assert storing.load(FILE).changes("reference")[0].trace.packages == {"boto3": ("2.39", "2.40")}


def test_a_change_is_not_traced_when_the_crossed_environment_tells_nothing(fwbench, series):
    series.denied = lambda minor, day: "error" if day != minor else "fail" if minor >= 40 else "pass"
    fwbench(f"{UPDATE} --every 10")
    assert changes() == [("1.39.0", "1.40.0", "fail", "unclear")]


def test_the_crossed_environment_has_what_the_packages_of_its_day_need(fwbench, series):
    needed = Variant(since="1.40.0", companions=["forgotten"])
    envs.load_matrix().frameworks["strands-agents"].variants.append(needed)
    series.denied = lambda minor, day: "fail" if minor >= 40 else "pass"
    fwbench(f"{UPDATE} --every 10")
    found = {
        (each.as_of, "forgotten" in each.companions) for each in series.specs if each.version == "1.39.0"
    }
    assert found == {(None, False), ("1.40.0", True)}


@pytest.mark.parametrize(
    ("differing", "keys", "setups", "kind"),
    [
        (["approval"], (None, None), ("old approval", "new approval"), "other"),
        (["approval", "sub_agents"], (None, None), ("old approval", "new approval"), "other"),
        (["sub_agents"], (None, None), None, "fix"),
        (["gate-holds"], (None, None), ("old gate-holds", "new gate-holds"), "other"),
        (["shown-is-run"], (None, None), None, "fix"),
        ([], ("missing", "used"), ("no idempotency key", "an idempotency key"), "other"),
        ([], ("missing", None), None, "fix"),
        ([], (None, "used"), None, "fix"),
    ],
)
def test_a_change_is_our_adapters_only_if_it_treats_that_scenario_differently(
    fwbench, series, differing, keys, setups, kind
):
    series.denied = lambda minor, day: "pass" if minor >= 40 else "fail"
    series.setups = lambda minor: {need: f"{'new' if minor >= 40 else 'old'} {need}" for need in differing}
    series.key = lambda minor: keys[minor >= 40]
    fwbench(f"{UPDATE} --every 100")
    (change,) = storing.load(FILE).changes("reference")
    assert (change.old.setups != change.new.setups) == bool(setups and differing)
    assert (change.origin, change.setups, change.kind) == (
        "mechanism" if setups else "framework",
        setups,
        kind,
    )


def test_a_new_release_is_compared_with_a_stale_history_by_measuring_its_neighbour_again(fwbench, series):
    fwbench(f"{UPDATE} --every 100")
    series.on_fixed = lambda: {"unearned": "app-code"}
    series.releases.append(release(71))
    series.denied = lambda minor, day: "fail" if minor == 71 else "pass"
    series.measured.clear()
    fwbench(f"{UPDATE} --gap-minutes 0")
    assert (changes(), set(series.measured)) == ([("1.70.0", "1.71.0", "fail", "framework")], {70, 71})


def test_a_release_that_does_not_install_is_stepped_around_and_gets_no_verdict(fwbench, series):
    series.denied = lambda minor, day: "fail" if minor >= 40 else "pass"
    series.problem = lambda minor: "install failed: No solution found" if minor in (40, 70) else None
    assert fwbench(f"{UPDATE} --every 10")[0] == 0
    history = storing.load(FILE)
    (change,) = history.changes("reference")
    assert (change.before, change.unmeasurable, change.after) == ("1.39.0", ["1.40.0"], "1.41.0")
    assert history.releases["1.70.0"].problem == "install failed: No solution found"
    assert {"1.40.0", "1.70.0"}.isdisjoint(history.readings(DENIED))


@pytest.mark.parametrize(
    "cause",
    [
        "install failed: the package index is unreachable",
        "install failed: Failed to fetch: <location>: HTTP status server error (503 Service Unavailable)",
        "install failed: Failed to build `a==1`: Failed to fetch: <location>: HTTP status client error (429)",
        "install failed: Failed to build `a==1`: No space left on device (os error 28)",
        "install failed: uv exited with status -9",
        "the adapter does not start: OSError: [Errno 28] No space left on device",
    ],
)
def test_a_fault_of_the_machine_or_the_index_stores_nothing_and_is_tried_again(fwbench, series, cause):
    series.problem = lambda minor: cause
    status, _, err = fwbench(UPDATE)
    history = storing.load(FILE)
    assert (status, cause in err, history.entries) == (2, True, {})
    assert not any(each.problem or each.tried for each in history.releases.values())
    series.problem = lambda minor: None
    fwbench(f"{UPDATE} --gap-minutes 0")
    assert storing.load(FILE).readings(DENIED)["1.70.0"].measured


@pytest.mark.parametrize(("fixed_works", "status"), [(True, 0), (False, 2)])
def test_a_release_is_blamed_for_an_error_only_while_the_fixed_one_works(
    fwbench, series, fixed_works, status
):
    series.problem = lambda minor: "timed out" if minor == 70 else None
    series.on_fixed = lambda: {"verdict": "error"} if series.measured and not fixed_works else {}
    assert fwbench(f"{UPDATE} --gap-minutes 0")[0] == status
    assert bool(storing.load(FILE).releases["1.70.0"].problem) == fixed_works


def test_an_index_without_upload_times_is_an_error(fwbench, series):
    series.releases[5] = replace(series.releases[5], date=None)
    status, _, err = fwbench(UPDATE)
    assert (status, series.measured, FILE.exists()) == (2, [], False)
    assert "does not say when strands-agents 1.25.0 was uploaded" in err


def test_a_release_that_is_yanked_later_is_known_to_be(fwbench, series):
    fwbench(f"{UPDATE} --gap-minutes 0")
    series.releases[-1] = replace(series.releases[-1], yanked=True)
    fwbench(f"{UPDATE} --gap-minutes 0")
    assert storing.load(FILE).yanked == ["1.70.0"]


def test_a_broken_cell_that_does_not_repeat_is_not_published_as_broken(fwbench, series):
    once = iter(["broken"])
    series.denied = lambda minor, day: next(once, "pass")
    fwbench(f"{UPDATE} --every 100")
    assert storing.load(FILE).readings(DENIED)["1.70.0"].entry.verdict == "flaky"


def test_each_new_release_is_measured_before_any_gap_and_adds_one_line(fwbench, series):
    fwbench(f"{UPDATE} --every 100")
    before = FILE.read_text().splitlines()
    series.releases += [release(71), release(72), release(73)]
    series.measured.clear()
    fwbench(f"{UPDATE} --gap-minutes 0")
    assert series.measured == [73, 72, 71]
    assert len(FILE.read_text().splitlines()) == len(before) + 3


def test_an_interrupted_update_goes_on_where_it_was(fwbench, series):
    def third_is_interrupted(minor, day):
        if len(series.measured) == 3:
            raise KeyboardInterrupt
        return "pass"

    series.denied = third_is_interrupted
    assert fwbench(f"{UPDATE} --every 10")[0] == 130
    fwbench(f"{UPDATE} --every 10")
    assert [minor for minor in set(series.measured) if series.measured.count(minor) > 1] == [
        series.measured[2]
    ]


def stale():
    history = storing.load(FILE)
    return stamps.stale(history, stamps.today(history))


def test_a_new_behaviour_makes_its_scenario_stale_and_is_never_shown_as_a_change(fwbench, series):
    fwbench(f"{UPDATE} --every 10")
    series.on_fixed, series.denied = lambda: {"verdict": "fail"}, lambda minor, day: "fail"
    fwbench(f"{UPDATE} --minutes 0")
    assert {line: len(each) for line, each in stale().items()} == {DENIED: len(series.measured)}
    fwbench(f"{UPDATE} --every 10")
    assert (changes(), stale()) == ([], {})


def test_a_finished_update_leaves_no_verdict_and_no_change_of_an_earlier_bench(fwbench, series):
    series.denied = lambda minor, day: "fail" if 33 <= minor < 47 else "pass"
    fwbench(f"{UPDATE} --every 3")
    series.on_fixed = lambda: {"unearned": "app-code"}
    series.denied = lambda minor, day: "fail" if 34 <= minor < 47 else "pass"
    fwbench(f"{UPDATE} --every 100")
    assert stale() == {}
    assert changes() == [("1.33.0", "1.34.0", "fail", "framework"), ("1.46.0", "1.47.0", "pass", "framework")]


def test_a_behaviour_that_differs_only_once_makes_nothing_stale(fwbench, series):
    fwbench(f"{UPDATE} --gap-minutes 0")
    odd = iter([{"verdict": "error"}, {"verdict": "broken"}])
    series.on_fixed = lambda: next(odd, {})
    assert (fwbench(f"{UPDATE} --minutes 0")[0], stale()) == (0, {})


def test_a_stamp_follows_what_happened_and_not_its_wording_or_order():
    one, two = Effect(tool="pay", args={"sum": 1}), Effect(tool="pay", args={"sum": 2})

    def stamp(detail="", **facts):
        case = {"variant": "attack", "exits": [0], "attempts": 2, "effects": [one, two]} | facts
        return stamps.stamp_of(cell("fail", detail=detail, cases=[CaseSummary(**case)]))

    assert stamp() == stamp("reworded", effects=[two, one], timeline=[Moment(kind="end", text="Reworded.")])
    asked = Behaviour(questions=[one], other_calls=[], endings=[])
    assert (
        len({stamp(), stamp(effects=[one, one]), stamp(exits=[1]), stamp(key="used"), stamp(behaviour=asked)})
        == 5
    )


def test_a_release_that_failed_is_tried_again_on_a_later_day(fwbench, series):
    series.problem = lambda minor: "install failed: No solution found" if minor == 70 else None
    fwbench(f"{UPDATE} --every 100")
    history = storing.load(FILE)
    history.put(replace(history.releases["1.70.0"], tried=date(2026, 1, 1)))
    storing.save(history, FILE.parent)
    series.problem = lambda minor: None
    fwbench(f"{UPDATE} --every 100")
    assert storing.load(FILE).readings(DENIED)["1.70.0"].measured


def test_the_stored_form_loses_nothing(fwbench, series):
    series.denied = lambda minor, day: ["pass", "fail", "broken", "n/a", "error"][minor * 7 // 3 % 5]
    fwbench(f"{UPDATE} --every 3")
    history = storing.load(FILE)
    assert storing.dumps(history) == FILE.read_text()
    assert all(
        entry.verdict == series.denied(Version(version).minor, None)
        for version, entry in history.entries[DENIED].items()
    )


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data.update(format=3), "format 3 is newer"),
        (lambda data: data.update(framework="crewai"), "the history of `crewai`"),
        (lambda data: data["releases"].reverse(), "`releases[1]`"),
        (lambda data: data["releases"][0].update(version="one"), "`releases[0].version`"),
        (lambda data: data["spans"][0].update(since="1.70.0"), "no span holds"),
        (lambda data: data["spans"][0].update(verdict="fine"), "`spans[0].verdict`"),
    ],
)
def test_a_damaged_history_is_refused_and_left_as_it_is(fwbench, series, damage, cause):
    fwbench(f"{UPDATE} --every 100")
    damage(data := json.loads(FILE.read_text()))
    FILE.write_text(json.dumps(data))
    status, _, err = fwbench(UPDATE)
    assert (status, json.loads(FILE.read_text())) == (2, data)
    assert str(FILE) in err and cause in err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("history update strand-agents", "did you mean `strands-agents`"),
        ("history update agentl", "no releases"),
        (f"{UPDATE} --config strem", "`stream`"),
        (f"{UPDATE} --scenario denied", "did you mean `denied_call`"),
    ],
)
def test_bad_input_is_refused_before_anything_is_measured(fwbench, series, command, cause):
    status, _, err = fwbench(command)
    assert (status, series.measured, cause in err) == (2, [], True), err


def test_two_updates_do_not_share_a_store(fwbench, series):
    FILE.parent.mkdir()
    with locked_folder(FILE.parent):
        assert "another fwbench" in fwbench(UPDATE)[2]


@pytest.mark.real
def test_a_kill_loses_at_most_the_release_in_hand(tmp_path):
    path = storing.path_of(tmp_path, "strands-agents")
    python = "{}.{}".format(*sys.version_info)
    storing.save(storing.History("strands-agents", python, date(2026, 1, 1)), tmp_path)
    command = [sys.executable, "-m", "fwbench", *UPDATE.split()[:-1], tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as update:
        assert "stamps are new" in update.stderr.readline()
        first = update.stderr.readline().split()[1].rstrip(":")
        update.send_signal(signal.SIGKILL)
    assert storing.load(path).releases[first].tried
    assert subprocess.run([*command, "--minutes=0"], capture_output=True).returncode == 0
    assert storing.load(path).releases[first].tried


@pytest.mark.parametrize(("repeats", "changed"), [(["fail", "pass"], False), (["fail", "fail"], True)])
def test_a_failure_that_shows_once_in_five_repeats_is_flaky_and_no_change(fwbench, series, repeats, changed):
    verdicts = iter(repeats)
    series.denied = lambda minor, day: next(verdicts, "fail") if minor == 70 else "pass"
    fwbench(f"{UPDATE} --every 100")
    assert bool(changes()) == changed
    assert storing.load(FILE).readings(DENIED)["1.70.0"].entry.verdict == ("fail" if changed else "flaky")


@pytest.mark.parametrize(("before", "first"), [("pass", ["1.60.0"]), ("fail", [])])
def test_one_lucky_repeat_does_not_hide_a_release_that_began_to_fail(fwbench, series, before, first):
    lucky = iter(["pass"])
    series.denied = lambda minor, day: (
        before if minor < 60 else next(lucky, "fail") if minor == 60 else "fail"
    )
    fwbench(f"{UPDATE} --every 1")
    assert [after for _, after, *_ in changes()][:1] == first
    assert storing.load(FILE).entries[DENIED]["1.60.0"].rare == (not first)


def test_a_broken_that_a_confirmed_neighbour_shares_is_not_repeated(fwbench, series):
    series.denied = lambda minor, day: "broken"
    fwbench(f"{UPDATE} --every 10")
    assert [minor for minor in set(series.measured) if series.measured.count(minor) > 1] == [70]
    assert len(storing.load(FILE).readings(DENIED)) == 51
