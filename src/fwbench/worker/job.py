"""What a worker process does, whether it was forked or started cold."""

import atexit
import json
import os
import sys
import threading
import traceback
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from fwbench.worker import blame, loading, phase, system
from fwbench.worker.protocol import AgentProblem


def main(source: str, config: str, file: str) -> NoReturn:
    status = 70
    try:
        job = json.loads(Path(file).read_bytes())
        system.limit_files()
        if "answer" in job:
            # Opened first: loading a user's agent confines the process.
            with Path(job["answer"]).open("w", encoding="utf-8") as answer:
                json.dump(_description(source, config), answer)
            status = 0
        else:
            status = phase.run(loading.load(source, config), job)
        # A real process joins its threads and runs its exit handlers, where frameworks flush their state.
        # A user's agent may be written for a server, whose threads never end.
        if not source.endswith(".json"):
            threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


@cache
def versions() -> dict[str, Any]:
    """Reading every distribution's metadata is slow, so a trunk does it once for all its configurations."""
    return loading.interpreter()


def _description(source: str, config: str) -> dict[str, Any]:
    found = dict(versions())
    try:
        found.update(loading.describe(loading.load(source, config)))
    except loading.ProtocolError as error:
        found["problem"] = f"the adapter does not meet the protocol: {error}"
    except AgentProblem as error:
        found |= {"problem": str(error), "hint": error.hint}
    except BaseException as error:
        traceback.print_exc()
        found["problem"] = f"import failed: {blame.summary(error)}"
    return found
