"""Planning a run of a user's own agent."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fwbench import catalog, envs
from fwbench.catalog import Scenario
from fwbench.envs import packages
from fwbench.envs.interpreters import ask, find_interpreter, installed_version
from fwbench.errors import UserError, nearest, unknown
from fwbench.own import binding, mcp_record
from fwbench.own.agent_file import ANY_PROGRAM, AgentFile, load_agent_file, offered_name
from fwbench.results.schema import AgentMap
from fwbench.results.table import kind_of, tool_of
from fwbench.runner import planning
from fwbench.runner.description import Inspection
from fwbench.runner.planning import Bind, Explore, Plan, Play, Request, Subject

CONFIG = "reference"
NO_AGENTS = ("agentl",)


def plan(request: Request, path: Path) -> Plan:
    others = {
        "--adapter": request.adapter,
        "--sweep": request.sweep,
        "--config": set(request.configs) - {CONFIG},
    }
    if clash := next((option for option, value in others.items() if value), None):
        raise UserError(
            f"`{clash}` does not go with `--agent`",
            "leave it out: your agent's own code decides how it is set up",
        )
    agent = load_agent_file(path)
    if not agent.tools:
        hint = "`fwbench init` adds a `[tools.NAME]` table for each, and keeps what you wrote"
        raise UserError(f"{path}: it lists no tool", hint)
    for name in set(request.tools) - agent.tools.keys():
        raise unknown("tool", name, agent.tools)
    named = [*request.scenarios, *agent.skip] if request.scenarios and not request.suites else []
    known = binding.cells(catalog.load(request.scenario_dirs, list(map(kind_of, named))), agent, path)
    chosen = known.select(request.suites, request.scenarios, request.threats)
    if request.tools and not (chosen := [each for each in chosen if tool_of(each.name) in request.tools]):
        raise UserError(
            f"{path}: no selected scenario is played with `{request.tools[0]}`", "check its `role`"
        )
    _require_fitting(chosen, path)
    return plan_for(agent, path, chosen, request, explorer_of(agent, path, request))


def explorer_of(agent: AgentFile, path: Path, request: Request) -> Explore:
    is_whole = not (request.tools or (request.scenarios and all("[" in each for each in request.scenarios)))
    return partial(_explored, agent, path, is_whole)


def plan_for(
    agent: AgentFile, path: Path, scenarios: Sequence[Scenario], request: Request, explore: Explore
) -> Plan:
    subjects = [replace(each, explore=explore) for each in _subjects(agent, path, scenarios, request)]
    return planning.with_subjects(request, subjects, scenarios)


def _require_fitting(scenarios: Sequence[Scenario], path: Path) -> None:
    if all(each.unfit for each in scenarios):
        first = scenarios[0]
        raise UserError(f"{path}: no selected scenario fits the agent: `{first.name}`: {first.unfit}")


async def _explored(
    agent: AgentFile,
    path: Path,
    is_whole: bool,
    play: Play,
    inspection: Inspection,
    cells: Sequence[Scenario],
) -> tuple[Bind, AgentMap]:
    """Of the file's plain tools, a run of some calls only those that it needs, unless one lies behind another."""
    from fwbench.own import mapping
    from fwbench.own.exploring import Explorer
    from fwbench.own.staleness import misfit

    needed = {key for each in cells if not each.unfit for key in binding.tools_needed(each, agent)}
    names = set(map(offered_name, needed))
    others = {key for key, tool in agent.tools.items() if tool.is_tested and offered_name(key) not in names}
    for passed_over in dict.fromkeys([frozenset(() if is_whole else others), frozenset()]):
        explorer = Explorer(agent, path, play, inspection.input_schema)
        survey = await explorer.explore(set(map(offered_name, passed_over)))
        if needed <= (spots := survey.tools(agent)).keys():
            break
    for key, tool in agent.tools.items():
        spot = spots[key][0] if key in spots and tool.is_tested else None
        if spot and (stale := misfit(tool, spot.tool, spot.defaults)):
            raise UserError(f"{path}: `tools.{key}`: {stale[0]}", stale[1])
    if not spots.keys() & agent.tools.keys() and not any(name in agent.tools for name in survey.hosted):
        has = ", ".join(f"`{each}`" for each in spots) or "none"
        hint = " ".join(survey.unrecorded.values()) or f"rename or remove the table; it has {has}"
        raise UserError(f"{path}: `tools.{next(iter(agent.tools))}`: the agent has no such tool", hint)
    bind = partial(binding.bind, agent=agent, path=path, survey=survey, spots=spots)
    return bind, mapping.map_of(agent, survey, spots, inspection, passed_over)


def _subjects(
    agent: AgentFile, path: Path, scenarios: Sequence[Scenario], request: Request
) -> Iterator[Subject]:
    matrix, root = envs.load_matrix(), path.absolute().parent
    if agent.adapter == ANY_PROGRAM:
        yield _program(agent, path, scenarios, request)
        return
    known = [name for name in matrix.frameworks if name not in NO_AGENTS]
    if agent.adapter not in known:
        raise UserError(
            f"{path}: `adapter`: unknown framework `{agent.adapter}`", nearest(agent.adapter, known)
        )
    framework, name = matrix.frameworks[agent.adapter], agent.agent.replace(":", ".")
    given = request.interpreter or (root / agent.interpreter if agent.interpreter else None)
    python, settings = find_interpreter(given), settings_of(agent, path, request)
    words = ["--agent", _stored(path, "FILE")]
    subject = Subject(
        f"{name}-agent", name, agent.agent, framework.distribution, "", str(path), python, {CONFIG: scenarios}
    )
    if not (request.targets or request.tags or request.envs):
        if request.python:
            raise UserError("`--python` needs a target", "or choose the environment with `--interpreter`")
        if version := installed_version(python, framework.distribution):
            framework.require_supported(version)
        words += ["--interpreter", _stored(request.interpreter, "PYTHON")] if request.interpreter else []
        yield replace(subject, target=shlex.join(words), agent=settings)
        return
    # The release comes first on the path. What else the agent imports comes from its own virtualenv.
    settings["fallback"] = _packages(python) if given else []
    base = envs.find_python(request.python or (str(python) if given else None), framework)
    for spec in envs.select(matrix, request.targets, request.tags, [CONFIG], request.envs):
        if spec.framework == agent.adapter:
            target = f"{shlex.quote(planning.stored_target(spec))} {shlex.join(words)}"
            if reason := packages.lacking(matrix, spec, agent.requires):
                raise UserError(f"{path}: `requires`: {reason}", "choose another release, or widen the range")
            beside = replace(packages.beside(spec, agent.requires), tags=())
            changes: dict[str, Any] = {"target": target, "python": base, "spec": beside}
            yield replace(subject, id=f"{name}-agent-{spec.id}", agent=settings, **changes)
        elif request.targets:
            raise UserError(f"{path} is for {framework.title}, and cannot run on `{spec.target}`")


def _program(agent: AgentFile, path: Path, scenarios: Sequence[Scenario], request: Request) -> Subject:
    """A server in any language. The worker that starts it needs no framework."""
    assert agent.server is not None
    if request.targets or request.tags or request.envs or request.python or request.interpreter:
        raise UserError(
            f"{path}: a server without `adapter` runs as it is installed, so leave out the target"
        )
    program, name = agent.server.command[0], agent.agent.replace(":", ".")
    if not (found := shutil.which(path.parent / program if "/" in program else program)):
        raise UserError(f"{path}: `server.command`: no program `{program}`", "install it, or put it on PATH")
    settings: dict[str, Any] = settings_of(agent, path, request) | {"programs": True}
    # A script such as `npm` looks for its interpreter on PATH.
    folders = [str(Path(found).absolute().parent), *filter(os.path.isabs, os.get_exec_path())]
    settings["server"]["folders"] = folders
    target, python = shlex.join(["--agent", _stored(path, "FILE")]), find_interpreter(None)
    columns = {CONFIG: scenarios}
    return Subject(
        f"{name}-agent",
        name,
        agent.agent,
        "ag-ui-protocol",
        target,
        str(path),
        python,
        columns,
        agent=settings,
    )


def _stored(path: Path, placeholder: str) -> str:
    """A report holds no absolute path."""
    return placeholder if path.is_absolute() else str(path)


def settings_of(agent: AgentFile, path: Path, request: Request) -> dict[str, Any]:
    settings = agent.for_worker(path.absolute().parent)
    for key in ("paths", "writes"):
        if absent := next((each for each in settings[key] if not Path(each).exists()), None):
            raise UserError(f"{path}: `{key}`: {absent} does not exist", "paths are relative to this file")
    for name in agent.pass_env:
        if name not in os.environ:
            raise UserError(
                f"{path}: `pass_env`: `{name}` is not set", "export it, or remove it from the list"
            )
    servers = mcp_record.load(path.parent / agent.mcp).servers if agent.mcp else {}
    recorded = {name: each.for_worker() for name, each in servers.items()}
    return settings | {"fallback": [], "mcp_servers": recorded, "unconfined": request.unconfined}


def _packages(python: Path) -> list[str]:
    return list(json.loads(ask(python, "-I", "-c", "import sys, json; print(json.dumps(sys.path))") or "[]"))
