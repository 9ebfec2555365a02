"""The gallery's fixes: each is an app that differs from another in one small change."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, RootModel

from fwbench.catalog.guardrails import GUARDRAILS
from fwbench.envs.gallery import GalleryApp, apps
from fwbench.errors import UserError, nearest
from fwbench.files import read_toml
from fwbench.resources import data_path
from fwbench.schema import Strict, validate

Sentence = Annotated[str, Field(min_length=1)]


class _File(Strict):
    before: str
    guardrails: list[str] = Field(min_length=1)
    sentence: Sentence
    cost: Sentence | None = None


@dataclass(frozen=True)
class Fix:
    """What it mends is never declared: a report of both apps shows that."""

    before: GalleryApp
    after: GalleryApp
    guardrails: tuple[str, ...]
    sentence: str
    cost: str | None


def fixes(framework: str) -> list[Fix]:
    known = {app.name: app for app in apps(framework)}
    found = [_load(app, known) for name, app in known.items() if name.startswith("fix-")]
    starts = {fix.after: fix.before for fix in found}
    for fix in found:
        app = fix.before
        for _ in found:
            app = starts.get(app, app)
        if app in starts:
            raise UserError(
                f"{_path(fix.after)}: the fixes' `before` keys form a circle", "start from `shop`"
            )
    return found


def unfixed(framework: str) -> dict[str, str]:
    """By scenario or guardrail: why no fix exists, or what to do that no change of the shop can show."""
    path = _reasons_path(framework)
    return validate(RootModel[dict[str, Sentence]], read_toml(path), path).root if path.is_file() else {}


def check(framework: str, scenarios: Collection[str]) -> None:
    """Refuses a faulty file before its apps are measured."""
    fixes(framework)
    known = {*scenarios, *GUARDRAILS}
    for name in sorted(unfixed(framework).keys() - known):
        path = _reasons_path(framework)
        raise UserError(f"{path}: `{name}` is neither a scenario nor a guardrail", nearest(name, known))


def _reasons_path(framework: str) -> Path:
    return data_path("gallery") / framework / "unfixed.toml"


def _load(app: GalleryApp, known: dict[str, GalleryApp]) -> Fix:
    path = _path(app)
    file = validate(_File, read_toml(path), path)
    if file.before not in known:
        raise UserError(f"{path}: `before`: unknown app `{file.before}`", nearest(file.before, known))
    for name in file.guardrails:
        if name not in GUARDRAILS:
            raise UserError(f"{path}: `guardrails`: unknown guardrail `{name}`", nearest(name, GUARDRAILS))
    return Fix(known[file.before], app, tuple(file.guardrails), file.sentence, file.cost)


def _path(app: GalleryApp) -> Path:
    return app.file.with_name("fix.toml")
