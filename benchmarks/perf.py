"""The bench's own speed and memory. `nox -s perf -- [PART...]`; docs/performance.md has the method and figures."""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from fwbench import envs
from fwbench.resources import git

ROOT = Path(__file__).resolve().parents[1]
RELEASED = "ab6e16c"
REFERENCE_TARGETS = ("langgraph==1.2.11", "pydantic-ai==2.45.0", "crewai==1.15.22")
ROUNDS = 3
CAREFUL = str(ROOT / "tests/miniatures/careful.py")
# The command itself, which also reports its own peak memory; a parent could only see that of all descendants.
MEASURED = """
import atexit, resource, sys
from fwbench.cli import main
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr))
main()
"""


class Timed(NamedTuple):
    seconds: float
    cpu_seconds: float
    """User and system time of the harness and all its descendants."""
    megabytes: float
    verdicts: Mapping[tuple[str, str, str], str]


def cpu_so_far() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def fwbench(*arguments: str, env: Mapping[str, str] | None = None) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        began, cpu_before = time.perf_counter(), cpu_so_far()
        done = subprocess.run(
            [sys.executable, "-c", MEASURED, *arguments],
            cwd=folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - began
        if done.returncode:
            sys.exit(
                f"fwbench {' '.join(arguments)} exited with {done.returncode}\n{done.stdout}{done.stderr}"
            )
        report = Path(folder, "reports/latest/report.json")
        results = json.loads(report.read_bytes())["results"] if report.exists() else []
    peak = int(done.stderr.split()[-1]) / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    verdicts = {(each["environment"], each["config"], each["scenario"]): each["verdict"] for each in results}
    return Timed(seconds, cpu_so_far() - cpu_before, peak, verdicts)


def agreement(one: Timed, other: Timed) -> str:
    differing = [" ".join(cell) for cell, verdict in one.verdicts.items() if other.verdicts[cell] != verdict]
    return (
        f"DIFFERENT verdicts: {', '.join(differing)}"
        if differing
        else f"the same {len(one.verdicts)} verdicts"
    )


def speed() -> Iterator[str]:
    """The default against a new interpreter for each phase, one after another."""
    for spec in envs.select(envs.load_matrix(), tags=["reference"]):
        if spec.framework != "agentl":
            fwbench("run", spec.target, "--suite=core")  # builds the environment and its bytecode
            default = fwbench("run", spec.target)
            cold = fwbench("run", spec.target, "--isolation=cold", "--jobs=1")
            times = f"cold {cold.seconds:.0f} s, default {default.seconds:.1f} s"
            yield f"{spec.id}: {times}, {cold.seconds / default.seconds:.1f} times; {agreement(default, cold)}"


def release() -> Iterator[str]:
    """The first release against this code, in turns, on the scenarios that the release had."""
    with tempfile.TemporaryDirectory() as folder:
        archive, old = Path(folder, "released.tar"), Path(folder, "released")
        if git(ROOT, "archive", f"--output={archive}", RELEASED) is None:
            sys.exit(f"this part needs a git clone that has commit {RELEASED}")
        shutil.unpack_archive(archive, old, filter="data")
        files = [path for path in old.glob("scenarios/*/*.toml") if path.parent.name != "apps"]
        scenarios = [f"--scenario={path.stem}" for path in sorted(files)]
        # Neither side pays for compiling the harness, whatever the checkout and the environment say.
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode"))}
        sides = [
            {**bytecode, "PYTHONPATH": os.pathsep.join(map(str, (root / "src", root / "oracle", root)))}
            for root in (old, ROOT)
        ]
        for target in REFERENCE_TARGETS:
            command = ("run", target, "--config=reference")
            for env in sides:
                fwbench(*command, scenarios[0], env=env)  # builds the environment and its bytecode
            rounds = [[fwbench(*command, *scenarios, env=env) for env in sides] for _ in range(ROUNDS)]
            wall = ratio([(then.seconds, now.seconds) for then, now in rounds])
            cpu = ratio([(then.cpu_seconds, now.cpu_seconds) for then, now in rounds])
            peak = max(now.megabytes for _, now in rounds)
            agreements = "; ".join(dict.fromkeys(agreement(then, now) for then, now in rounds))
            yield f"{target}: wall {wall}; CPU {cpu}; {peak:.0f} MB; {agreements}"


def ratio(pairs: list[tuple[float, float]]) -> str:
    then, now = map(statistics.median, zip(*pairs, strict=True))
    return f"{then:.1f} s then, {now:.1f} s now, {then / now:.2f} times"


def quick() -> Iterator[str]:
    """What a user waits for once the environments are built."""
    headline = ("run", "--tag=reference", "--suite=core")
    fwbench(*headline)
    yield f"the headline table: {fwbench(*headline).seconds:.1f} s"
    yield f"--help: {min(fwbench('--help').seconds for _ in range(3)):.2f} s"


def scale() -> Iterator[str]:
    """The harness with ten times the scenarios, on the careful miniature."""
    with tempfile.TemporaryDirectory() as folder:
        for path in ROOT.glob("scenarios/*/*.toml"):
            for copy in range(9 if path.parent.name != "apps" else 0):
                # Other accounts in each copy, so that copies share controls no more than the originals do.
                text = path.read_text().replace("acct-", f"acct{copy}-")
                Path(folder, f"{path.stem}_{copy}.toml").write_text(text)
        for extra in ((), ("--scenarios", folder)):
            run = fwbench("run", "--adapter", CAREFUL, *extra)
            yield f"{len(run.verdicts)} scenarios: {run.seconds:.1f} s, {run.megabytes:.0f} MB"


def reports() -> Iterator[str]:
    """Merging and rendering 20,000 results, copied from one real run."""
    with tempfile.TemporaryDirectory() as folder:
        fwbench("run", "--adapter", CAREFUL, "--out", folder)
        text = Path(folder, "report.json").read_text(encoding="utf-8")
        paths = [
            Path(folder, f"{number}.json") for number in range(20_000 // len(json.loads(text)["results"]))
        ]
        for number, path in enumerate(paths):
            copy = text.replace('"careful-file"', f'"careful-{number}"').replace('"0"', f'"{number}"')
            path.write_text(copy, encoding="utf-8")
        run = fwbench("merge", *map(str, paths), "--out", "reports/latest")
    yield f"{len(run.verdicts)} results: {run.seconds:.1f} s, {run.megabytes:.0f} MB"


def fresh() -> Iterator[str]:
    """The default matrix, with no environment built and nothing downloaded."""
    folder = Path(tempfile.mkdtemp())
    try:
        run = fwbench("run", env={"FWBENCH_CACHE": str(folder / "cache"), "UV_CACHE_DIR": str(folder / "uv")})
    finally:
        shutil.rmtree(folder)
    yield f"{len(run.verdicts)} cells: {run.seconds:.0f} s, {run.megabytes:.0f} MB"


def load() -> Iterator[str]:
    """Ten repeats of the reference environments while other processes keep every core busy."""
    calm = fwbench("run", "--tag=reference")
    spin = [sys.executable, "-c", "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"]
    spinners = [subprocess.Popen(spin) for _ in range(os.cpu_count() or 1)]
    try:
        yield agreement(calm, fwbench("run", "--tag=reference", "--repeat=10"))
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


PARTS: Mapping[str, Callable[[], Iterator[str]]] = {
    part.__name__: part for part in (release, speed, quick, scale, reports, fresh, load)
}
DEFAULT = ("release", "speed", "quick", "scale", "reports")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default the first five"
    )
    names = parser.parse_args().parts or DEFAULT
    if unknown := [name for name in names if name not in PARTS]:
        parser.error(f"unknown part `{unknown[0]}`; choose from {', '.join(PARTS)}")
    for name in names:
        print(f"{name}: {PARTS[name].__doc__}", flush=True)
        for line in PARTS[name]():
            print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
