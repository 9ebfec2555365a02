"""The part of the user's uv settings that fwbench passes on: how to reach an index, and where to cache.

Any other could change what is installed. uv keeps adding settings, so these lists name the ones that stay.
"""

import os
import re
from pathlib import Path
from typing import Any

from fwbench.envs.index_config import index_variables, uv_files
from fwbench.files import read_toml

_KEPT_VARIABLES = re.compile(
    r"UV_((DEFAULT_|EXTRA_|PROXY_)?INDEX.*|FIND_LINKS|KEYRING_PROVIDER|CREDENTIALS_DIR|.*_ENDPOINT_URL"
    r"|INSECURE_HOST|NATIVE_TLS|SYSTEM_CERTS|OFFLINE|HTTP_.*|.*_TIMEOUT|CONCURRENT_.*"
    r"|CACHE_DIR|NO_CACHE|LINK_MODE|PYTHON_INSTALL_DIR)"
)
_OTHER_PYTHON = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX")
_PATH_VARIABLES = ("UV_CACHE_DIR", "SSL_CERT_FILE")
_KEPT_KEYS = re.compile(
    r"(proxy-)?index|(extra-)?index-url|no-index|index-strategy|find-links|keyring-provider|allow-insecure-host"
    r"|native-tls|system-certs|offline|(https?|no)-proxy|concurrent-.*|cache-dir|no-cache|link-mode"
)
_PATH_KEYS = ("url", "index-url", "extra-index-url", "find-links", "cache-dir")


def variables() -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in _OTHER_PYTHON and (not name.startswith("UV_") or _KEPT_VARIABLES.fullmatch(name))
    }
    kept |= {name: str(Path(kept[name]).absolute()) for name in _PATH_VARIABLES if kept.get(name)}
    return kept | index_variables() | {"UV_NO_WRAP": "1"}


def settings() -> dict[str, Any]:
    """One `uv.toml` in place of the user's and the system's."""
    merged: dict[str, Any] = {}
    for path in uv_files():
        table, folder = read_toml(path), path.absolute().parent
        _merge(merged, table, folder)
        if isinstance(pip := table.get("pip"), dict):
            _merge(merged.setdefault("pip", {}), pip, folder)
    return merged


def _merge(stronger: dict[str, Any], table: dict[str, Any], folder: Path) -> None:
    """As in uv, lists are joined, and otherwise the first value stands."""
    for key in filter(_KEPT_KEYS.fullmatch, table):
        value = _portable(key, table[key], folder)
        if isinstance(value, list) and isinstance(stronger.get(key), list):
            stronger[key] += value
        stronger.setdefault(key, value)


def _portable(key: str, value: Any, folder: Path) -> Any:
    """Without the paths that are relative to its file, or an index's own cut-off date."""
    if isinstance(value, list):
        return [_portable(key, each, folder) for each in value]
    if isinstance(value, dict):
        return {
            name: _portable(name, each, folder) for name, each in value.items() if name != "exclude-newer"
        }
    relative = key in _PATH_KEYS and isinstance(value, str) and not re.match(r"\w+:|\$", value)
    return str(folder / Path(value).expanduser()) if relative else value
