"""From the command line's targets and filters to the environments that they mean."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from fwbench.envs import format1, placement, sweeping
from fwbench.envs.features import COMMON
from fwbench.envs.framework import HARDENED, REFERENCE, Framework, canonical, tokens
from fwbench.envs.matrix import ALL, DEFAULT, Matrix
from fwbench.envs.spec import Spec
from fwbench.envs.targets import Copy, copies, pinned
from fwbench.errors import UserError, nearest, unknown


@dataclass(frozen=True)
class _Wanted:
    copy: Copy
    usual: Sequence[str]
    """What it runs unless configurations are asked for."""
    tag: str | None = None
    environment: str | None = None


def select(
    matrix: Matrix,
    targets: Sequence[str] = (),
    tags: Sequence[str] = (),
    configs: Sequence[str] = (),
    ids: Sequence[str] = (),
    *,
    sweep: bool = False,
    allow_absent: bool = False,
) -> list[Spec]:
    """The environments to run, each once. Beside targets, tags narrow those that name no release.

    A configuration that every selected release lacks is refused, unless `allow_absent`.
    """
    for tag in tags:
        if tag not in matrix.tags:
            raise unknown("tag", tag, matrix.tags)
    wanted = list(_wanted(matrix, targets, tags, ids))
    versions: dict[str, list[str]] = {}
    for each in wanted:
        versions.setdefault(each.copy.name, []).append(each.copy.version)
    configs = checked(matrix, versions, configs, allow_absent)
    asked = {
        name: sweeping.sweep(matrix.frameworks[name], versions[name], configs) if sweep else configs
        for name in versions
    }

    merged: dict[str, Spec] = {}
    for each in wanted:
        for spec in placement.specs(matrix, each.copy, asked[each.copy.name] or each.usual):
            tagged = configs or sweep or each.tag in (None, *spec.tags)
            if tagged and each.environment in (None, spec.id):
                first = merged.get(spec.id, spec)
                merged[spec.id] = replace(first, configs=tuple(dict.fromkeys(first.configs + spec.configs)))
    for config in configs:
        if not any(config in spec.configs for spec in merged.values()):
            raise UserError(
                f"no selected environment has the configuration `{config}`",
                "it runs in another environment of that release: give a target in place of `--env`",
            )
    if not merged:
        raise UserError("the filters select no environment", "`fwbench list` shows what there is")
    return list(merged.values())


def pinned_environments(matrix: Matrix) -> list[Spec]:
    """Those that the pins' configurations need, and the `extras` environment of each newest pin."""
    found: dict[str, Spec] = {}
    for name, framework in matrix.frameworks.items():
        for pin in framework.pins:
            for configs in (pin.all_configs, [REFERENCE, *placement.sharing(framework, pin.version)]):
                for spec in placement.specs(matrix, pinned(name, framework, pin), configs):
                    if spec.pinned:
                        found.setdefault(spec.id, spec)
    return list(found.values())


def checked(
    matrix: Matrix, versions: Mapping[str, Sequence[str]], configs: Sequence[str], allow_absent: bool
) -> list[str]:
    """The canonical names of `configs`, provided that each can run on one of these frameworks' `versions`."""
    names = list(dict.fromkeys(map(canonical, configs)))
    for config in names:
        offering = {
            name: matrix.frameworks[name] for name in versions if matrix.frameworks[name].offers(config)
        }
        if not offering:
            raise _not_offered(matrix, {name: matrix.frameworks[name] for name in versions}, config)
        reasons = [
            framework.configuration(config, version).absent
            for name, framework in offering.items()
            for version in versions[name]
        ]
        promised = any(config in format1.CONFIGS.get(name, "").split() for name in offering)
        if all(reasons) and not (allow_absent or promised):
            raise UserError(str(reasons[-1]), "choose a release that has it, or leave the feature out")
    return names


def _wanted(
    matrix: Matrix, targets: Sequence[str], tags: Sequence[str], ids: Sequence[str]
) -> Iterator[_Wanted]:
    for target in targets:
        yield from (_Wanted(copy, [REFERENCE]) for copy in copies(matrix, target, tags))
    for tag in [] if targets else tags or ([] if ids else [DEFAULT]):
        for name, framework in matrix.frameworks.items():
            for pin in framework.pins:
                if tag in (ALL, *pin.tags):
                    usual = {REFERENCE: [REFERENCE], ALL: pin.all_configs}.get(tag, pin.configs)
                    yield _Wanted(pinned(name, framework, pin), usual, tag=tag)
    listed = {spec.id: spec for spec in pinned_environments(matrix)} if ids else {}
    for environment in ids:
        if environment not in listed:
            raise unknown("environment", environment, listed)
        spec = listed[environment]
        (copy,) = copies(matrix, f"{spec.framework}=={spec.version}")
        yield _Wanted(copy, spec.configs, environment=environment)


def _not_offered(matrix: Matrix, selected: Mapping[str, Framework], config: str) -> UserError:
    near = {word for each in selected.values() for word in each.configs}
    known = {HARDENED, *COMMON, *(word for each in matrix.frameworks.values() for word in each.configs)}
    for word in tokens(config):
        if word not in known:
            what = f"configuration `{word}`" if word == config else f"feature `{word}` in `{config}`"
            return UserError(f"unknown {what}", nearest(word, near))
    reasons = [
        f"{each.title} has no `{word}`" + (f": {each.without[word]}" if word in each.without else "")
        for each in selected.values()
        for word in tokens(config)
        if word not in each.configs
    ]
    owners = ", ".join(f"`{name}`" for name, each in matrix.frameworks.items() if each.offers(config))
    return UserError(
        f"no selected environment has the configuration `{config}`: {'; '.join(reasons)}",
        f"it belongs to {owners}" if owners else "`fwbench list` shows each framework's features",
    )
