"""`fwbench lock`"""

import sys
from typing import Annotated

import typer

from fwbench.errors import UserError


def command(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TARGET]...", help="A framework or one of its pins. Default: every pin."),
    ] = None,
    only_gallery: Annotated[
        bool, typer.Option("--gallery", help="Only those of the gallery's apps.")
    ] = False,
) -> None:
    """Resolve the pinned environments again and write their locks."""
    from fwbench.envs import InstallError, gallery, load_matrix, select
    from fwbench.envs.locks import resolve
    from fwbench.envs.selection import pinned_environments
    from fwbench.files import write_files

    matrix = load_matrix()
    specs = [*([] if only_gallery else pinned_environments(matrix)), *gallery.locked_environments(matrix)]
    if targets:
        named = select(matrix, targets)
        for spec in named:
            if spec.lock is None:
                raise UserError(f"`{spec.target}` has no lock", "only releases pinned in the matrix have one")
        specs = [spec for spec in specs if spec.target in {each.target for each in named}]

    locks = {}
    for spec in specs:
        if spec.lock:
            print(f"resolving {spec.id}", file=sys.stderr)
            try:
                locks[spec.lock] = resolve(spec)
            except InstallError as error:
                raise UserError(f"cannot lock `{spec.id}`: {error.reason}", "no lock was changed") from None
    write_files(locks)
    for path in locks:
        print(path)
