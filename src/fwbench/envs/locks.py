"""Locks: the exact versions of a pinned environment, in requirements format."""

from fwbench.envs import index
from fwbench.envs.installer import run_uv
from fwbench.envs.interpreters import OLDEST
from fwbench.envs.spec import Spec
from fwbench.errors import UserError
from fwbench.files import read_text

_TITLE = "# fwbench lock, format 1. Written by `fwbench lock`; do not edit."


def resolution_flags(spec: Spec) -> list[str]:
    """Old releases often install beside today's companions and then fail to import."""
    dated = ((spec.distribution, spec.as_of or spec.version), *spec.held)
    cutoffs = [index.release(*each).cutoff for each in dated]
    return [f"--exclude-newer={max(filter(None, cutoffs))}"] if all(cutoffs) else []


def resolve(spec: Spec) -> str:
    """The text of a fresh lock, valid on every platform and supported Python."""
    flags = resolution_flags(spec)
    output = run_uv(
        *("pip", "compile", "-", "--universal", f"--python-version={OLDEST[0]}.{OLDEST[1]}"),
        *("--no-header", "--no-annotate", *flags),
        stdin="\n".join(spec.requirements),
    )
    as_of = [f"# as of: {flag.partition('=')[2]}" for flag in flags]
    return "\n".join([_TITLE, _requires(spec), *as_of, *output.splitlines(), ""])


def read_lock(spec: Spec) -> str:
    """The lock's requirements, provided that it was made from what the matrix says today."""
    assert spec.lock is not None
    hint = f"run `fwbench lock {spec.target}`"
    if not spec.lock.exists():
        raise UserError(f"{spec.lock}: the lock of `{spec.id}` is missing", hint)
    lines = [line.strip() for line in read_text(spec.lock).splitlines()]
    if _TITLE not in lines:
        raise UserError(f"{spec.lock}: not a lock in a format that this fwbench reads", hint)
    if _requires(spec) not in lines:
        raise UserError(f"{spec.lock}: the lock is stale: the matrix now asks for other packages", hint)
    return "\n".join(line for line in lines if line and not line.startswith("#"))


def _requires(spec: Spec) -> str:
    return "# requires: " + ", ".join(spec.requirements)
