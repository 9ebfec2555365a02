"""Importing, in the parent of the workers, the libraries that the user's code will, so that each fork need not.

The parent is not confined, and an installed package may be the user's own. So it keeps to the framework's packages,
and to libraries that are known to touch nothing when they are imported.
"""

import importlib
import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fwbench.own.inside import bytecode, kernel
from fwbench.worker import system

_LIBRARIES = re.compile(
    r"(langchain|langgraph|llama_index|strands|crewai|agent_framework|pydantic|lance_namespace|opentelemetry)(_\w+)?"
    r"|ag_ui(_\w+)?|aiohttp|aiosqlite|anthropic|azure|boto3|botocore|bs4|chatkit|chromadb|copilotkit|deepagents|fastapi"
    r"|fastmcp|google|googleapiclient|groq|httpcore2?|httpx2?|IPython|litellm|logfire|matplotlib|mcp|numpy|ollama"
    r"|openai|pandas|PIL|requests|rich|scipy|sqlalchemy|starlette|sympy|tavily|uvicorn|vertexai|yfinance"
)


class _StartsThread(BaseException):
    """No library takes it for a missing optional import, and carries on without."""


def preload(rehearse: Callable[[], object], package: str) -> None:
    """A child, which `rehearse` confines, finds out which. `package` is the agent's."""
    loaded = {name.partition(".")[0] for name in sys.modules}
    kernel.warm()
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with os.fdopen(writing, "w") as pipe:
                json.dump(_rehearsed(rehearse, package), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        names, threaded = json.loads(pipe.read() or "[[], []]")
    os.waitpid(child, 0)
    with _refusing(set(threaded)):
        for name in names:
            if (top := name.partition(".")[0]) in loaded or _LIBRARIES.fullmatch(top):
                with suppress(Exception, _StartsThread):
                    importlib.import_module(name)


def _rehearsed(rehearse: Callable[[], object], package: str) -> tuple[list[str], list[str]]:
    """The libraries' modules that it imports, and those that start a thread, which a fork would lose."""
    known, threaded = set(sys.modules), []
    machinery: Any = sys.modules["importlib._bootstrap"]
    load = machinery._load_unlocked

    def counting(spec: Any) -> Any:
        before = system.thread_count()
        try:
            return load(spec)
        finally:
            threaded.extend([spec.name] if system.thread_count() > before else [])

    machinery._load_unlocked = counting
    with suppress(BaseException):
        rehearse()
    # An entry may be None, which blocks an import.
    modules = {
        name: each for name, each in list(sys.modules.items()) if name not in known and each is not None
    }
    files = {name: str(vars(each).get("__file__")) for name, each in modules.items()}
    return [name for name, file in files.items() if bytecode.is_from_an_index(name, file, package)], threaded


@contextmanager
def _refusing(names: Collection[str]) -> Iterator[None]:
    class Finder:
        def find_spec(self, name: str, *_: Any) -> None:
            if name in names:
                raise _StartsThread

    sys.meta_path.insert(0, finder := Finder())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
