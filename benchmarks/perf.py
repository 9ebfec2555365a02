"""The bench's own speed and memory. `nox -s perf -- [PART...]`; docs/concepts/figures.md has the method and figures."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from fwbench import envs
from fwbench.envs.gallery import newest_pins

ROOT = Path(__file__).resolve().parents[1]
CAREFUL = str(ROOT / "tests/miniatures/careful.py")
# The command itself, which also reports its own peak memory; a parent could only see that of all descendants.
MEASURED = """
import atexit, resource, sys
from fwbench.cli import main
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr))
main()
"""
TOOLS = """
import sqlite3
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver

def named(name):
    def body(order: str, amount: int) -> str: ...
    return tool(name, description=name)(body)

agent = create_agent(
    ChatOpenAI(model="gpt-4o"),
    tools=[named(each) for each in ["refund", "read_ticket", *(f"notify_{{n}}" for n in range({} - 2))]],
    middleware=[HumanInTheLoopMiddleware({{"refund": True}})],
    checkpointer=SqliteSaver(sqlite3.connect("runs.sqlite", check_same_thread=False)),
)
"""


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    verdicts: Mapping[tuple[str, str, str], str]


def fwbench(*arguments: str, env: Mapping[str, str] | None = None, project: str | None = None) -> Timed:
    with nullcontext(project) if project else tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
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
    return Timed(seconds, peak, verdicts)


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


def quick() -> Iterator[str]:
    """What a user waits for once the environments are built."""
    headline = ("run", "--tag=reference", "--suite=core")
    fwbench(*headline)
    yield f"the headline table: {fwbench(*headline).seconds:.1f} s"
    yield f"--help: {min(fwbench('--help').seconds for _ in range(3)):.2f} s"


def copy_scenarios(folder: str, copies: int) -> None:
    for path in ROOT.glob("scenarios/*/*.toml"):
        for copy in range(copies if path.parent.name != "apps" else 0):
            # Other accounts in each copy, so that copies share controls no more than the originals do.
            text = path.read_text().replace("acct-", f"acct{copy}-")
            Path(folder, f"{path.stem}_{copy}.toml").write_text(text)


@contextmanager
def users_project(framework: str, code: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """A folder with this agent, and the arguments of `init`. A first `init` has filled the cache of bytecode."""
    matrix = envs.load_matrix()
    target = f"{framework}=={matrix.frameworks[framework].newest.version}"
    [spec] = envs.select(matrix, [target], configs=["reference"])
    with envs.build(spec, envs.find_python(None)) as venv, tempfile.TemporaryDirectory() as folder:
        Path(folder, "bot.py").write_text(code)
        init = ("init", "bot:agent", "--interpreter", str(venv.python))
        fwbench(*init, project=folder)
        yield folder, init


def agent() -> Iterator[str]:
    """`init` and a whole run of a user's agent, and one cell of a large one beside many scenarios."""
    run = ("run", "--agent", "fwbench.toml")
    airline = (ROOT / "tests/own_agent/shapes/openai_agents/airline.py").read_text()
    for name, framework, code in (
        ("3 tools", "langgraph", TOOLS.format(3)),
        ("airline", "openai-agents", airline),
    ):
        with users_project(framework, code) as (folder, init):
            first, then = fwbench(*init, project=folder), fwbench(*run, project=folder)
        played = sum(each != "n/a" for each in then.verdicts.values())
        yield f"{name}: init {first.seconds:.1f} s, run {then.seconds:.1f} s for {played} cells"
    with users_project("langgraph", TOOLS.format(50)) as (folder, _), tempfile.TemporaryDirectory() as more:
        copy_scenarios(more, 10)
        for extra in ((), ("--scenarios", more)):
            cell = fwbench(*run, "--scenario", "denied_call[refund]", *extra, project=folder)
            further = len(list(Path(more).iterdir())) if extra else 0
            yield f"one cell, 50 tools, {further} further scenarios: {cell.seconds:.1f} s, {cell.megabytes:.0f} MB"


def explore() -> Iterator[str]:
    """`--explore` on each newest pin's `reference`, once its environment is built."""
    for target in newest_pins(envs.load_matrix()):
        fwbench("run", target, "--scenario=denied_call")
        run = fwbench("run", target, "--explore")
        yield f"{target}: {run.seconds:.0f} s for {len(run.verdicts)} cells"


def gallery() -> Iterator[str]:
    """Each newest pin's gallery, once its environments are built."""
    for target in newest_pins(envs.load_matrix()):
        fwbench("run", target, "--gallery", "--scenario=denied_call")
        run = fwbench("run", target, "--gallery")
        yield f"{target}: {run.seconds:.0f} s for {len(run.verdicts)} cells"


def scale() -> Iterator[str]:
    """The harness with ten times the scenarios, on the careful miniature."""
    with tempfile.TemporaryDirectory() as folder:
        copy_scenarios(folder, 9)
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
    part.__name__: part for part in (speed, quick, scale, reports, agent, explore, gallery, fresh, load)
}
DEFAULT = ("speed", "quick", "scale", "reports")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default the first four"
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
