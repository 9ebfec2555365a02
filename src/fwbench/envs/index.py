"""The releases of a package and their dates, from the user's package index."""

import os
from bisect import bisect
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from datetime import date as Day
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from fwbench.envs.index_config import configured_indexes, pip_index
from fwbench.errors import UserError

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

TIMEOUT_SECONDS = 20
RETRIES = 4
_BUSY = (429, 502, 503, 504)
# Projects that ship as several packages upload them one after another, sometimes across midnight.
COMPANION_GRACE = timedelta(days=1)
_CHECK_INDEX = "check the network, and the index set in UV_DEFAULT_INDEX, PIP_INDEX_URL, uv.toml or pip.conf"


@dataclass(frozen=True)
class Release:
    version: str
    date: datetime | None
    """The first upload. None if the index publishes no dates."""
    yanked: bool = False

    @property
    def day(self) -> Day | None:
        return self.date.astimezone(UTC).date() if self.date else None

    @property
    def cutoff(self) -> str | None:
        """The newest upload that may be installed beside this release."""
        return f"{(self.date + COMPANION_GRACE).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if self.date else None


def package_releases(name: str) -> list[Release]:
    """Oldest version first, without yanked and pre-releases. Never empty."""
    try:
        name = canonicalize_name(name, validate=True)
    except InvalidName:
        raise UserError(f"`{name}` is not the name of a package") from None
    final = [each for each in all_releases(name) if not (each.yanked or Version(each.version).is_prerelease)]
    if not final:
        raise UserError(f"the package index has no final release of `{name}`")
    return final


def release(distribution: str, version: str) -> Release:
    """A release asked for by its version, which may be yanked or a pre-release."""
    history, wanted = all_releases(distribution), Version(version)
    place = bisect(history, wanted, key=lambda each: Version(each.version))
    if place and Version(history[place - 1].version) == wanted:
        return history[place - 1]
    around = " or ".join(f"`{each.version}`" for each in history[max(place - 1, 0) : place + 1])
    raise UserError(
        f"the package index has no release {version} of `{distribution}`", f"did you mean {around}?"
    )


def all_releases(distribution: str) -> list[Release]:
    """Oldest version first, with yanked and pre-releases."""
    extra, default = configured_indexes()
    return _history_on(distribution, (*extra, default or pip_index()))


@cache
def _history_on(distribution: str, indexes: tuple[str | None, ...]) -> list[Release]:
    """As in uv, the first index that has the project is the only one used for it."""
    for url in indexes:
        files: dict[Version, list[DistributionPackage]] = {}
        for file in _files(distribution, url):
            try:
                files.setdefault(Version(file.version or ""), []).append(file)
            except InvalidVersion:
                continue
        if files:
            return [
                Release(
                    str(version),
                    min((file.upload_time for file in files[version] if file.upload_time), default=None),
                    all(file.is_yanked for file in files[version]),
                )
                for version in sorted(files)
            ]
    raise UserError(f"the package index does not have `{distribution}`", _CHECK_INDEX)


def _files(distribution: str, url: str | None) -> list["DistributionPackage"]:
    # These take longer to import than a pinned run takes to start, and it never needs them.
    import pypi_simple
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3.util import Retry

    if url and urlsplit(url).scheme in ("", "file"):
        page = Path(unquote(urlsplit(url).path), canonicalize_name(distribution), "index.html")
        if not page.is_file():
            return []
        return pypi_simple.ProjectPage.from_html(distribution, page.read_bytes()).packages
    try:
        with pypi_simple.PyPISimple(url or pypi_simple.PYPI_SIMPLE_ENDPOINT) as client:
            client.s.verify = os.environ.get("SSL_CERT_FILE") or True
            busy = Retry(
                status=RETRIES,
                status_forcelist=_BUSY,
                backoff_factor=1,
                raise_on_status=False,
                connect=0,
                read=0,
                other=0,
            )
            for scheme in ("http://", "https://"):
                client.s.mount(scheme, HTTPAdapter(max_retries=busy))
            return client.get_project_page(distribution, timeout=TIMEOUT_SECONDS).packages
    except pypi_simple.NoSuchProjectError:
        return []
    # The exceptions' own texts hold the URL, and with it any credentials.
    except requests.HTTPError as error:
        cause = f"answered with status {getattr(error.response, 'status_code', 'unknown')}"
    except requests.exceptions.SSLError:
        cause = "has a certificate that is not trusted"
    except (ValueError, pypi_simple.UnsupportedRepoVersionError):
        cause = "did not answer with a list of files"
    except OSError:
        cause = "is unreachable"
    raise UserError(f"cannot list the releases of `{distribution}`: the package index {cause}", _CHECK_INDEX)
