from contextlib import ExitStack
from functools import cache

import pytest

from fwbench import envs


@pytest.fixture(scope="session")
def users_python():
    """The environment of a framework's newest pin stands for a user's virtualenv."""
    matrix = envs.load_matrix()
    with ExitStack() as in_use:

        @cache
        def python(framework):
            target = f"{framework}=={matrix.frameworks[framework].newest.version}"
            [spec] = envs.select(matrix, [target], configs=["reference"])
            return in_use.enter_context(envs.build(spec, envs.find_python(None))).python

        yield python
