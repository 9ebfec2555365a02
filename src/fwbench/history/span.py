"""The releases between `--from` and `--to`."""

from bisect import bisect
from collections.abc import Sequence

from packaging.version import Version

from fwbench.errors import UserError

__all__ = ["span"]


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
