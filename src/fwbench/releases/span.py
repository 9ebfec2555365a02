"""The releases between `--from` and `--to`."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name
from packaging.version import Version

from fwbench import envs
from fwbench.errors import UserError

__all__ = ["Series", "one_release", "series", "span"]


@dataclass(frozen=True)
class Series:
    """Targets that differ in the version of one package: the framework, or a companion."""

    framework: str
    companion: str | None
    targets: Mapping[str, str]
    """By that version, oldest first."""

    def version(self, spec: envs.Spec | None) -> str:
        assert spec is not None
        return dict(spec.held)[self.companion] if self.companion else spec.version


def series(target: str, vary: str | None, first: str, last: str) -> Series:
    """`target` says what stands still: any companions, and with `vary` the framework's release."""
    head, comma, companions = target.partition(",")
    name = head.partition("@")[0].partition("==")[0]
    framework = envs.load_matrix().framework(name)
    if vary is None or canonicalize_name(vary) == canonicalize_name(framework.distribution):
        if head != name:
            hint = f"write `{name}`, or name the companion to move with `--vary`"
            raise UserError(
                f"`{target}` names one release, but `--from` and `--to` choose the releases", hint
            )
        versions = span(name, [each.version for each in envs.releases(name)], first, last)
        return Series(name, None, {each: f"{name}=={each}{comma}{companions}" for each in versions})
    fixed, package = one_release(target), canonicalize_name(vary)
    if package in dict(fixed.held):
        raise UserError(
            f"`{target}` pins `{package}`, which `--vary` would move", "leave it out of the target"
        )
    versions = span(package, [each.version for each in envs.package_releases(package)], first, last)
    return Series(name, package, {each: f"{fixed.target},{package}=={each}" for each in versions})


def one_release(target: str) -> envs.Spec:
    """The environment of its `reference`."""
    specs = envs.select(envs.load_matrix(), [target])
    if len(specs) > 1:
        raise UserError(f"`{target}` is several releases", f"name one, such as `{specs[-1].target}`")
    return specs[0]


def span(framework: str, versions: Sequence[str], first: str, last: str) -> list[str]:
    """`versions` are oldest first. Both ends are included; they need not be releases themselves."""
    low, high = (_version(option, text, versions) for option, text in (("--from", first), ("--to", last)))
    if low > high:
        raise UserError(f"`--from {first}` is newer than `--to {last}`", "give the older release first")
    found = [each for each in versions if low <= Version(each) <= high]
    if not found:
        place = bisect(versions, low, key=Version)
        around = " and ".join(f"`{each}`" for each in versions[max(place - 1, 0) : place + 1])
        raise UserError(
            f"`{framework}` has no final release from {first} to {last}", f"the nearest: {around}"
        )
    return found


def _version(option: str, text: str, versions: Sequence[str]) -> Version:
    try:
        return Version(versions[-1] if text == "latest" else text)
    except ValueError:
        raise UserError(f"`{option} {text}`: not a version", f"write `{versions[-1]}` or `latest`") from None
