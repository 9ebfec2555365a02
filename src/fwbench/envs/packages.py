"""The environment of a release, with the further packages that an app requires."""

from collections.abc import Sequence
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fwbench.envs.matrix import Matrix
from fwbench.envs.placement import holding
from fwbench.envs.spec import Spec


def lacking(matrix: Matrix, spec: Spec, requires: Sequence[str]) -> str | None:
    """Why an app with these requirements cannot run on the release."""
    release = matrix.frameworks[spec.framework].release(spec.version)
    for own in _split(spec, requires)[0]:
        # A checkout without a version is newer than any release.
        if release and not own.specifier.contains(release):
            return f"The app needs {own.name}{own.specifier}, and this is {spec.version}."
    return None


def beside(spec: Spec, requires: Sequence[str]) -> Spec:
    """Apps that require the same share an environment. It has no lock."""
    own, others = _split(spec, requires)
    extras = sorted({extra for each in own for extra in each.extras} - set(spec.extras))
    companions = sorted(set(map(str, others)) - set(spec.companions))
    if not (extras or companions):
        return spec
    names = sorted({*extras, *(canonicalize_name(Requirement(each).name) for each in companions)})
    return replace(
        spec,
        id="-".join([spec.id, "and", *names]),
        extras=(*spec.extras, *extras),
        companions=holding([*spec.companions, *companions], dict(spec.held)),
        lock=None,
        pinned=False,
    )


def _split(spec: Spec, requires: Sequence[str]) -> tuple[list[Requirement], list[Requirement]]:
    """Those of the framework itself, and the others."""
    parsed, name = list(map(Requirement, requires)), canonicalize_name(spec.distribution)
    own = [each for each in parsed if canonicalize_name(each.name) == name]
    return own, [each for each in parsed if each not in own]
