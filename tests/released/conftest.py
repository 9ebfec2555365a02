"""Everything in `data/` was written by commit ab6e16c, or run by it. Never regenerate or edit those files."""

import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parent / "data"


@pytest.fixture(scope="session")
def surface(data):
    """The names that users' scripts can hold."""
    return json.loads((data / "surface.json").read_bytes())
