"""Which package indexes the user has configured: uv's settings first, then pip's.

The noxfile loads this file too, before any dependency is installed.
"""

import configparser
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, urlsplit

from fwbench.errors import UserError
from fwbench.files import read_text, read_toml


def configured_indexes() -> tuple[list[str], str | None]:
    """The indexes that uv asks first, and the one that replaces PyPI, if any."""
    extra = [
        _named(entry)
        for variable in ("UV_INDEX", "UV_EXTRA_INDEX_URL")
        for entry in os.environ.get(variable, "").split()
    ]
    defaults = [_named(os.environ.get(variable, "")) for variable in ("UV_DEFAULT_INDEX", "UV_INDEX_URL")]
    for path in uv_files():
        settings = read_toml(path)
        try:
            for entry in settings.get("index", []):
                url = _with_credentials(entry.get("name", ""), entry["url"])
                if entry.get("default"):
                    defaults.append(url)
                elif not entry.get("explicit"):
                    extra.append(url)
            for table in (settings.get("pip", {}), settings):
                extra += table.get("extra-index-url", [])
                defaults.append(table.get("index-url", ""))
        except (AttributeError, KeyError, TypeError):
            raise UserError(f"{path}: the index settings are not in uv's format") from None
    return extra, next(filter(None, defaults), None)


def index_variables() -> dict[str, str]:
    """What uv must be told to use the same default index as the release lists."""
    url = pip_index() if configured_indexes()[1] is None else None
    return {"UV_DEFAULT_INDEX": url} if url else {}


def pip_index() -> str | None:
    """pip's `index-url`. uv does not read it, so it stands in where uv has no default of its own."""
    if url := os.environ.get("PIP_INDEX_URL"):
        return url
    settings = configparser.RawConfigParser(strict=False)
    for path in filter(os.path.isfile, _pip_files()):
        try:
            settings.read_string(read_text(path))
        except configparser.Error:
            raise UserError(f"{path}: not a valid pip configuration file") from None
    keys = [(section, key) for section in ("install", "global") for key in ("index-url", "index_url")]
    return next((settings.get(*key) for key in keys if settings.has_option(*key)), None)


def _named(entry: str) -> str:
    name, equals, url = entry.partition("=")
    return _with_credentials(name, url) if equals and "/" not in name else entry


def _with_credentials(name: str, url: str) -> str:
    prefix = "UV_INDEX_" + "".join(letter if letter.isalnum() else "_" for letter in name.upper())
    user, password = (
        quote(os.environ.get(f"{prefix}_{part}", ""), safe="") for part in ("USERNAME", "PASSWORD")
    )
    if not (user or password) or "@" in urlsplit(url).netloc:
        return url
    return url.replace("://", f"://{user}:{password}@", 1)


def _config_folders() -> tuple[Path, list[Path]]:
    user = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    system = os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    return Path(user), [Path(folder) for folder in system.split(os.pathsep)]


def uv_files() -> list[Path]:
    """Strongest first. Those of the current folder are left out: they belong to another project."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
    if _is_set("UV_NO_CONFIG"):
        return []
    user, system = _config_folders()
    folders = [user] if _is_set("UV_NO_SYSTEM_CONFIG") else [user, *system, Path("/etc")]
    return list(filter(os.path.isfile, (each / "uv" / "uv.toml" for each in folders)))


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")


def _pip_files() -> Iterator[Path]:
    """Weakest first."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return
    user, system = _config_folders()
    folders = [*(each / "pip" for each in system), Path("/etc"), Path.home() / ".pip", user / "pip"]
    folders += [Path.home() / "Library" / "Application Support" / "pip", Path(sys.prefix)]
    yield from (folder / "pip.conf" for folder in folders)
    if chosen:
        yield Path(chosen)
