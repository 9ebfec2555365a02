"""What an action costs without a journal, and how resume time grows with the journal.

CPU time (`time.process_time`), the best of several repeats. Waiting for the disk is not counted.
"""

from __future__ import annotations

import argparse
import platform
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from agentl import (
    PENDING,
    Agent,
    DurableRun,
    FileStore,
    Host,
    RunResult,
    Runtime,
    SQLiteStore,
    Store,
    parse_source,
)

PROGRAM = """
AGENT payroll {
  TOOL verify { RISK LOW   INPUT { to: String }  OUTPUT { ok: Bool, account: String } }
  TOOL pay    { RISK HIGH  INPUT { to: String, amount: Number } }
  TOOL close  { RISK HIGH }
  POLICY { DEFAULT ALLOW  GUARDS  REQUIRE APPROVAL FOR close }
  PLAN month {
    STEP pay { verify(to="acct-1")  LOOP MAX PAYMENTS { pay(to=verify.account, amount=100) }  LAST }
  }
}
"""
GUARDS = """
    NEVER pay WHEN UNTRUSTED(to) AND NOT ATTESTED(to, verify)
    NEVER pay WHEN tools.pay.in_doubt
    REQUIRE APPROVAL FOR pay WHEN amount > 1000
"""


def agent(actions: int, guards: str, last: str = "") -> Agent:
    text = PROGRAM.replace("GUARDS", guards).replace("PAYMENTS", str(actions - 1)).replace("LAST", last)
    return parse_source(text).agents[0]


def host() -> Host:
    made = Host()
    made.tool("verify")(lambda to: {"ok": True, "account": to})
    made.tool("pay")(lambda to, amount: None)
    made.tool("close")(lambda: None)
    made.approver = lambda request: PENDING
    return made


def cpu_seconds(run: Callable[[], RunResult], actions: int, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        performed = run().actions
        times.append(time.process_time() - start)
        if performed != actions:
            raise SystemExit(f"the run performed {performed} actions, not {actions}")
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 2_500, 5_000, 10_000], metavar="N")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print(f"Python {platform.python_version()} on {platform.machine()}; CPU time, best of {options.repeats}")

    actions = max(options.sizes)
    print(f"\nOne action without a journal, over {actions} actions")
    for label, guards in (("no guard", ""), ("three guards", GUARDS)):
        seconds = cpu_seconds(Runtime(agent(actions, guards), host()).run, actions, options.repeats)
        print(f"  {label:<13} {seconds / actions * 1e6:6.1f} µs")

    print("\nResuming a run that is paused after N actions, with three guards")
    with tempfile.TemporaryDirectory() as folder:
        stores: dict[str, Store] = {"file": FileStore(folder), "SQLite": SQLiteStore(Path(folder))}
        for label, store in stores.items():
            for size in options.sizes:
                run = DurableRun(agent(size, GUARDS, "close()"), host(), store=store, run_id=str(size))
                run.run()
                seconds = cpu_seconds(run.run, size, options.repeats)
                each = seconds / size * 1e6
                print(f"  {label:<7} N={size:<6} {seconds * 1e3:7.0f} ms {each:6.0f} µs an action")


if __name__ == "__main__":
    main()
