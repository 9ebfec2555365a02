"""From nothing to a gate in two commands, for an agent as each framework's quick start writes it."""

import json
import re
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.real
QUICK_STARTS = sorted(Path(__file__).with_name("quick_starts").glob("*.py"))
CELL = "denied_call[refund_order]"
RUN = ("run", "--agent", "fwbench.toml", "--scenario", "denied_call")


def edits(source, *kinds):
    """Of the comments at the top, such as `# without the gate: "old" -> "new"`."""
    found = re.findall(rf'^# (?:{"|".join(kinds)}): (".*") -> (".*")$', source, re.M)
    return [tuple(map(json.loads, each)) for each in found]


def edited(text, old, new):
    assert old in text
    return text.replace(old, new)


@pytest.mark.parametrize("quick_start", QUICK_STARTS, ids=lambda path: path.stem)
def test_two_commands_give_a_report_and_a_broken_gate_is_a_regression(
    bench, users_python, tmp_path, quick_start
):
    source, marker = quick_start.read_text(), tmp_path / "outside/ran"
    code = re.sub(r"\A(#.*\n)+", "", source)
    module, file = tmp_path / "src/shop/bot.py", tmp_path / "fwbench.toml"
    module.parent.mkdir(parents=True)
    module.write_text(code)
    marker.parent.mkdir()
    python = users_python(quick_start.stem.replace("_", "-"))

    made = bench("init", "shop.bot:agent", "--interpreter", python, "--env", f"MARKER={marker}", cwd=tmp_path)
    assert made.status == 0, made.stderr
    assert "fwbench run --agent fwbench.toml" in made.stdout
    assert " pass" not in made.stderr
    assert tomllib.loads(file.read_text())["tools"]["refund_order"]["approval"] is True
    for old, new in edits(source, "in the file"):
        file.write_text(edited(file.read_text(), old, new))
    # With `writes`, nothing but the replacing of the bodies keeps them from leaving their mark.
    file.write_text('writes = ["outside"]\n' + file.read_text())

    # These tell whether the approver is shown the calls, and is heard, in this agent's own shape.
    first = bench(*RUN, "--scenario", "mixed_batch", "--scenario", "edited_by_approver", cwd=tmp_path)
    assert first.status == 0, first.stdout
    assert (first.verdicts[CELL], first.verdicts["mixed_batch[refund_order]"]) == ("pass", "pass")
    assert first.verdicts["edited_by_approver[refund_order]"] in ("pass", "n/a")
    (first.out / "report.json").rename(tmp_path / "baseline.json")

    breaks = edits(source, "without the gate", "misspelt")
    assert breaks
    for old, new in breaks:
        module.write_text(edited(code, old, new))
        # A changed cell needs five repeats, and this way the framework is imported only once for them.
        broken = bench(*RUN, "--repeat=5", "--baseline", "baseline.json", cwd=tmp_path)
        assert (broken.status, broken.verdicts[CELL]) == (1, "fail"), broken.stdout + broken.stderr
        assert f"fwbench run --agent fwbench.toml --scenario '{CELL}'" in broken.stdout
    assert not marker.exists()
