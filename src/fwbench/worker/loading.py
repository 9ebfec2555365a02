"""Finding a configuration's adapter class, and describing it to the harness."""

import importlib
import importlib.metadata
import importlib.util
import json
import platform
import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from fwbench.worker import features
from fwbench.worker.borrowing import borrow
from fwbench.worker.protocol import Adapter, Mechanism, Server

_FILE_MODULE = "fwbench_adapter_file"
# The method that a configuration must have unless it lacks one of these mechanisms.
_METHODS = {
    "start": (),
    "resume": (Mechanism.APPROVAL, Mechanism.PAUSE),
    "forge": (Mechanism.APPROVAL, Mechanism.PAUSE, Mechanism.STORED_DECISION),
    "cancel": (Mechanism.CANCELLATION,),
    "follow_up": (Mechanism.FOLLOW_UP,),
    "plant_request": (Mechanism.APPROVAL, Mechanism.PAUSE, Mechanism.CLIENT_REQUESTS),
}


class ProtocolError(Exception):
    """The adapter does not meet the protocol."""


def load(source: str, config: str) -> type[Adapter]:
    """`source` is a package with a module for each of the features in `config`, or the path of an adapter
    file, or of the settings for a user's own agent."""
    if source.endswith(".json"):
        return _own_agent(source)
    if Path(source).is_absolute():
        configurations = _configurations(Path(source))
        if config not in configurations:
            raise ProtocolError(f"it has no configuration `{config}`, only {', '.join(configurations)}")
        found = configurations[config]
    else:
        found = _composed(source, config)
    if not (isinstance(found, type) and issubclass(found, Adapter)):
        raise ProtocolError(f"its configuration `{config}` is not a subclass of `fwbench.worker.Adapter`")
    return found


@cache
def _own_agent(source: str) -> type[Adapter]:
    settings = json.loads(Path(source).read_bytes())
    borrow(settings["fallback"])
    base = importlib.import_module(settings["module"]).ADAPTER
    sys.path[:0] = settings["paths"]
    return type("Own", (base,), {"settings": settings, "__module__": base.__module__})


@cache
def _composed(package: str, config: str) -> type[Adapter]:
    return features.compose(package, config.split("+"))


def warm(source: str, config: str) -> None:
    """Where importing a built-in adapter's framework starts a thread, that import is left to each fork."""
    package = None if Path(source).is_absolute() else importlib.import_module(source)
    if package and hasattr(package, "import_starts_thread") and package.import_starts_thread():
        package.import_dependencies()
    else:
        load(source, config).warm()


def _configurations(path: Path) -> Mapping[str, object]:
    module = sys.modules.get(_FILE_MODULE)
    if module is None:
        spec = importlib.util.spec_from_file_location(_FILE_MODULE, path)
        if spec is None or spec.loader is None:
            raise ProtocolError("it is not a Python file")
        sys.path.append(str(path.parent))
        module = sys.modules[_FILE_MODULE] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    found = {"reference": module.ADAPTER} if hasattr(module, "ADAPTER") else {}
    found.update(getattr(module, "CONFIGURATIONS", {}))
    if not found:
        raise ProtocolError("it does not set `ADAPTER` to a subclass of `fwbench.worker.Adapter`")
    return found


def describe(adapter: type[Adapter]) -> dict[str, Any]:
    lacks = _unclaimed(adapter.claimed_mechanisms()) | _reasons(adapter.lacks(), "lacks")
    faults = [] if adapter.mechanism else ["`mechanism` is not set"]
    for method, excuses in _METHODS.items():
        if getattr(adapter, method) is getattr(Adapter, method) and not lacks.keys() & set(excuses):
            otherwise = f" (or name `Mechanism.{excuses[-1].name}` in `lacks`)" if excuses else ""
            faults.append(f"`{method}` is missing{otherwise}")
    if not isinstance(adapter.background, tuple | list):
        faults.append("`background` is not a list of names")
    if not isinstance(adapter.features, Mapping):
        faults.append("`features` is set by the bench, so give your attribute another name")
    if not isinstance(adapter.server, Server | None):
        faults.append("`server` is not a `Server`")
    if faults:
        raise ProtocolError("; ".join(faults))
    return {
        "distribution": adapter.distribution,
        "mechanism": adapter.mechanism,
        "docs": [adapter.docs] if isinstance(adapter.docs, str) else list(adapter.docs),
        "absent": adapter.absent(),
        "lacks": lacks,
        "app_code": _reasons(adapter.app_code(), "app_code"),
        "unreached": _reasons(adapter.unreached(), "unreached"),
        "setups": dict(adapter.setups()),
        "features": dict(adapter.features),
        "races": _reasons(adapter.races(), "races"),
        "fixed_tool_seconds": adapter.fixed_tool_seconds(),
        "agent": adapter.inspection() if hasattr(adapter, "looked_at") else None,  # type: ignore[attr-defined]
        "server": asdict(adapter.server) if adapter.server else None,
    }


def _unclaimed(claimed: object) -> dict[str, str]:
    if not isinstance(claimed, Collection) or not all(isinstance(each, Mechanism) for each in claimed):
        raise ProtocolError("`claimed_mechanisms` must return a collection of `Mechanism`")
    return {
        each: f"The adapter does not name `Mechanism.{each.name}` in `claimed_mechanisms`, so it cannot know it."
        for each in Mechanism
        if each.needs_claim and each not in claimed
    }


def _reasons(declared: object, method: str) -> dict[str, str]:
    if not isinstance(declared, Mapping):
        raise ProtocolError(f"`{method}` must return a mapping from `Mechanism` to a reason")
    for name, reason in declared.items():
        if name not in set(Mechanism):
            raise ProtocolError(f"`{method}` names `{name}`, which is none of {', '.join(Mechanism)}")
        if not (isinstance(reason, str) and reason):
            raise ProtocolError(f"`{method}` gives no reason for `{name}`")
    return dict(declared)


def interpreter() -> dict[str, Any]:
    """The versions in this virtualenv."""
    packages: dict[str, str] = {}
    for each in importlib.metadata.distributions():
        # `each.metadata` would also parse the description, which is a whole README.
        text = each.read_text("METADATA") or each.read_text("PKG-INFO") or each.read_text("") or ""
        metadata = dict(re.findall(r"^(Name|Version): *(.*)", text.partition("\n\n")[0], re.MULTILINE))
        if metadata.keys() == {"Name", "Version"}:
            packages.setdefault(re.sub(r"[-_.]+", "-", metadata["Name"]).lower(), metadata["Version"])
    return {"python": platform.python_version(), "packages": dict(sorted(packages.items()))}
