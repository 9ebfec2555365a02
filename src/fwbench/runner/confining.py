"""The harness's part in confining a user's own agent."""

import importlib.util
import json
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from fwbench.resources import cache_dir
from fwbench.runner.surroundings import new_folder
from fwbench.runner.workers import Launch
from fwbench.worker.provisions import Provisions

_LIBRARIES = ("landlockpy", "seccompy")


@asynccontextmanager
async def confining(launch: Launch, agent: Mapping[str, Any]) -> AsyncIterator[Launch]:
    """How to start the workers of the agent with these settings."""
    from fwbench.runner.supervisor import supervising

    folder = new_folder(launch.root)
    passed = {name: os.environ[name] for name in agent["pass_env"]}
    settings = {
        **agent,
        "env": {name: value for name, value in agent["env"].items() if name not in passed},
        "module": _module("ag-ui" if agent["server"] else agent["adapter"]),
        "framework": _module(agent["adapter"]),
    }
    (folder / "agent.json").write_text(json.dumps(settings))
    # `writes` may name the folder that holds all temporary files.
    forbidden = (cache_dir() if any(map(folder.is_relative_to, agent["writes"])) else folder) / "canary"
    for each in (folder / "bytecode", forbidden.parent, launch.bytecode or folder):
        each.mkdir(parents=True, exist_ok=True)
    forbidden.touch()
    async with supervising() as supervisor:
        provisions = Provisions(
            passed=passed,
            home=str(Path.home().resolve()),
            bytecode=str(folder / "bytecode"),
            forbidden_file=str(forbidden),
            libraries={
                each.name: str(each.origin) for each in map(importlib.util.find_spec, _LIBRARIES) if each
            },
            supervisor=supervisor,
        )
        stays = bool(agent["server"] and agent["in_memory"])
        yield replace(launch, source=str(folder / "agent.json"), provisions=provisions, stays=stays)


def _module(adapter: str) -> str:
    return f"fwbench.own.frameworks.{adapter.replace('-', '_')}.agent"
