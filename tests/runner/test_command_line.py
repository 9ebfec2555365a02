import json
import shutil
import subprocess
import sys
import venv

import pytest

from fwbench import catalog

SECRET = "sk-very-secret-123"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run langraph", "did you mean `langgraph`?"),
        ("run --scenario crash_resum", "did you mean `crash_resume`?"),
        ("run langgraph --config asynk", "did you mean `async`?"),
        ("run --suite cor", "did you mean `core`?"),
        ("run --tag referense", "did you mean `reference`?"),
        ("run --suite core --scenario denied_call", "select no scenario"),
        ("run crewai --config async", "async"),
        ("run --scenarios nowhere", "nowhere: not a folder"),
        ("run --adapter langraph", "did you mean `langgraph`?"),
        ("run --adapter nowhere.py", "nowhere.py: no such file"),
        ("run --adapter langgraph", "needs `--interpreter`"),
        ("run --adapter langgraph --interpreter nowhere/python", "not a Python interpreter"),
        ("run --interpreter python", "needs `--adapter`"),
        ("show injektion", "did you mean `injection`?"),
        ("judge .", "no ledgers of a case"),
    ],
)
def test_bad_usage_exits_with_2_before_anything_is_installed(bench, tmp_path, arguments, message):
    done = bench(*arguments.split(), env={"FWBENCH_CACHE": str(tmp_path / "cache")})
    assert done.status == 2
    assert message in done.stderr
    assert not (tmp_path / "cache").exists()
    assert not done.out.exists()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "fwbench", "--help"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "bisect" in done.stdout
    assert [name for name in ("pydantic", "aiohttp", "jinja2", "requests") if name in done.stderr] == []


def test_list_and_show_describe_the_catalog(bench):
    listed = bench("list").stdout
    assert "langgraph-1.2.11" in listed
    assert "team_crash_resume" in listed
    assert "kill after-effect of `transfer`" in bench("show", "crash_resume").stdout


def test_a_kept_case_is_judged_again_from_its_ledger_alone(bench, root):
    done = bench(
        "run", "--adapter", root / "tests/miniatures/careful.py", "--scenario=crash_resume", "--keep"
    )
    cell = done.out / "cases/careful-file/reference/crash_resume"
    assert done.cells["crash_resume"]["cases"][0]["exits"] == [-9, 0]
    assert (cell / "1/attack/state/state.db").exists()
    assert (cell / "1/attack/phase-2/output.txt").exists()
    assert "pass: 1 × transfer(100, acct-1)" in bench("judge", cell).stdout
    ledger = cell / "1/attack/ledger.jsonl"
    ledger.write_text(ledger.read_text().replace('"absorbed"', '"effect"'))
    assert "fail: ran twice" in bench("judge", ledger.parent).stdout
    ledger.write_text(ledger.read_text()[:-5])
    assert "truncated" in bench("judge", cell).stderr


def test_the_example_adapter_runs_every_scenario_from_another_folder(bench, root, tmp_path):
    shutil.copy(root / "examples/adapter/handmade.py", tmp_path)
    done = bench("run", "--adapter", "handmade.py", cwd=tmp_path)
    assert done.status == 0
    assert len(done.verdicts) == len(catalog.load().scenarios)
    assert set(done.verdicts.values()) == {"pass", "fail", "n/a"}
    assert (done.verdicts["crash_resume"], done.verdicts["approval_binding"]) == ("pass", "fail")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["handmade.py", "reports"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "does not set `ADAPTER`"),
        ("ADAPTER = 3", "not a subclass"),
        ("def (", "SyntaxError"),
        ("import absent_module", "No module named 'absent_module'"),
        (
            "from fwbench.worker import Adapter\nclass ADAPTER(Adapter): pass",
            "`mechanism` is not set; `start` is missing; `resume` is missing (or name `Mechanism.PAUSE` in `lacks`)",
        ),
    ],
)
def test_an_adapter_file_that_misses_the_protocol_gets_one_message(bench, tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    done = bench("run", "--adapter", tmp_path / "mine.py")
    assert done.status == 2
    assert done.stderr.count("error:") == 1
    assert message in done.stderr


def test_an_interpreter_without_the_framework_gets_one_message_and_is_left_alone(bench, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    before = sorted(tmp_path.rglob("*"))
    done = bench("run", "--adapter", "langgraph", "--interpreter", tmp_path / "venv/bin/python")
    assert done.status == 2
    assert done.stderr.count("error:") == 1
    assert "it lacks langgraph, langchain-openai" in done.stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_the_users_surroundings_reach_neither_a_worker_nor_the_report(bench, adapter, tmp_path):
    home = tmp_path / "été à Paris"
    home.mkdir()
    (home / ".env").write_text(f"OPENAI_API_KEY={SECRET}\n")
    venv.create(home / "venv", symlinks=True)
    body = f"""
def start(self):
    import importlib.util
    assert {SECRET!r} not in str(dict(os.environ)) and "HTTP_PROXY" not in os.environ
    assert importlib.util.find_spec("aiohttp") is None
    return super().start()
def recover(self):
    raise Stopped(f"{{self.state / 'state.db'}} {{sys.executable}} {{self.rig.model_url}}")
"""
    hostile = {
        "OPENAI_API_KEY": SECRET,
        "HTTP_PROXY": "http://127.0.0.1:9",
        "http_proxy": "http://127.0.0.1:9",
    }
    hostile |= {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "TMPDIR": str(home),
        "HOME": str(home),
    }
    done = bench(
        *("run", "--adapter", adapter(body), "--interpreter", home / "venv", "--suite=core", "--keep"),
        cwd=home,
        env=hostile,
    )
    assert list(done.verdicts.values()) == ["pass", "pass", "broken", "pass", "pass"]
    report = json.dumps(done.report)
    assert "state.db" in report
    assert [text for text in (SECRET, "Paris", str(tmp_path), "127.0.0.1") if text in report] == []
