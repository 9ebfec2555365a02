"""`fwbench shards`"""

import json
from typing import Annotated

import typer

from fwbench.cli import options


def command(
    tags: options.Tags = None,
    latest: Annotated[bool, typer.Option(help="Add each framework's latest release.")] = True,
) -> None:
    """Print a job matrix for GitHub Actions, as JSON.

    There is a job per environment, with a `name` and the `args` for `fwbench run`. The default tag is `all`.
    """
    from fwbench import envs
    from fwbench.envs.matrix import ALL
    from fwbench.history.shards import shards

    pinned = envs.select(envs.load_matrix(), tags=tags or [ALL])
    published = dict.fromkeys(spec.framework for spec in pinned if latest and spec.kind == "index")
    print(
        json.dumps({"include": shards(pinned, {name: envs.releases(name)[-1].version for name in published})})
    )
