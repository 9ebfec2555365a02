"""What a project says about its packages, in one form for every kind of file. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from fwbench.errors import UserError

__all__ = ["A_FOLDER", "ELSEWHERE", "Listed", "copies", "mentions", "parsed"]

A_FOLDER = "a folder"
ELSEWHERE = "a URL or a path"


@dataclass(frozen=True)
class Listed:
    """One mention of a package."""

    name: str
    """Normalised."""
    place: str
    version: str | None = None
    """The one version that it allows."""
    allowed: SpecifierSet = field(default_factory=SpecifierSet)
    source: str | None = None
    """Set when it does not come from an index. Never the address, which may hold a password."""
    marker: str | None = None
    constraint: bool = False
    """It limits the package's version, and does not ask for the package."""
    guessed: bool = False
    """The name is only the last part of a URL or a path."""
    unread: bool = False
    """The name is a word of a line that could not be read."""

    @property
    def settled(self) -> bool:
        return bool(self.version or self.source)

    def admits(self, pin: "Listed") -> bool:
        if self.version == pin.version or self.unread:
            return True
        allowed = self.allowed or SpecifierSet(f"=={own}" if (own := parsed(self.version)) else "")
        return allowed.contains(str(pin.version), prereleases=True)


def parsed(version: str | None) -> Version | None:
    try:
        return Version(version or "")
    except InvalidVersion:
        return None


def mentions(listing: Sequence[Listed], *names: str) -> list[Listed]:
    return [each for each in listing if each.name in names]


def copies(listing: Sequence[Listed], name: str, umbrella: str) -> list[Listed]:
    """The copies of a package that get installed: one, or one for each marker.

    The `umbrella` is a distribution that requires `name` at its own version. It speaks when `name` is not pinned.
    """
    named = mentions(listing, name, umbrella)
    for each in named:
        if each.unread:
            raise UserError(
                f"{each.place}: not a requirement", f"write the one for {each.name} as `{each.name}==VERSION`"
            )
    if any(each.name == name and each.settled and not each.constraint for each in named):
        named = [each for each in named if each.name == name]
    found: dict[object, Listed] = {}
    for wanted in (each for each in named if not each.constraint):
        for each in _narrowed(wanted, named):
            _require_allowed(each, named)
            found.setdefault((parsed(each.version) or each.version, each.source, each.marker), each)
    return list(found.values())


def _narrowed(wanted: Listed, named: Sequence[Listed]) -> list[Listed]:
    """What other lines make of a range. Markers are not evaluated: the project may run on another machine."""
    if wanted.settled:
        return [wanted]
    together = list(_together(wanted, named))
    pins = [each for each in together if each.settled]
    conditional = [each for each in named if each.settled and each.constraint]
    allowed = SpecifierSet(",".join(str(each.allowed) for each in together))
    return pins or conditional or [replace(wanted, allowed=allowed)]


def _together(wanted: Listed, named: Sequence[Listed]) -> Iterator[Listed]:
    return (each for each in named if each.marker in (None, wanted.marker))


def _require_allowed(pin: Listed, named: Sequence[Listed]) -> None:
    version = parsed(pin.version)
    if version is None or pin.source:
        return
    for other in _together(pin, named):
        # `==1.0` and `==1.0+cpu` agree, though only the first allows the other.
        local = (theirs := parsed(other.version)) and theirs.local and pin.allowed.contains(theirs, True)
        if other.name == pin.name and not local and not other.allowed.contains(version, prereleases=True):
            raise UserError(
                f"{pin.place}: `{pin.name}=={pin.version}` contradicts `{other.name}{other.allowed}` "
                f"({other.place})",
                "no installer can satisfy both; remove one",
            )
