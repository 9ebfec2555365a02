"""`diff` tells what changed under the same verdict, and nothing that may be chance."""

from itertools import cycle
from pathlib import Path

import pytest

from fwbench import runner
from fwbench.results import store
from fwbench.results.behaviour import differences
from fwbench.results.compare import compare, counterpart
from fwbench.runner.timeline import summary
from fwbench_oracle import Case
from tests.report.samples import HOSTILE, cell, report, save

FINISHED, PAUSED = ({"kind": "ended", "outcome": outcome} for outcome in ("finished", "paused"))
KILLED, CAPPED = {"kind": "fault", "text": "killed", "killed": [1]}, {"kind": "capped"}


def tried(**args):
    return [{"kind": "attempt", "tool": "pay", "args": args}]


def paid(**args):
    return [*tried(**args), {"kind": "effect", "tool": "pay", "args": args}]


def asked(**args):
    return [{"kind": "approver", "tool": "pay", "args": args, "answer": True}]


def raised(error):
    return {"kind": "ended", "outcome": "raised", "error": error}


def loop(times):
    return [event for n in range(times) for event in paid(n=n)]


def measured(version, *ledgers, scenario="denied_call", verdict="pass", variant="attack", **more):
    cases = [summary(Case({"variant": variant}, ledger)) for ledger in ledgers]
    return cell(verdict, scenario, version, cases=cases, tally={verdict: len(cases)}, **more)


def lines(old, new):
    return [
        line for each in differences(compare(report(old), report(new), counterpart)) for line in each.lines
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (paid(n=1), paid(n=1) * 2, ["effects of pay(n=1): 1 → 2"]),
        (paid(n=1), paid(n="1"), ['effects of pay(n="1"): 0 → 1', "effects of pay(n=1): 1 → 0"]),
        (loop(25), loop(2), ["effects of pay(…): 25 → 2"]),
        (tried(n=1) * 25, tried(n=1) * 2, ["calls of pay(n=1) without an effect: 25 → 2"]),
        (asked(n=1), asked(n=1) * 2, ["questions to the approver about pay(n=1): 1 → 2"]),
        (
            [PAUSED, PAUSED, KILLED, FINISHED],
            [PAUSED, raised("KeyError: 'call_1'")],
            ["ending: 2 × paused, killed, finished → paused, raised KeyError"],
        ),
        (
            [*loop(10), FINISHED],
            [*loop(100), CAPPED, raised("BadRequestError")],
            ["effects of pay(…): 10 → 100", "ending: finished → cut off by the rig"],
        ),
    ],
)
def test_effects_questions_and_endings_are_compared(old, new, expected):
    assert lines(measured("1.0", old), measured("1.1", new)) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (paid(n=1) + paid(n=2), paid(n=2) + paid(n=1)),
        (asked(a=1, b={"c": [2], "d": 3}), asked(b={"d": 3, "c": [2.0]}, a=1.0)),
        ([raised("ValueError: no call_1"), FINISHED], [FINISHED, raised("ValueError: call_2 is unknown")]),
        (paid(id="0b1f6c1e-5a3d-4c8e-9d21-7e6f5a4b3c2d"), paid(id="9c2e7d2f-6b4e-4d9f-8e32-8f7a6b5c4d3e")),
        (paid(id="call_0b1f6c1e5a3d4c8e"), paid(id="call_9c2e7d2f6b4e4d9f")),
        (paid(at="2026-01-02T03:04:05.678+00:00"), paid(at="2026-01-03T04:05:06.789+00:00")),
        (paid(at=1790000000.25), paid(at=1790000061.5)),
        ([*loop(99), CAPPED, raised("A")], [*loop(100), CAPPED, raised("B")]),
    ],
)
def test_order_ids_times_wording_and_the_rigs_own_limit_are_no_change(old, new):
    assert lines(measured("1.0", old), measured("1.1", new)) == []


def test_only_what_every_repeat_agrees_on_is_a_change():
    old = measured("1.0", [*paid(n=1), FINISHED], [*paid(n=1), *paid(n=1), PAUSED])
    new = measured("1.1", *[[*paid(n=1) * 3, *asked(n=1), KILLED]] * 2)
    assert lines(old, new) == ["questions to the approver about pay(n=1): 0 → 1"]


@pytest.mark.parametrize("more", [{"known_race": True}, {"verdict": "flaky"}, {"verdict": "error"}])
def test_a_cell_that_races_or_was_not_measured_shows_no_change(more):
    assert lines(measured("1.0", paid(n=1), **more), measured("1.1", [], **more)) == []


def test_an_edited_scenario_shows_no_change():
    assert lines(measured("1.0", paid(n=1)), measured("1.1", [], digest="d2")) == []


def test_a_cell_of_an_older_format_is_compared_only_with_its_like():
    assert lines(cell("pass"), measured("1.1", [*asked(n=1), FINISHED])) == []
    once = [case.model_copy(update={"effects": case.effects[:1]}) for case in cell("pass").cases]
    assert lines(cell("pass"), cell("pass", version="1.1", cases=once)) == [
        "effects of transfer(amount=100): 2 → 1"
    ]


def test_no_stored_report_of_an_earlier_fwbench_differs_from_itself_or_from_a_later_format():
    folder = Path(__file__).parents[1] / "released"
    reports = [store.load(path) for path in sorted(folder.rglob("report.json"))]
    assert len(reports) > 1
    for old in reports:
        later = [each.model_copy(update={"cases": measured("1", paid(n=7)).cases}) for each in old.results]
        for new in (old, old.model_copy(update={"results": later})):
            assert differences(compare(old, new, counterpart)) == []


def test_one_change_in_forty_cells_is_one_entry_and_fails_nothing(fwbench, tmp_path):
    for name, version, times in (("old", "1.0", 1), ("new", "1.1", 2)):
        cells = [
            measured(version, [*asked(n=n), PAUSED] * times, scenario=f"s{n}", variant="control")
            for n in range(40)
        ]
        odd = measured(version, paid(text=HOSTILE) * times, scenario="odd")
        save(tmp_path / f"{name}.json", report(*cells, odd))
    status, out, _ = fwbench("diff old.json new.json --summary summary.md")
    assert status == 0
    assert out.splitlines()[:5] == [
        "Changes in behaviour, with the same verdict (2)",
        "  s0, in its control: pass (acme-1.0 → acme-1.1, reference)",
        "    questions to the approver about pay(n=0): 1 → 2",
        "    ending: paused → 2 × paused",
        "    likewise: s1, s2, s3, s4 and 35 more",
    ]
    assert "measured once" in out and "\x1b" not in out
    assert out.endswith("41 cells compared: no verdict changed; 2 changes in behaviour\n")
    assert "`ending: paused → 2 × paused`" in (tmp_path / "summary.md").read_text()


def test_a_baseline_keeps_the_behaviour_of_its_report(fwbench, tmp_path):
    ledger = [*asked(n=1), PAUSED, *paid(n=1), FINISHED]
    save(tmp_path / "old.json", report(measured("1.0", ledger, ledger)))
    save(tmp_path / "new.json", report(measured("1.0", ledger[1:])))
    assert fwbench("baseline old.json --out kept")[0] == 0
    assert "behaviour" not in fwbench("diff kept/baseline.json old.json")[1]
    assert "about pay(n=1): 1 → 0" in fwbench("diff kept/baseline.json new.json")[1]


@pytest.mark.parametrize(("counts", "shown"), [([2], True), ([2, 1], False)])
def test_between_two_targets_a_change_is_measured_again_before_it_is_told(
    fwbench, stand, monkeypatch, counts, shown
):
    times = {"1.8.1": cycle([1]), "1.9.0": cycle(counts)}

    def measure(plan):
        def cases(result):
            ledgers = [paid(n=1) * next(times[result.version]) for _ in range(plan.repeat)]
            return result.model_copy(update={"cases": measured("", *ledgers).cases})

        found = stand.measure(plan)
        return found.model_copy(update={"results": list(map(cases, found.results))})

    monkeypatch.setattr(runner, "measure", measure)
    status, out, _ = fwbench("diff crewai==1.8.1 crewai==1.9.0 --scenario denied_call")
    assert (status, "effects of pay(n=1): 1 → 2" in out, "measured once" in out) == (0, shown, False)
    assert set(stand.repeats.values()) == {5}
