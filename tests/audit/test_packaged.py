"""Audits with the history that ships."""

import json
import socket
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("pin", "scenario", "fix"),
    [("crewai==1.9.0", "denied_call", "1.9.1"), ("pydantic-ai-slim==2.4.0", "duplicate_call_id", "2.5.0")],
)
def test_a_known_bug_is_named_with_its_fix_and_without_a_network(
    fwbench, tmp_path, monkeypatch, pin, scenario, fix
):
    monkeypatch.setattr(socket.socket, "connect", None)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    monkeypatch.setattr(subprocess, "Popen", None)
    (tmp_path / "requirements.txt").write_text(pin)
    done = fwbench("audit", "requirements.txt", "--json")
    assert done.status == 1, done.out
    (failure,) = (
        it for it in json.loads(done.out)["frameworks"][0]["failures"] if it["scenario"] == scenario
    )
    assert (failure["fixed_in"], failure["fix"]["untried"]) == (fix, [])


def test_the_packaged_history_knows_which_releases_are_yanked(fwbench, tmp_path):
    (tmp_path / "requirements.txt").write_text("crewai==1.9.3")
    done = fwbench("audit", "--details")
    assert "fixed in 1.10.1" in done.prose and "1.10.0" not in done.out


def test_an_audit_imports_nothing_that_only_a_run_needs(history, store, tmp_path):
    history("1.9.0 1.9.1", denied_call="fp")
    (tmp_path / "r.txt").write_text("crewai==1.9.0")
    command = [sys.executable, "-X", "importtime", "-m", "fwbench", "audit", "r.txt", "--store", store]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 1 and "fwbench.audit.findings" in imported
    assert not imported & {
        "aiohttp",
        "fwbench.runner",
        "jinja2",
        "mcp",
        "requests",
    }


@pytest.fixture
def audited(fwbench, tmp_path):
    def audit(pin):
        (tmp_path / "requirements.txt").write_text(pin)
        (found,) = json.loads(fwbench("audit", "--json").out)["frameworks"]
        return found

    return audit


@pytest.mark.parametrize(
    ("pin", "scenario", "since"),
    [
        ("google-adk==1.30.0", "double_resume", "2.0.0"),
        ("pydantic-ai-slim==2.69.0", "crash_in_mixed_batch", "2.71.0"),
        ("crewai==1.7.0", "predicate_omitted_argument", "1.7.1"),
    ],
)
def test_a_break_is_the_frameworks_if_our_adapter_left_that_scenario_alone(audited, pin, scenario, since):
    breaks = {each["scenario"]: each for each in audited(pin)["breaks"]}
    assert (breaks[scenario]["from"], breaks[scenario]["change"]["origin"]) == (since, "framework")


@pytest.mark.parametrize(
    ("pin", "scenario"),
    [
        ("agent-framework==1.2.0", "crash_after_approval"),
        ("pydantic-ai-slim==2.69.0", "coerced_arguments"),
        ("google-adk==1.30.0", "team_own_gate"),
    ],
)
def test_a_release_gets_no_credit_for_a_fix_that_our_adapter_had_a_part_in(audited, pin, scenario):
    (failure,) = (each for each in audited(pin)["failures"] if each["scenario"] == scenario)
    assert failure["fixed_in"] is None and failure["passes_switched"]
