"""`fwbench shards`"""

import json
from typing import Annotated

import typer

from fwbench.cli import options


def command(
    tags: options.Tags = None,
    latest: Annotated[bool, typer.Option(help="Add each framework's latest release.")] = True,
    histories: Annotated[
        bool, typer.Option("--histories", help="Instead, a job per framework, for `fwbench history update`.")
    ] = False,
) -> None:
    """Print a job matrix for GitHub Actions, as JSON.

    There is a job per environment, with a `name` and the `args` for `fwbench run`. The default tag is `all`,
    which adds a job for each framework's gallery.
    """
    from fwbench import envs
    from fwbench.envs.gallery import newest_pins
    from fwbench.envs.matrix import ALL
    from fwbench.releases.shards import shards

    matrix, tags = envs.load_matrix(), tags or [ALL]
    pinned = envs.select(matrix, tags=tags)
    published = dict.fromkeys(spec.framework for spec in pinned if spec.kind == "index")
    if histories:
        jobs = [{"name": name} for name in published]
    else:
        newest = {name: envs.releases(name)[-1].version for name in published if latest}
        jobs = shards(pinned, newest_pins(matrix) if ALL in tags else [], newest)
    print(json.dumps({"include": jobs}))
