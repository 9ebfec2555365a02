"""What an agent imports from its own virtualenv while it runs on another release."""

import subprocess
import sys

import pytest

PROBE = """
import importlib, sys
from fwbench.worker.borrowing import borrow
sys.path.append(sys.argv[1])
borrow([sys.argv[2]])
try:
    print(importlib.import_module(sys.argv[3]).FROM)
except ModuleNotFoundError:
    print("gone")
"""


def install(folder, name, *files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(f"FROM = {folder.name!r}\n")
    info = folder / f"{name.replace('-', '_')}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (info / "RECORD").write_text("".join(f"{file},,\n" for file in files))


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("toy.kept", "new"),
        ("toy.dropped", "gone"),
        ("toy_compat", "gone"),
        ("toy.once_a_package.inner", "new"),
        ("toy.plugin", "old"),
        ("helper", "old"),
    ],
)
def test_only_packages_that_the_upgrade_lacks_are_borrowed(tmp_path, module, source):
    old, new = tmp_path / "old", tmp_path / "new"
    both = ["toy/kept.py", "toy/once_a_package/inner.py"]
    install(new, "toy-core", *both)
    install(old, "Toy_Core", *both, "toy/dropped.py", "toy_compat.py", "toy/once_a_package/__init__.py")
    install(old, "toy-plugin", "toy/plugin.py")
    install(old, "helper", "helper.py")
    done = subprocess.run([sys.executable, "-c", PROBE, new, old, module], capture_output=True, text=True)
    assert done.stdout.strip() == source, done.stderr
