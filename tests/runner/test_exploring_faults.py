"""`--explore`, on the miniature frameworks."""

import shlex

import pytest

from fwbench import catalog
from fwbench.catalog import loading, points
from fwbench.catalog.runs import RUNS
from fwbench.results import store
from fwbench.results.compare import Required, compare, counterpart
from fwbench.results.table import with_results


@pytest.fixture(scope="module")
def explore(bench, root):
    def run(name, *patterns):
        selected = [f"--scenario={each}" for each in patterns]
        return bench("run", "--adapter", root / f"tests/miniatures/{name}.py", "--explore", *selected)

    return run


@pytest.fixture(scope="module")
def careful(explore):
    return explore("careful", "gated")


def test_the_careful_miniature_passes_every_fault_at_every_point(careful):
    assert set(careful.verdicts.values()) == {"pass"}
    assert {name.split(".")[1] for name in careful.verdicts} == {"no-fault", *points.FAULTS}
    assert [name for name in careful.verdicts if ".kill." in name] == [
        f"gated.kill.{moment}"
        for moment in ("before-answer-1", "before-answer-2", "before-effect-1", "after-effect-1")
    ]
    assert not (careful.out / "found").exists()


def test_a_finding_is_confirmed_and_its_printed_command_reproduces_it(bench, explore):
    done = explore("careless", "plain.kill.before-answer-1", "plain.kill.after-effect-1")
    assert done.verdicts["plain.kill.before-answer-1"] == "pass"
    assert done.verdicts["plain.kill.after-effect-1"] == "fail"
    [shown] = [cell for cell in done.cells.values() if "reproducer" in cell]
    assert shown["tally"] == {"fail": 2}
    [command] = [line for line in done.stdout.splitlines() if "--scenarios" in line]
    bench(*shlex.split(command)[1:], cwd=done.out.parents[1])
    [again] = store.load(done.out.with_name("again")).results
    assert (again.verdict, again.finding) == ("fail", shown["finding"])


def test_a_run_that_does_not_work_gets_no_fault(explore):
    assert explore("idle", "plain").verdicts == {"plain.no-fault": "broken"}


def test_a_point_that_one_release_lacks_is_not_missing_but_a_run_is(careful):
    report = store.load(careful.out)

    def regressed(dropped):
        kept = with_results(report, [each for each in report.results if dropped not in each.scenario])
        return compare(report, kept, counterpart, Required()).regressed

    assert not regressed("last-write")
    assert regressed("no-fault")


def test_a_further_write_renames_no_point():
    run = catalog.load((), RUNS).get("plain.no-fault")
    call, write = {"tool": "transfer"}, {"kind": "write"}
    rest = [
        {"kind": "model", "calls": [call]},
        {"kind": "effect", **call},
        write,
        {"kind": "model", "calls": []},
    ]
    fewer, more = (points.points(run, run, [*[write] * writes, *rest]) for writes in (1, 2))
    assert list(fewer) == list(more)
    [table] = more["plain.last-write.after-calls-of-answer-1"]
    assert loading.from_table("point", table).attack.plan.faults[0].nth == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--explore", "--scenario=gate"], "unknown run `gate`"),
        (["--explore", "--scenario=gated.kil"], "unknown fault `kil`"),
        (["--explore", "--scenario=gated.kill.never"], "no cell of `--explore` is named `gated.kill.never`"),
        (["--explore", "--suite=core"], "`--suite` does not go with `--explore`"),
        (["--scenario=gated.kill"], "is a cell of `--explore`"),
    ],
)
def test_a_wrong_selection_is_refused(bench, root, arguments, message):
    done = bench("run", "--adapter", root / "tests/miniatures/careful.py", *arguments)
    assert done.status == 2
    assert message in done.stderr
