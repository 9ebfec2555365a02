# /// script
# requires-python = ">=3.11"
# dependencies = ["nox>=2025.2.9", "uv>=0.9"]
# ///
"""The bench and the project's checks. `nox --list` shows them; arguments go after `--`."""

import fcntl
import hashlib
import os
import re
import runpy
import shutil
import sys
from pathlib import Path
from typing import Any

import nox

ROOT = Path(__file__).resolve().parent
SHARDS = Path("reports/shards")

# The project is not installed yet, so this file uses only modules that need no dependency.
sys.path.insert(0, str(ROOT / "src"))
from fwbench.errors import UserError  # noqa: E402
from fwbench.files import read_toml  # noqa: E402

# nox would make a virtualenv a session and install into it on every run. `run` shares them, offline.
nox.options.default_venv_backend = "none"


def run(session: nox.Session, group: str | None, program: str, *arguments: str) -> None:
    """Run a program of the virtualenv that holds the project and one dependency group."""
    # The harness can stay on nox's own Python, since it builds the environments on any other.
    forced = _forced_python(session) if group else None
    suffix = f"-{hashlib.sha256(os.fsencode(forced)).hexdigest()[:8]}" if forced else ""
    venv = session.cache_dir.absolute() / f"{group or 'harness'}{suffix}"
    with venv.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _install(session, venv, group, forced or str(Path(sys.executable).resolve()))
    variables = {"PATH": os.pathsep.join([str(venv / "bin"), *os.get_exec_path()]), "VIRTUAL_ENV": str(venv)}
    session.run(venv / "bin" / program, *arguments, env=variables, external=True)


def measure(session: nox.Session, *arguments: str) -> None:
    forced = _forced_python(session)
    python = ["--python", forced] if forced else []
    run(session, None, "fwbench", "run", *arguments, *python, *session.posargs)


def _forced_python(session: nox.Session) -> str | None:
    """Of `--force-python`, which nox itself does not apply to a session without a virtualenv."""
    return session.python if isinstance(session.python, str) else None


def _install(session: nox.Session, venv: Path, group: str | None, python: str) -> None:
    stamp = venv / "stamp"
    wanted = hashlib.sha256(os.fsencode(f"{ROOT} {sys.version}") + (ROOT / "pyproject.toml").read_bytes())
    if (venv / "bin" / "python").exists() and stamp.exists() and stamp.read_bytes() == wanted.digest():
        return
    from uv import find_uv_bin

    variables = runpy.run_path(str(ROOT / "src/fwbench/envs/index_config.py"))["index_variables"]()
    groups = ["--group", group] if group else []
    for command in (
        [
            "venv",
            "--quiet",
            "--clear",
            "--no-project",
            "--no-python-downloads",
            "--python",
            python,
            str(venv),
        ],
        ["pip", "install", "--quiet", "--python", str(venv), "--compile-bytecode", "-e", ".", *groups],
    ):
        session.run(find_uv_bin(), *command, env=variables, external=True)
    stamp.write_bytes(wanted.digest())


def environments() -> dict[str, list[str]]:
    """Each pinned environment's id and tags. A test holds this to what `fwbench list` says."""
    matrix, found = ROOT / "matrix", {}
    try:
        for name in read_toml(matrix / "matrix.toml")["frameworks"]:
            framework = read_toml(matrix / "frameworks" / f"{name}.toml")
            for pin in framework["pins"]:
                release, tags = f"{name}-{pin['version']}", [*pin.get("tags", []), "all"]
                found[release] = tags
                for lock in sorted(matrix.glob(f"locks/{release}-*.txt")):
                    if lock.stem != f"{release}-extras":
                        found[lock.stem] = ["all"]
                    elif any(_only_more_packages(framework, each) for each in pin.get("configs", [])):
                        found[lock.stem] = [tag for tag in tags if tag != "reference"]
                    elif any(_only_more_packages(framework, each) for each in pin.get("remedies", [])):
                        found[lock.stem] = ["all"]
    except (UserError, AttributeError, KeyError, TypeError):
        print(f"{matrix} is not valid; `nox -s bench` says why", file=sys.stderr)
    return found


def _only_more_packages(framework: dict[str, Any], config: str) -> bool:
    features, names = framework.get("features", {}), config.split("+")
    includes = {name: table.get("includes", []) for name, table in features.items()}
    includes["hardened"] = framework.get("hardened", [])
    for name in names:
        names += [each for each in includes.get(name, []) if each not in names]
    keys = {key for name in names for key, value in features.get(name, {}).items() if value}
    return "separate" not in keys and bool(keys & {"extras", "companions", "variants"})


ENVIRONMENTS = environments()


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Run the bench; takes the arguments of `fwbench run`."""
    measure(session)


@nox.session(default=False)
def sweep(session: nox.Session) -> None:
    """Run every pair of features; takes the arguments of `fwbench run`, such as a release."""
    measure(session, "--sweep", "--out", "reports/sweep")


@nox.session(default=False)
def gallery(session: nox.Session) -> None:
    """Run the gallery; takes the arguments of `fwbench run`, such as a release or `--explore`."""
    measure(session, "--gallery", "--out", "reports/gallery")


@nox.session(default=False)
def recall(session: nox.Session) -> None:
    """Measure the known public bugs; takes the arguments of `fwbench recall`, such as `--sample`."""
    forced = _forced_python(session)
    run(session, None, "fwbench", "recall", *(["--python", forced] if forced else []), *session.posargs)


def _add_environment(name: str, tags: list[str]) -> None:
    def shard(session: nox.Session) -> None:
        # As for `fwbench run`, the tag `reference` stands for that configuration alone. nox has no
        # public way to tell a session which tag selected it.
        by_reference = set(session._runner.global_config.tags or ()) & set(tags) == {"reference"}
        named = any(word.startswith(("--config", "--sweep")) for word in session.posargs)
        configs = ["--config", "reference"] if by_reference and not named else []
        measure(session, "--env", name, *configs, "--out", str(SHARDS / name))

    shard.__doc__ = f"Measure this environment into {SHARDS / name}."
    nox.session(name=name, tags=tags, default=False)(shard)


for _name, _tags in ENVIRONMENTS.items():
    _add_environment(_name, _tags)


@nox.session(default=False)
def report(session: nox.Session) -> None:
    """Merge the environments' reports, or the files given, into reports/latest."""
    shards = [SHARDS / name / "report.json" for name in ENVIRONMENTS]
    arguments = session.posargs or [str(path) for path in shards if path.exists()]
    if not arguments:
        session.error(f"no report in {SHARDS}; run an environment's session first")
    run(session, None, "fwbench", "merge", "--out", "reports/latest", *arguments)


@nox.session(default=False)
def site(session: nox.Session) -> None:
    """Render the site into reports/site; takes the arguments of `fwbench site`."""
    run(session, None, "fwbench", "site", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, import rules and the workflows."""
    folders = (Path(".github/workflows"), Path("examples/workflows"))
    workflows = sorted(str(path) for folder in folders for path in folder.glob("*.y*ml"))
    run(session, "lint", "ruff", "check")
    run(session, "lint", "ruff", "format", "--check")
    run(session, "lint", "lint-imports")
    run(session, "lint", "zizmor", "--offline", *workflows, "action.yml")
    run(session, "lint", "check-jsonschema", "--builtin-schema", "vendor.github-workflows", *workflows)
    run(session, "lint", "check-jsonschema", "--builtin-schema", "vendor.github-actions", "action.yml")


@nox.session
def typecheck(session: nox.Session) -> None:
    """Check types."""
    run(session, "typecheck", "mypy", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests on every core; takes the arguments of pytest, of which `-n 0` runs them in one process."""
    run(session, "tests", "pytest", "--numprocesses=auto", "--dist=worksteal", *session.posargs)


@nox.session(default=False)
def slow(session: nox.Session) -> None:
    """Test each framework's features and engines, and run the other long tests; takes the arguments of pytest."""
    run(session, "tests", "pytest", "-m", "slow and not agents", "--numprocesses=auto", *session.posargs)


@nox.session(default=False)
def agents(session: nox.Session) -> None:
    """Test `init` and `run --agent` on many shapes of agent; takes the arguments of pytest."""
    run(session, "tests", "pytest", "-m", "agents", *session.posargs)


@nox.session(default=False)
def fixes(session: nox.Session) -> None:
    """Put each fix, as the page shows it, to ordinary use; takes frameworks' names and arguments of pytest."""
    frameworks = {path.name for path in (ROOT / "gallery").iterdir()}
    named = " or ".join(each for each in session.posargs if each in frameworks)
    others = [each for each in session.posargs if each not in frameworks]
    run(session, "tests", "pytest", "-m", "fixes", "tests/fixes", "-k", named, *others)


@nox.session(default=False)
def typescript(session: nox.Session) -> None:
    """Test the served agent in examples/mastra, which needs Node 22; takes the arguments of pytest."""
    found = shutil.which("node") and session.run("node", "--version", silent=True, external=True)
    if [int(each) for each in re.findall(r"\d+", str(found or ""))[:2]] < [22, 18]:
        session.error(
            "this needs Node 22.18 or newer on PATH; docs/guides/served-agents.md says how to get it"
        )
    session.run("npm", "ci", "--prefix", "examples/mastra", "--no-audit", "--no-fund", external=True)
    run(session, "tests", "pytest", "-m", "node", "tests/own_agent/test_served.py", *session.posargs)


@nox.session(default=False)
def perf(session: nox.Session) -> None:
    """Measure the bench's own speed and memory."""
    run(session, None, "python", "benchmarks/perf.py", *session.posargs)
