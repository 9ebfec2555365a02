import subprocess
import sys

SCRIPT = """
import sys
from pathlib import Path
from fwbench.worker import bytecode

bytecode.share(Path(sys.argv[1]))
sys.path.insert(0, sys.argv[2])
sys.addaudithook(lambda event, args: event == "compile" and "toy" in str(args[1]) and print("compiled"))
import toy
print(toy.value(), toy.value.__code__.co_filename)
"""


def test_a_file_is_compiled_once_for_all_virtualenvs_and_keeps_its_own_path(tmp_path):
    def imported(name, value):
        (folder := tmp_path / name).mkdir()
        (folder / "toy.py").write_text(f"def value():\n    return {value}\n")
        command = [sys.executable, "-c", SCRIPT, tmp_path / "shared", folder]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    assert imported("one", 1) == ["compiled", "1", str(tmp_path / "one/toy.py")]
    assert imported("same", 1) == ["1", str(tmp_path / "same/toy.py")]
    assert imported("other", 2) == ["compiled", "2", str(tmp_path / "other/toy.py")]
