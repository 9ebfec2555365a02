import pytest

from fwbench import catalog


@pytest.fixture
def load(tmp_path):
    def load(content, name="mine.toml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return catalog.load([tmp_path]).scenarios.get(path.stem)

    return load
