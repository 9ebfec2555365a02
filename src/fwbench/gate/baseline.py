"""The recorded verdicts that later runs are held to."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fwbench.envs import canonical
from fwbench.errors import UserError
from fwbench.files import same_file, write_files
from fwbench.gate.summary import print_accepted
from fwbench.render import markdown, overview
from fwbench.render.publish import claim, written_in
from fwbench.render.wording import count
from fwbench.resources import data_path
from fwbench.results import store
from fwbench.results.causes import explained
from fwbench.results.compare import Required, compare, nearest_earlier, release_of
from fwbench.results.gaps import gaps
from fwbench.results.merge import arrange, merge
from fwbench.results.schema import Moment, Report, Result
from fwbench.results.table import Table, describe, digest_kind, with_results
from fwbench.text import printable

__all__ = ["BASELINE", "baseline_file", "load_baseline", "record", "record_command", "require_apart"]

BASELINE = "baseline.json"


def baseline_file(path: Path | None) -> Path:
    """Without a path, the baseline that ships with fwbench."""
    return store.file_of(path or data_path("reports/baseline.json"))


def require_apart(baseline: Path | None, out: Path) -> None:
    """A run that replaced its baseline would find a regression once, and be green from then on."""
    path = baseline_file(baseline)
    if any(same_file(path, each) for each in written_in(out)):
        command = shlex.join(["fwbench", "baseline", str(path), "--out", "baseline"])
        raise UserError(
            f"{path}: the baseline would be overwritten by this run's report in {out}",
            f"choose another `--out`, or keep the baseline apart with `{command}`",
        )


def load_baseline(path: Path | None) -> Report:
    path = baseline_file(path)
    command = shlex.join(["fwbench", "baseline", "reports/latest", "--out", str(path.parent)])
    hint = f"after a run, `{command}` records one"
    if not path.exists():
        raise UserError(f"{path}: there is no baseline", hint)
    baseline = store.load(path)
    if not baseline.results:
        raise UserError(f"{path}: the baseline has no results", hint)
    if baseline.run.interrupted:
        raise UserError(
            f"{path}: the report of an interrupted run is incomplete, and cannot be a baseline", hint
        )
    return baseline


def record_command(report: Path, baseline: Path | None) -> str:
    """Empty for the packaged baseline, which is not the user's to record."""
    if baseline is None:
        return ""
    path = store.file_of(baseline)
    if path.name != BASELINE:
        return shlex.join(["cp", str(store.file_of(report)), str(path)])
    return shlex.join(["fwbench", "baseline", str(report), "--out", str(path.parent), "--replace"])


def record(source: Path, folder: Path, replace: bool, frameworks: Sequence[str]) -> Report:
    """Put the cells of the report at `source` into the folder's baseline, and rewrite its table."""
    whole = store.load(source)
    report = _recordable(whole, source)
    with claim(folder):
        old = _earlier(folder / BASELINE)
        if old and replace:
            _require_no_pass_dropped(old, whole, source)
        recorded = _record(report, source, folder / BASELINE, replace, frameworks)
    if old:
        print_accepted(compare(old, recorded, nearest_earlier, Required()))
    return recorded


def _earlier(path: Path) -> Report | None:
    """None also for a damaged record, which `--replace` must be able to mend."""
    with suppress(UserError):
        return store.load(path)
    return None


def _require_no_pass_dropped(old: Report, report: Report, source: Path) -> None:
    """`skipped` cells are not recorded, so a baseline that is replaced would forget that they passed."""
    # A pass with a digest of an older kind was given under rules that let more cells pass.
    lost = [
        change
        for change in compare(old, report, nearest_earlier).changes
        if change.old and (change.old.verdict, change.cell.verdict) == ("pass", "skipped")
        if digest_kind(change.old) == digest_kind(change.cell)
    ]
    if lost:
        first = printable(f"{describe(lost[0].cell)}: {lost[0].cell.detail}")
        raise UserError(
            f"{source}: has {count(len(lost), '`skipped` cell')} where the baseline has a `pass`, such as {first}",
            "remove the cause, or leave those cells out (for an agent, with `skip` in its file), and run again",
        )


def _record(report: Report, source: Path, path: Path, replace: bool, frameworks: Sequence[str]) -> Report:
    readme = path.with_name("README.md")
    if readme.is_file() and not readme.read_bytes().removeprefix(b"\xef\xbb\xbf").startswith(
        markdown.TITLE.encode()
    ):
        raise UserError(
            f"{readme}: fwbench did not write this file, and will not overwrite it",
            "choose another folder with `--out`",
        )
    if path.exists() and not replace:
        old, measured = store.load(path), set(_identities(report))
        pairs = zip(old.results, _identities(old), strict=True)
        kept = [result for result, identity in pairs if identity not in measured]
        if kept:
            try:
                report = merge(
                    [_without_maps(with_results(old, kept), report), report], [str(path), str(source)]
                )
            except UserError as error:
                raise UserError(error.message, "measure all its cells again, or pass `--replace`") from None
    report = explained(arrange(report, frameworks))
    # The overview leaves most things to the manual, which a baseline elsewhere cannot link to.
    render = overview.render if path.parent.resolve() == data_path("reports") else markdown.render
    write_files({readme: render(Table(report)), path: store.dumps(report)})
    return report


def _without_maps(old: Report, new: Report) -> Report:
    """Of an agent that was explored again, only the new map holds."""
    again = {each.id for each in new.environments if each.agent_of}
    environments = [
        each.model_copy(update={"configs": {}}) if each.id in again else each for each in old.environments
    ]
    return old.model_copy(update={"environments": environments})


def _identities(report: Report) -> list[tuple[str, str, str]]:
    releases = {each.id: release_of(each.id, each.target) for each in report.environments}
    return [(releases[each.environment], canonical(each.config), each.scenario) for each in report.results]


def _recordable(report: Report, source: Path) -> Report:
    if errors := [result for result in report.results if result.verdict == "error"]:
        first = printable(f"{describe(errors[0])}: {errors[0].detail}")
        raise UserError(
            f"{source}: has {count(len(errors), '`error` cell')}, such as {first}",
            "a baseline holds measurements only: remove the cause and run again",
        )
    if found := gaps(report):
        raise UserError(
            printable(f"{source}: cannot be a baseline. {found[0].what}"), printable(found[0].help)
        )
    results = [_compact(result) for result in report.results if result.verdict != "skipped"]
    if not results:
        raise UserError(f"{source}: has no measured cell")
    return with_results(report, results)


def _compact(result: Result) -> Result:
    """The effects of each distinct case stay as evidence; timelines and times would swamp a diff of the file."""
    cases = [case.model_copy(update={"timeline": _around_kills(case.timeline)}) for case in result.cases]
    return result.model_copy(
        update={"cases": [case for i, case in enumerate(cases) if case not in cases[:i]], "seconds": 0}
    )


def _around_kills(timeline: Sequence[Moment]) -> list[Moment]:
    """The effects alone do not show which of them came before a crash."""
    kept = [moment for moment in timeline if moment.kind in ("effect", "kill")]
    return kept if any(moment.kind == "kill" for moment in kept) else []
