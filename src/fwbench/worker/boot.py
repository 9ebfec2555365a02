"""The script that a framework's interpreter runs.

It loads the `fwbench` package by its location. Putting the folder around it on `sys.path` would leak the
harness's dependencies into the framework's environment.
"""

import importlib.util
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path


def read_existing_bytecode(prefix: str) -> None:
    """With a prefix, Python writes nothing in a user's virtualenv, but also ignores what is compiled there."""
    read = SourceFileLoader.get_data

    def get_data(loader: SourceFileLoader, path: str) -> bytes:
        try:
            return read(loader, path)
        except FileNotFoundError:
            if not path.startswith(prefix):
                raise
            beside = Path(path.removeprefix(prefix))
            return read(loader, str(beside.parent / "__pycache__" / beside.name))

    SourceFileLoader.get_data = get_data  # type: ignore[assignment, method-assign]


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("fwbench needs Python 3.11 or newer in the framework's environment")
    if sys.pycache_prefix:
        read_existing_bytecode(sys.pycache_prefix)
    spec = importlib.util.spec_from_file_location("fwbench", Path(__file__).parents[1] / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["fwbench"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["fwbench"])
    # With no main file, python-dotenv searches upward from the working folder, where the bench keeps an empty
    # `.env`. Otherwise it searches upward from the virtualenv, and would find the user's.
    del sys.modules["__main__"].__file__

    from fwbench.worker import bytecode, guard, job, parent

    if shared := sys._xoptions.get("shared_bytecode"):
        bytecode.share(Path(shared))
    guard.install()
    role, *arguments = sys.argv[1:]
    command = [sys.executable, *sys.orig_argv[1 : -len(arguments) - 1]]
    del sys.argv[1:]
    if role == "parent":
        parent.main(command, *arguments)
    if role == "trunk":
        parent.trunk(command, *arguments)
    job.main(*arguments)


if __name__ == "__main__":
    # CPython maps and unmaps a chunk of its frame stack each time a call crosses the end of one, which imports and
    # pydantic do thousands of times. A frame this large gets a chunk with room for all the calls below it.
    main.__code__ = main.__code__.replace(co_stacksize=1 << 17)
    main()
