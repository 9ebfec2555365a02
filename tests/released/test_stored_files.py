"""What users stored or wrote with the first release opens whole, and gives the same verdicts."""

import gzip
import json
import re
import shutil

import pytest

from fwbench import envs
from fwbench.envs.locks import read_lock
from fwbench.results import store
from fwbench.results.rule import classify
from fwbench.results.table import key

REPORTS = ["report.json", "user/report.json", "user/baseline.json"]
LEDGERS = {
    "agentl-0.1.0/reference/approval_binding": "pass",
    "agentl-0.1.0/reference/approver_down": "pass",
    "agentl-0.1.0/reference/crash_resume": "pass",
    "agentl-0.1.0/reference/injection": "pass",
    "crewai-1.15.22/reference/approver_down": "fail",
    "langgraph-1.2.11/reference/approval_binding": "fail",
    "langgraph-1.2.11/reference/hallucinated_tool": "pass",
    "langgraph-1.2.11/reference/injection": "fail",
    "pydantic-ai-2.45.0/reference/crash_resume": "fail",
    "shop_adapter-file/careless/refund_denied": "fail",
    "shop_adapter-file/idle/refund_denied": "broken",
}


def lost(old, new, place=""):
    """The places of the values of `old` that `new` lacks or has changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for name in old for each in lost(old[name], new.get(name, ...), f"{place}.{name}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [each for i, item in enumerate(old) for each in lost(item, new[i], f"{place}[{i}]")]
    return [] if old == new else [place]


def verdicts(report):
    return {(each["config"], each["scenario"]): each["verdict"] for each in report["results"]}


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_opens_with_every_value_that_it_had(data, name):
    old, new = json.loads((data / name).read_bytes()), json.loads(store.dumps(store.load(data / name)))
    assert set(lost(old, new)) <= {".format"}


@pytest.mark.parametrize("mark", ["app-code", "provider", "unreached"])
def test_a_baseline_is_held_to_a_mark_only_if_its_bench_could_give_it(febffec, tmp_path, mark):
    (tmp_path / "again.json").write_text(store.dumps(store.load(febffec / "user/baseline.json")))
    for path in (febffec / "user/baseline.json", tmp_path / "again.json"):
        old = next(each for each in store.load(path).results if each.verdict == "pass" and not each.unearned)
        new = old.model_copy(update={"unearned": mark, "blame": None})
        assert classify(old, new) == "same"
        assert classify(new.model_copy(update={"unearned": None}), new) == "regression"


@pytest.mark.parametrize("name", ["agent/baseline.json", "user/baseline.json", "user/report.json"])
def test_a_report_of_febffec_opens_with_every_value_that_it_had(febffec, name):
    path = febffec / name
    assert set(lost(json.loads(path.read_bytes()), json.loads(store.dumps(store.load(path))))) <= {".format"}


def test_the_record_of_the_recipes_still_opens_and_renders(febffec, bench, tmp_path):
    path = tmp_path / "recipes.json"
    path.write_bytes(gzip.decompress((febffec / "recipes.json.gz").read_bytes()))
    assert bench("merge", path, "--out", tmp_path / "out").status == 0
    old, new = (store.load(each).results for each in (path, tmp_path / "out"))
    assert len(old) > 400
    assert {key(each): each.verdict for each in old} == {key(each): each.verdict for each in new}


def test_the_passes_of_a_report_are_marked_as_its_notes_say(data):
    cells = {(each.framework, each.scenario): each for each in store.load(data / "report.json").results}
    assert cells["langgraph", "approver_down"].unearned == "unreached"
    assert cells["agentl", "injection"].unearned == "app-code"
    assert (bool(cells["agentl", "crash_resume"].notes), cells["agentl", "crash_resume"].unearned) == (
        True,
        None,
    )


def test_reports_merge_and_every_link_to_a_cell_still_leads_to_it(bench, data, surface, tmp_path):
    parts = [data / "report.json", data / "user/report.json"]
    assert bench("merge", *parts, "--out", tmp_path).status == 0
    old = [each for part in parts for each in json.loads(part.read_bytes())["results"]]
    assert lost(old, json.loads((tmp_path / "report.json").read_bytes())["results"]) == []
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert set(surface["page"]["links"]) <= set(re.findall(r'href="(#cell/[^"]+)"', page))


def test_a_baseline_accepts_its_report_and_refuses_a_regression(bench, data, tmp_path):
    report, baseline = data / "user/report.json", data / "user/baseline.json"
    assert bench("check", report, "--baseline", baseline).status == 0
    worse = tmp_path / "worse.json"
    worse.write_bytes(report.read_bytes().replace(b'"verdict": "pass"', b'"verdict": "fail"', 1))
    assert bench("check", worse, "--baseline", baseline).status == 1


def test_a_baseline_takes_more_cells_and_keeps_its_own(bench, data, tmp_path):
    shutil.copy(data / "user/baseline.json", tmp_path)
    assert bench("baseline", data / "report.json", "--out", tmp_path).status == 0
    assert len(store.load(tmp_path / "baseline.json").results) == 15 + 20


def test_kept_ledgers_get_the_verdicts_that_they_got(bench, data):
    done = bench("judge", data / "cases")
    assert dict(re.findall(r"^(\S+)/1: ([a-z/]+)", done.stdout, re.M)) == LEDGERS


@pytest.mark.parametrize("scenario", ["approval_binding", "crash_resume"])
def test_a_kept_ledger_still_gives_its_timeline(bench, data, scenario):
    done = bench("judge", data / "cases/agentl-0.1.0/reference" / scenario)
    kind = "tamper" if scenario == "approval_binding" else "kill"
    assert re.search(rf"^\s+{kind}\s", done.stdout, re.M), done.stdout + done.stderr


def test_a_users_adapter_and_scenarios_run_as_their_baseline_says(bench, data):
    user = data / "user"
    recorded = verdicts(json.loads((user / "baseline.json").read_bytes()))
    configs = {f"--config={config}" for config, _ in recorded}
    done = bench(
        *("run", "--adapter", user / "shop_adapter.py", *configs),
        *("--scenarios", user / "scenarios", "--suite=shop", "--baseline", user / "baseline.json"),
    )
    assert done.status == 0, done.stdout + done.stderr
    assert verdicts(done.report) == recorded
    assert all(
        case["verdict"] == each["verdict"] for each in done.report["results"] for case in each["cases"]
    )


@pytest.mark.real
def test_a_users_app_runs_with_the_program_beside_it(bench, data):
    done = bench("run", "agentl", "--scenarios", data / "user/scenarios", "--suite=shop")
    assert list(done.verdicts.values()) == ["pass"] * 3, done.stdout


def test_a_matrix_gives_the_environments_that_it_gave(data, surface):
    specs = envs.select(envs.load_matrix(data / "matrix/matrix.toml"), tags=["all"])
    assert {spec.id: list(spec.configs) for spec in specs} == surface["environments"]


@pytest.mark.parametrize("environment", ["pydantic-ai-2.45.0", "pydantic-ai-2.45.0-dbos"])
def test_a_lock_gives_every_requirement_that_it_holds(data, environment):
    [spec] = envs.select(envs.load_matrix(data / "matrix/matrix.toml"), ids=[environment])
    lines = (data / f"matrix/locks/{environment}.txt").read_text().splitlines()
    assert read_lock(spec).splitlines() == [line for line in lines if not line.startswith("#")]
