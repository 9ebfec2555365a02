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
