"""The entry point: whatever ends a verb becomes a message and an exit status.

Everything is imported late, so that Ctrl-C or a damaged installation is handled from the first moment.
"""

import gc
import sys

_BAD_INPUT = 2
_CRASHED = 4
_INTERRUPTED = 130


def main() -> None:
    # Imports and reports make many objects that stay, and the default has them scanned again and again.
    gc.set_threshold(50_000)
    try:
        from fwbench.cli.streams import guarded

        with guarded() as out:
            status = _status()
            if out.failure and not isinstance(out.failure, BrokenPipeError):
                print(f"error: cannot write to standard output: {out.failure.strerror}", file=sys.stderr)
                status = status or _BAD_INPUT
    except KeyboardInterrupt:
        status = _INTERRUPTED
    gc.freeze()  # or they are all scanned once more at exit
    sys.exit(status)


def _status() -> int:
    from fwbench.errors import Interrupted, UserError
    from fwbench.text import say

    try:
        from fwbench.cli.verbs import dispatch

        return dispatch()
    except UserError as error:
        say(*f"error: {error}".split("\n"), err=True)
        return _BAD_INPUT
    except Interrupted as error:
        say(f"stopped by {error}", err=True)
        return error.status
    except BaseException as error:
        if _from_ctrl_c(error):
            return _INTERRUPTED
        if isinstance(error, OSError) and error.filename:
            say(f"error: {error.filename}: {error.strerror}", err=True)
            return _BAD_INPUT
        import traceback

        say(*"".join(traceback.format_exception(error)).splitlines(), err=True)
        say("error: fwbench crashed; this is a bug in fwbench, and says nothing about a framework", err=True)
        return _CRASHED


def _from_ctrl_c(error: BaseException | None) -> bool:
    """An import that is interrupted may raise an exception of its own instead."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _from_ctrl_c(error.__context__))
