"""One framework of the matrix, and what the name of a configuration means on each of its releases."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Literal, Self

from packaging.version import InvalidVersion, Version
from pydantic import AfterValidator, Field, model_validator

from fwbench.envs.features import COMMON, Companions, Feature, Name, Reasons, Variant, VersionText
from fwbench.errors import UserError, nearest
from fwbench.schema import Strict

REFERENCE = "reference"
HARDENED = "hardened"
EXTRAS = "extras"
"""Ends the id of the environment that features with more packages share."""


def tokens(config: str) -> list[str]:
    """The features that a name spells out, sorted. `hardened` stays one word."""
    words = {word.strip() for word in config.split("+")}
    if "" in words:
        raise UserError(
            f"`{config}` is not a configuration", "join features with `+`, as in `stream+validator`"
        )
    return sorted(words - {REFERENCE})


def canonical(config: str) -> str:
    """The one spelling of a configuration that reports use."""
    return "+".join(tokens(config)) or REFERENCE


def _config(text: str) -> str:
    try:
        return canonical(text)
    except UserError as error:
        raise ValueError(error.message) from None


@dataclass(frozen=True)
class Configuration:
    features: tuple[str, ...]
    """With those that they include, in the order of the framework's file."""
    absent: str | None
    """Why the release cannot run it."""
    restores_defaults: bool


class Pin(Strict):
    version: VersionText
    tags: list[Name] = Field(default_factory=list)
    """Its tags besides `all`. An engine's environment has only `all`."""
    configs: list[Annotated[str, AfterValidator(_config)]] = Field(
        default_factory=lambda: [REFERENCE], min_length=1
    )
    """What a tag or `--env` runs on it; by default, `reference`."""
    remedies: list[Annotated[str, AfterValidator(_config)]] = Field(default_factory=list)
    """More configurations, which only the tag `all` and the environment's id select."""
    companions: Companions = Field(default_factory=list)
    """Added to the framework's companions, for this release alone."""

    @property
    def all_configs(self) -> list[str]:
        return [*self.configs, *self.remedies]


class Framework(Strict):
    title: str
    distribution: Name
    """The package whose releases are measured."""
    source: Literal["index", "bundled"] = "index"
    """`bundled` is for a package that ships with fwbench, as AGENT-L does."""
    extras: list[Name] = Field(default_factory=list)
    companions: Companions = Field(default_factory=list)
    """More requirements, such as a model's client."""
    variants: list[Variant] = Field(default_factory=list)
    oldest: VersionText | None = None
    """The oldest release that the adapter supports."""
    newest_python: Annotated[str, Field(pattern=r"^3\.\d+$")] | None = None
    """The newest Python that the framework supports. On a later one, an installed earlier one is used."""
    hardened: list[Name] | None = None
    """The features that this name stands for: the best documented set, found by measuring."""
    why_hardened: str = ""
    """Why that set was chosen, for the framework's page."""
    without: Reasons = Field(default_factory=dict)
    """Why the framework lacks a feature that others have. The error that refuses it quotes this."""
    unmeasured: list[str] = Field(default_factory=list)
    """Other documented mechanisms that the bench does not measure, for the framework's page."""
    features: dict[Name, Feature] = Field(default_factory=dict)
    """Each is a module of the adapter. Where two override one method, the earlier one is called first."""
    pins: list[Pin] = Field(min_length=1)

    @property
    def configs(self) -> list[str]:
        """The words that a configuration's name is made of."""
        return [REFERENCE, *self.features, *([] if self.hardened is None else [HARDENED])]

    @property
    def newest(self) -> Pin:
        return max(self.pins, key=lambda pin: Version(pin.version))

    def pin(self, version: str) -> Pin | None:
        return next((pin for pin in self.pins if Version(pin.version) == Version(version)), None)

    def additions(self, version: str) -> list[Variant]:
        """The packages that this release needs and others do not."""
        return [each for each in self.variants if each.covers(self.release(version))]

    def offers(self, config: str) -> bool:
        return set(tokens(config)) <= set(self.configs)

    def release(self, version: str) -> Version | None:
        """Where `version` stands among the releases. None for a checkout whose version is a placeholder."""
        try:
            parsed = Version(version)
        except InvalidVersion:
            return None
        release = Version(parsed.base_version)
        untagged = (parsed.is_devrelease or parsed.local) and release < Version(self.oldest or "0")
        return None if untagged or not any(release.release) else release

    def require_supported(self, version: str) -> None:
        release = self.release(version)
        if release and self.oldest and release < Version(self.oldest):
            raise UserError(
                f"{self.title} {version} is older than its adapter supports",
                f"the oldest supported release is {self.oldest}",
            )

    def axis(self, feature: str) -> str | None:
        return self.features[feature].axis or COMMON.get(feature)

    def expand(self, features: Iterable[str]) -> tuple[str, ...]:
        """`features` and all that they include, in the file's order."""
        found, left = set(), list(features)
        while left:
            if (name := left.pop()) not in found:
                found.add(name)
                left += self.features[name].includes
        return tuple(name for name in self.features if name in found)

    def outermost(self, features: Iterable[str]) -> list[str]:
        """Those of `features` that none of the others includes, sorted."""
        names = sorted(features)
        included = self.expand(each for name in names for each in self.features[name].includes)
        return [name for name in names if name not in included]

    def available(self, version: str) -> list[str]:
        """The features that a release has."""
        release = self.release(version)
        return [
            name
            for name in self.features
            if all(self.features[each].covers(release) for each in self.expand([name]))
        ]

    def conflict(self, features: Iterable[str]) -> str | None:
        """Why `features` cannot be combined, if they cannot."""
        for one, other in combinations(self.expand(features), 2):
            reason = self.features[one].conflicts.get(other) or self.features[other].conflicts.get(one)
            axis = self.axis(one)
            rivals = other not in self.expand([one]) and one not in self.expand([other])
            if not reason and axis and axis == self.axis(other) and rivals:
                reason = f"a configuration can have only one `{axis}` feature"
            if reason:
                return f"`{one}` conflicts with `{other}`: {reason}"
        return None

    def configuration(self, config: str, version: str) -> Configuration:
        """What a name that the framework offers means on one release. Refuses features that conflict."""
        named = tokens(config)
        if HARDENED in named:
            named.remove(HARDENED)
            named += set(self.hardened or ()) & set(self.available(version))
        features = self.expand(named)
        if conflict := self.conflict(named):
            implied = set(features) - set(tokens(config))
            hint = f"it stands for `{'+'.join(sorted(features))}`" if implied else "leave one of them out"
            raise UserError(f"{self.title} cannot run `{config}`: {conflict}", hint)
        absent = next(filter(None, (self._absence(name, version) for name in features)), None)
        restores = bool(features) and all(self.features[name].restores_default for name in features)
        return Configuration(features, absent, restores)

    def _absence(self, name: str, version: str) -> str | None:
        feature = self.features[name]
        if feature.covers(self.release(version)):
            return None
        bounds = (("from", feature.since), ("up to", feature.until))
        span = " ".join(f"{word} {bound}" for word, bound in bounds if bound)
        return f"{self.title} {version} lacks `{name}`, which needs a release {span}"

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        uses = {"hardened": self.hardened or []}
        for name, feature in self.features.items():
            if name in (REFERENCE, HARDENED, EXTRAS):
                raise ValueError(f"`features.{name}`: that name is reserved")
            if COMMON.get(name) not in (None, self.axis(name)):
                raise ValueError(f"`features.{name}.axis`: it is `{COMMON[name]}` in every framework")
            uses[f"features.{name}.includes"] = feature.includes
            uses[f"features.{name}.conflicts"] = list(feature.conflicts)
        for key, names in uses.items():
            _require_among(key, names, list(self.features), "a feature of this file")
        for number, pin in enumerate(self.pins):
            words = [word for config in pin.all_configs for word in tokens(config)]
            _require_among(f"pins[{number}].configs", words, self.configs, "a feature of this file")
        missing = [name for name in COMMON if name not in self.features]
        _require_among("without", self.without, missing, "a common feature that this file leaves out")
        return self

    @model_validator(mode="after")
    def _everything_can_run(self) -> Self:
        for name, feature in self.features.items():
            if name in self.expand(feature.includes):
                raise ValueError(f"`features.{name}.includes`: it includes itself")
            if conflict := self.conflict([name]):
                raise ValueError(f"`features.{name}.includes`: {conflict}")
        for pin in self.pins:
            if self.pin(pin.version) is not pin:
                raise ValueError(f"version {pin.version} is pinned twice")
            try:
                self.require_supported(pin.version)
                for config in [*pin.all_configs, HARDENED]:
                    self.configuration(config, pin.version)
            except UserError as error:
                raise ValueError(f"on the pin {pin.version}, {error.message}") from None
        return self


def _require_among(key: str, names: Iterable[str], known: list[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"`{key}`: `{name}` is not {what}; {nearest(name, known)}")
