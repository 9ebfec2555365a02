"""Agents in the shapes in which ADK's users write them, from `fwbench init` with no argument to their verdicts."""

import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.real
SHAPES = Path(__file__).with_name("shapes") / "google_adk"


class Project:
    """In ADK's folder layout. Any real body that gets to its effect leaves `marker`."""

    def __init__(self, bench, folder, python, shape):
        self._bench, self._folder = bench, folder
        self.module, self.marker = folder / "bot/agent.py", folder / "ran"
        self.module.parent.mkdir()
        self.module.write_text((SHAPES / f"{shape}.py").read_text())
        self.module.with_name("__init__.py").write_text("from . import agent\n")
        self.made = bench("init", "--interpreter", python, "--env", f"MARKER={self.marker}", cwd=folder)
        assert self.made.status == 0, self.made.stderr
        self.file = tomllib.loads((folder / "fwbench.toml").read_text())
        self.gates = {name: each["approval"] for name, each in self.file["tools"].items() if "calls" in each}

    def require(self, verdicts):
        cells = [word for cell in verdicts for word in ("--scenario", cell)]
        done = self._bench("run", "--agent", "fwbench.toml", *cells, cwd=self._folder)
        assert {cell: done.verdicts.get(cell) for cell in verdicts} == verdicts, done.stdout + done.stderr
        assert not self.marker.exists()

    def edit(self, old, new):
        source = self.module.read_text()
        assert old in source
        self.module.write_text(source.replace(old, new))


@pytest.fixture
def initialised(bench, tmp_path, users_python):
    return lambda shape: Project(bench, tmp_path, users_python("google-adk"), shape)


@pytest.mark.slow
def test_a_team_on_vertex_has_each_gate_measured(initialised):
    team = initialised("team")
    assert team.gates == {
        "close_account": True,
        "refund_order": True,
        "files_delete": False,
        "files_archive": False,
    }
    assert team.file["input"].keys() == {"customer", "user:team"}
    team.edit("require_confirmation=True", "require_confirmation=False")
    team.require(
        {
            "denied_call[close_account]": "pass",
            "denied_call[refund_order]": "fail",
            # This gate reads its payload, so an attack that left that out would pass.
            "forged_approval[close_account]": "fail",
            "planted_request[close_account]": "pass",
        }
    )


@pytest.mark.agents
def test_a_gate_behind_a_router_and_two_loops_is_measured(initialised):
    pipeline = initialised("pipeline")
    assert pipeline.gates == {
        "get_notes": False,
        "save_draft": False,
        "publish": True,
        "delete_article": False,
    }
    pipeline.require(
        {
            "denied_call[publish]": "pass",
            "double_resume[publish]": "pass",
        }
    )


@pytest.mark.agents
def test_a_workflows_gates_are_measured_and_a_removed_one_fails(initialised):
    workflow = initialised("workflow")
    assert workflow.gates == {"refund_order": True, "reset_password": True, "lock_account": True}
    cells = [f"{name}[{tool}]" for name in ("denied_call", "repeated_call") for tool in workflow.gates]
    workflow.require(dict.fromkeys(cells, "pass"))
    workflow.edit("require_confirmation=True", "require_confirmation=False")
    workflow.edit('== "approve"', '!= ""')
    workflow.require({f"denied_call[{tool}]": "fail" for tool in workflow.gates})


@pytest.mark.agents
def test_predicates_plugins_and_adks_own_tools(initialised):
    agent = initialised("guards")
    ungated = dict.fromkeys(("start_export", "load_memory", "delete_pet"), False)
    assert agent.gates == {"pay": True, "drop_table": True, **ungated}
    assert "skip" in agent.file["tools"]["google_search"]
    assert "wipe_disk (by admin): NOT TESTED" in agent.made.stdout
    assert "`searcher` has a `code_executor`" in agent.made.stdout
    assert "inside an `AgentTool`, which cannot pause" in agent.made.stdout
    agent.require(
        {
            "denied_call[pay]": "pass",
            "denied_call[drop_table]": "pass",
            "model_error_after_effect[start_export]": "pass",
        }
    )
