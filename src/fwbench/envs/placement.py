"""Which environment each configuration runs in.

What an environment holds depends on its id alone, never on the other configurations of the run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from fwbench.envs.framework import EXTRAS, REFERENCE, Framework
from fwbench.envs.kinds import KINDS
from fwbench.envs.matrix import ALL, Matrix
from fwbench.envs.spec import Spec
from fwbench.envs.targets import Copy


@dataclass(frozen=True)
class _Place:
    engines: tuple[str, ...] = ()
    """The features with `separate`."""
    extras: bool = False


def specs(matrix: Matrix, copy: Copy, configs: Sequence[str]) -> Iterator[Spec]:
    """The environments in which `copy` runs those of `configs` that its framework offers."""
    framework = matrix.frameworks[copy.name]
    groups: dict[_Place, list[str]] = {}
    for config in filter(framework.offers, dict.fromkeys(configs)):
        groups.setdefault(_place(framework, copy.version, config), []).append(config)
    for place, members in groups.items():
        yield _spec(matrix, copy, place, tuple(members))


def sharing(framework: Framework, version: str) -> list[str]:
    """The features whose packages make up a release's `extras` environment."""
    release = framework.release(version)
    features = {name: framework.features[name] for name in framework.available(version)}
    return [name for name, each in features.items() if each.packages(release) and not each.separate]


def _place(framework: Framework, version: str, config: str) -> _Place:
    configuration = framework.configuration(config, version)
    engines = tuple(name for name in configuration.features if framework.features[name].separate)
    more = set(configuration.features) & set(sharing(framework, version))
    return _Place(engines, bool(more) and not configuration.absent)


def _standing(framework: Framework, copy: Copy, place: _Place) -> tuple[tuple[str, ...], bool]:
    """An environment's tags, and whether it is pinned."""
    pin = copy.pin
    if pin is None or copy.held:
        return (), False
    if place == _Place():
        return (*pin.tags, ALL), True
    if place not in {_place(framework, pin.version, config) for config in pin.configs}:
        if place in {_place(framework, pin.version, config) for config in pin.remedies}:
            return (ALL,), True
        return (), pin is framework.newest and not place.engines
    return (*(tag for tag in pin.tags if tag != REFERENCE and not place.engines), ALL), True


def _spec(matrix: Matrix, copy: Copy, place: _Place, configs: tuple[str, ...]) -> Spec:
    framework = matrix.frameworks[copy.name]
    environment = "-".join([copy.id, *framework.outermost(place.engines), *[EXTRAS] * place.extras])
    more = framework.additions(copy.version) + [
        packages
        for name in (*place.engines, *(sharing(framework, copy.version) if place.extras else ()))
        if name in framework.available(copy.version)
        for packages in framework.features[name].packages(framework.release(copy.version))
    ]
    companions = [*framework.companions, *(each for packages in more for each in packages.companions)]
    companions += copy.pin.companions if copy.pin else []
    narrowed = [suites for name in place.engines if (suites := framework.features[name].suites) is not None]
    tags, pinned = _standing(framework, copy, place)
    return Spec(
        id=environment,
        framework=copy.name,
        title=framework.title,
        distribution=framework.distribution,
        version=copy.version,
        target=copy.target,
        configs=configs,
        tags=tags,
        suites=tuple(s for s in narrowed[0] if all(s in each for each in narrowed)) if narrowed else None,
        pinned=pinned,
        extras=tuple(dict.fromkeys([*framework.extras, *(e for packages in more for e in packages.extras)])),
        companions=holding(companions, dict(copy.held)),
        lock=matrix.lock_path(environment) if pinned and KINDS[framework.source].published else None,
        source=copy.source,
        kind=framework.source,
        held=copy.held,
    )


def holding(companions: Sequence[str], held: dict[str, str]) -> tuple[str, ...]:
    """The target's version replaces any that the matrix asks for. Extras stay."""
    requirements = [Requirement(each) for each in companions]
    named = {canonicalize_name(each.name) for each in requirements if not each.marker}
    requirements += [Requirement(name) for name in held if name not in named]
    for requirement in requirements:
        if version := held.get(canonicalize_name(requirement.name)):
            requirement.specifier = SpecifierSet(f"=={version}")
    return tuple(dict.fromkeys(map(str, requirements)))
