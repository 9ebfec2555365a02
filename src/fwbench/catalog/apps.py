"""Finding an app by its name, and changing its keys: for `extends` in an app and `override` in a scenario."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic import Field, create_model

from fwbench.catalog.app import App
from fwbench.catalog.arguments import NULL
from fwbench.catalog.checks import app_problems
from fwbench.catalog.formats import NEWEST
from fwbench.catalog.problems import Problem, refuse
from fwbench.errors import UserError, nearest
from fwbench.files import read_text, read_toml
from fwbench.schema import Strict, validate
from fwbench_oracle import same

MAX_EXTENDS = 20


@cache
def _under(key: str) -> type[Strict]:
    """Puts the key before those of the app in an error."""
    return create_model("Overridden", __base__=Strict, app=(App, Field(alias=key)))


@dataclass(frozen=True)
class AppSource:
    path: Path
    table: Mapping[str, Any]
    """The file's keys, on top of those of the app that it extends."""
    app: App
    beside: bool = True
    """It has a file, and so may have others beside it."""

    @cached_property
    def files(self) -> dict[str, str]:
        """The files beside it. They describe this app alone, so one that extends it does not get them."""
        beside = sorted(self.path.parent.glob(f"{self.path.stem}.*")) if self.beside else []
        return {each.name: read_text(each) for each in beside if each != self.path and each.is_file()}

    def overridden(self, changes: Mapping[str, Any], scenario: Path, key: str = "override") -> "AppSource":
        """`key` is where the scenario's file has the changes."""
        if not changes:
            return self
        for fixed in changes.keys() & {"format", "extends"}:
            refuse(scenario, [Problem(f"{key}.{fixed}", "cannot be overridden", "remove it")])
        table = _changed({**self.table, "format": NEWEST}, changes, scenario, (key,))
        app = vars(validate(_under(key), {key: table}, scenario))["app"]
        refuse(scenario, (each._replace(key=f"{key}.{each.key}") for each in app_problems(app)))
        return AppSource(self.path, table, app, self.beside)


class Apps:
    """The apps in these files. Each hides the app of the same name in `beneath`, which never sees it."""

    def __init__(self, paths: Mapping[str, Path], beneath: "Apps | None" = None) -> None:
        self._paths, self._beneath = paths, beneath
        self._read: dict[str, AppSource] = {}
        for name in paths:
            self._own(name, ())

    def get(self, name: str, user: Path, key: str = "app", chain: tuple[str, ...] = ()) -> AppSource:
        """`user` is the file that names the app, under `key`. `chain` has the apps that wait for it."""
        beneath = self._beneath._read if self._beneath else {}
        # An app that extends its own name means the one that it hides.
        if name in beneath and (name not in self._paths or chain[-1:] == (name,)):
            return beneath[name]
        if name not in self._paths:
            raise UserError(f"{user}: `{key}`: unknown app `{name}`", nearest(name, [*self._paths, *beneath]))
        if name in chain:
            circle = " → ".join((*chain[chain.index(name) :], name))
            raise UserError(
                f"{user}: `{key}`: the apps extend each other in a circle: {circle}",
                "remove `extends` from one of them",
            )
        if len(chain) > MAX_EXTENDS:
            raise UserError(f"{user}: `{key}`: a chain longer than the limit of {MAX_EXTENDS} apps")
        return self._own(name, chain)

    def _own(self, name: str, chain: tuple[str, ...]) -> AppSource:
        if name not in self._read:
            path = self._paths[name]
            table = read_toml(path)
            if isinstance(base := table.get("extends"), str):
                inherited = self.get(base, path, "extends", (*chain, name)).table
                table = _changed({**inherited, "format": NEWEST}, table, path, ())
            app = validate(App, table, path, NEWEST)
            refuse(path, app_problems(app))
            self._read[name] = AppSource(path, table, app)
        return self._read[name]


def _changed(
    table: Mapping[str, Any], changes: Mapping[str, Any], path: Path, place: tuple[str, ...]
) -> dict[str, Any]:
    """Tables merge and null removes a key. Anything else is replaced whole, an argument's declaration too."""
    result = dict(table)
    declarations = place[-3:-2] == ("tools",) and place[-1] == "args"
    for key, value in changes.items():
        if same(value, NULL):
            if key not in result:
                problem = Problem(
                    ".".join((*place, key)), "the app has no such key to remove", nearest(key, table)
                )
                refuse(path, [problem])
            del result[key]
        elif isinstance(value, dict) and isinstance(result.get(key), dict) and not declarations:
            result[key] = _changed(result[key], value, path, (*place, key))
        elif (
            (place == ("tools",) or (place[1:] == ("tools",) and place[0].endswith("override")))
            and isinstance(value, dict)
            and "description" not in value
        ):
            cause = "the app has no such tool, and a new one needs a `description`"
            refuse(path, [Problem(".".join((*place, key)), cause, nearest(key, table))])
        else:
            result[key] = value
    return result
