"""Environments: which releases the bench measures, and the virtualenv that each one runs in."""

from fwbench.envs.framework import Configuration, canonical
from fwbench.envs.index import Release, package_releases
from fwbench.envs.installer import InstallError, abort_builds
from fwbench.envs.interpreters import find_python
from fwbench.envs.kinds import releases
from fwbench.envs.matrix import Framework, Matrix, Pin, load_matrix
from fwbench.envs.selection import select
from fwbench.envs.spec import Spec
from fwbench.envs.sweeping import sweep
from fwbench.envs.venvs import Venv, build

__all__ = [
    "Configuration",
    "Framework",
    "InstallError",
    "Matrix",
    "Pin",
    "Release",
    "Spec",
    "Venv",
    "abort_builds",
    "build",
    "canonical",
    "find_python",
    "load_matrix",
    "package_releases",
    "releases",
    "select",
    "sweep",
]
