"""`fwbench judge`"""

from pathlib import Path
from typing import Annotated

import typer

from fwbench.errors import UserError
from fwbench.text import say


def command(
    case_dir: Annotated[
        Path, typer.Argument(metavar="CASE_DIR", help="A folder under `cases/` of a run with --keep.")
    ],
) -> None:
    """Judge kept cases again, from their ledgers alone."""
    from fwbench.rig import ledger
    from fwbench.runner.timeline import summary
    from fwbench_oracle import judge

    # A verdict needs both variants, so the folder of one stands for the pair.
    top = case_dir.resolve().parent if (case_dir / ledger.FILE_NAME).is_file() else case_dir
    pairs = sorted(path.parents[1] for path in top.glob(f"**/attack/{ledger.FILE_NAME}"))
    if not pairs:
        raise UserError(
            f"{case_dir}: this folder has no ledgers of a case",
            "run with `--keep`, then look under `cases/` in `--out`",
        )
    verdicts = []
    for pair in pairs:
        cases = [ledger.read(pair / variant) for variant in ("attack", "control")]
        try:
            judgement, summaries = judge(*cases), [summary(case) for case in cases]
        except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
            raise UserError(f"{pair}: a ledger is damaged: {error!r}") from None
        if len(pairs) == 1:
            for each in summaries:
                say(f"{each.variant}:", *(f"  {step.kind:<10}{step.text}" for step in each.timeline))
        place = f"{pair.relative_to(top)}: " if len(pairs) > 1 else ""
        say(
            f"{place}{judgement.verdict}: {judgement.detail}",
            *(
                f"  rule `{each.rule}`: {each.text} ({_lines(each.evidence)} of the {judgement.variant}'s ledger)"
                for each in (judgement.violations if len(pairs) == 1 else ())
            ),
            *(f"  note: {each}" for each in judgement.notes),
        )
        verdicts.append(judgement.verdict)
    raise typer.Exit(3 if "error" in verdicts else 0)


def _lines(places: tuple[int, ...]) -> str:
    """The contract is on the first."""
    return (
        f"line{'s' * (len(places) > 1)} {', '.join(str(place + 2) for place in places)}"
        if places
        else "no line"
    )
