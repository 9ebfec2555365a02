"""Finding the objects that the user's file names as `MODULE:NAME`."""

import importlib
import importlib.util
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from fwbench.own.inside.confinement import Confinement
from fwbench.own.inside.dotenvs import PLACEHOLDER
from fwbench.own.inside.sources import is_users
from fwbench.worker import blame, guard
from fwbench.worker.protocol import AgentProblem

_NO_VARIABLE = (NameError, AttributeError, SyntaxError, FileNotFoundError, PermissionError)
"""A word in capitals in one of these is a name in the code, or that of a file."""


def find(reference: str, confinement: Confinement) -> Any:
    name, _, path = reference.partition(":")
    module = sys.modules.get(name) or _imported(name, confinement)
    try:
        return reduce(getattr, path.split("."), module)
    except AttributeError:
        hint = "name an object at the top level of the module"
        if confinement.stopped_import:
            hint = 'the module runs the agent first: put that under `if __name__ == "__main__":`'
        raise AgentProblem(f"`{name}` has no `{path}`", hint) from None


def confined(what: str, work: Callable[[], Any], confinement: Confinement) -> Any:
    """Run code of the user's that must not run the agent. None when it was stopped from doing so."""
    confinement.dotenvs.write()
    confinement.importing, confinement.stopped_import = True, False
    try:
        return work()
    except AgentProblem:
        raise
    except BaseException as error:
        if confinement.stopped_import:
            return None
        traceback.print_exc()
        raise AgentProblem(f"{what} failed: {blame.summary(error)}{_place(error)}", _hint(error)) from None
    finally:
        confinement.importing = False


def _imported(name: str, confinement: Confinement) -> ModuleType:
    """A quick start ends by running its agent. The import stops there, and keeps what came before."""

    def execute() -> None:
        files = (Path(folder, name) for folder in sys.path if name.endswith(".py"))
        file = next(filter(Path.is_file, files), None)
        spec = importlib.util.spec_from_file_location(name, file) if file else importlib.util.find_spec(name)
        if name in sys.modules:  # its package has imported it
            return
        if spec is None or spec.loader is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)

    confined(f"importing `{name}`", execute, confinement)
    if name not in sys.modules:
        hint = 'put that under `if __name__ == "__main__":`'
        raise AgentProblem(f"the package of `{name}` runs an agent when it is imported", hint)
    return sys.modules[name]


@contextmanager
def optional(*names: str) -> Iterator[None]:
    """For importing an adapter whose own model client needs these modules, which a user's virtualenv may lack."""

    class Absent(ModuleType):
        def __getattr__(self, name: str) -> None:
            if name.startswith("__"):
                raise AttributeError(name)

    absent = []
    for name in names:
        try:
            importlib.import_module(name)
        except ImportError:
            absent.append(name)
    sys.modules.update({name: Absent(name) for name in absent})
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


def _users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [each for each in traceback.extract_tb(error.__traceback__) if is_users(each.filename)]


def _place(error: BaseException) -> str:
    frames = _users_frames(error)
    return f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""


def _hint(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return (
            f"install `{error.name}` for `interpreter`, or check `interpreter`. "
            "If it is yours, add the folder that holds it to `paths`"
        )
    if isinstance(error, ImportError):
        return "check `interpreter`: its packages are not the releases that your code expects"
    if names := _missing_variables(error):
        listed = ", ".join(f"`{name}`" for name in names)
        return (
            f"a worker has none of your variables: give {listed} a value under `[env]`, or with `init --env`"
        )
    if guard.refused:
        return f"it was kept from {guard.refused[-1]}: allow that, or name a function that builds the agent without it"
    if standing_in := [
        name for name, value in os.environ.items() if value == PLACEHOLDER and _is_named(name, error)
    ]:
        return f"`{standing_in[0]}` is `{PLACEHOLDER}` in a worker: give it a value of the right form under `[env]`"
    if PLACEHOLDER in str(error):
        return f"a variable is `{PLACEHOLDER}` in a worker: give it a value of the right form under `[env]`"
    if isinstance(error, FileNotFoundError):
        return "a worker starts in the folder of `fwbench.toml`, with an empty home and nothing above your repository"
    return "check that it can be imported with only the variables under `[env]`, and no network"


def _missing_variables(error: BaseException) -> list[str]:
    """Those that pydantic-settings lacked, or that the error or the line that raised it names."""
    if "Field required" in str(error) and "pydantic_settings" in "".join(
        traceback.format_tb(error.__traceback__)
    ):
        return [name.upper() for name in re.findall(r"^(\w+)\n +Field required", str(error), re.MULTILINE)]
    line = _failed_line(error)
    named = (
        re.findall(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b", str(error))
        if not isinstance(error, _NO_VARIABLE)
        else []
    )
    read = re.findall(r"""(?:environ(?:\.get)?|getenv)[\[(]["'](\w+)["'][\])]""", line)
    if isinstance(error, KeyError) and traceback.extract_tb(error.__traceback__)[-1].filename.endswith(
        ("os>", "/os.py")
    ):
        return [str(error.args[0])]
    return [name for name in dict.fromkeys([*named, *read]) if name not in os.environ]


def _is_named(variable: str, error: BaseException) -> bool:
    return PLACEHOLDER in str(error) and variable.lower() in f"{error} {_failed_line(error)}".lower()


def _failed_line(error: BaseException) -> str:
    return "".join(each.line or "" for each in _users_frames(error)[-1:])
