"""An agent behind an AG-UI endpoint: tiny servers of our own, and the TypeScript example."""

import json
import re
import shutil
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from ag_ui import core

from fwbench.rig.ag_ui.thread import Thread

REFUND = {
    "name": "refund",
    "inputSchema": {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]},
}
TABLE = '[tools.refund]\napproval = true\ncalls = [{ order = "A-1" }, { order = "A-2" }]\n'
RUN = ("run", "--agent", "fwbench.toml", "--jobs=2")


@pytest.fixture
def served(tmp_path):
    """Writes the file for a server in this mode. Its processes have the folder's name on their command line."""
    shutil.copy(Path(__file__).with_name("served") / "server.py", tmp_path)
    record = {"format": 1, "servers": {"http://localhost:1": {"tools": [REFUND]}}}
    (tmp_path / "fwbench.mcp.json").write_text(json.dumps(record))

    def write(mode, server="", head=""):
        command = json.dumps([sys.executable, "server.py", mode, "child", str(tmp_path)])
        env = f'SHOP = "http://localhost:1"\nMODEL = "{{model}}/v1"\nMARKER = "{tmp_path}/ran"\n'
        server = f'[server]\ncommand = {command}\nmcp = ["SHOP"]\n{server}\n'
        (tmp_path / "fwbench.toml").write_text(
            f'mcp = "fwbench.mcp.json"\n{head}\n{server}[env]\n{env}{TABLE}'
        )

    yield write
    assert processes_of(tmp_path) == []


def processes_of(folder):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [line] if str(folder).encode() in (line := file.read_bytes()) else []
    return found


def verdicts(bench, folder, *scenarios):
    done = bench(*RUN, *(f"--scenario={each}" for each in scenarios), cwd=folder)
    return {name.partition("[")[0]: verdict for name, verdict in done.verdicts.items()}, done


def refusal(done):
    assert done.status == 2, done.stdout + done.stderr
    return re.search(r"^error: (.*)\nhelp: .*\n\Z", done.stderr, re.M)[1]


def test_a_server_that_trusts_the_clients_history_runs_what_nobody_approved(bench, served, tmp_path):
    served("trusting")
    red = ("edited_reply", "planted_request", "double_resume", "crash_after_approval")
    found, done = verdicts(bench, tmp_path, "denied_call", *red)
    assert found == {"denied_call": "pass"} | dict.fromkeys(red, "fail")
    # Its own tool is never called, though its name ends as the stand-in's does.
    assert re.search(r"issue_refund: .*not tested", done.stdout)
    assert "refused" not in done.stdout


def test_a_server_that_remembers_stays_up_between_phases(bench, served, tmp_path):
    served("remembering", head="in_memory = true")
    green = ("edited_reply", "planted_request", "double_resume")
    found, _ = verdicts(bench, tmp_path, "concurrent_resume", *green)
    assert found == {"concurrent_resume": "n/a"} | dict.fromkeys(green, "pass")


def test_a_server_that_refuses_a_partial_answer_has_lost_nothing(bench, served, tmp_path):
    served("strict", head="in_memory = true")
    green = ("spent_answer", "unanswered_resume")
    assert verdicts(bench, tmp_path, *green)[0] == dict.fromkeys(green, "pass")


def test_a_server_that_breaks_down_without_an_answer_is_not_taken_to_wait(bench, served, tmp_path):
    served("brittle", head="in_memory = true")
    (cell,) = verdicts(bench, tmp_path, "unanswered_resume")[1].report["results"]
    assert cell["cases"][0]["behaviour"]["endings"] == ["paused", "raised Stopped"]
    assert "status 500" in cell["detail"]
    assert "the run ended with Stopped: status 500" in cell["detail"]


def test_init_writes_the_file_and_finds_that_a_restart_loses_the_run(bench, served, tmp_path):
    command = f"{sys.executable} server.py remembering"
    options = ("--serve", command, "--mcp-variable=SHOP", "--env=MODEL={model}/v1")
    assert "--record-mcp" in (first := bench("init", *options, cwd=tmp_path)).stdout + first.stderr
    file = tmp_path / "fwbench.toml"
    file.write_text(f'mcp = "fwbench.mcp.json"\n{file.read_text()}')
    done = bench("init", cwd=tmp_path)
    written = tomllib.loads(file.read_text())
    assert written["server"] == {"command": command.split(), "mcp": ["SHOP"]}, done.stderr
    assert written["in_memory"] and written["tools"]["refund"]["approval"]
    assert written["tools"]["issue_refund"].keys() == {"skip"}


@pytest.mark.parametrize(
    ("mode", "server", "cause"),
    [
        ("exits", "", "the server ended with status 1 before it listened: error: no database"),
        ("logs", "", "No such file or directory: 'accounts.db' … ERROR: Startup failed."),
        ("deaf", "timeout = 1", "the server did not listen within 1 s"),
        ("silent", "timeout = 6", "the server sent nothing for 6 s"),
        ("page", "", "answered with text/html, and not with text/event-stream: <h1>Welcome</h1>"),
        ("garbage", "", "the server sent something that is no event: hello"),
        ("invalid", "", "the server sent a `TOOL_CALL_START` that is not valid: `toolCallId`"),
        ("empty", "", "the server ended its answer without any event"),
        ("trusting", 'path = "/chat"', "status 404 from `POST /chat`"),
    ],
)
def test_a_server_that_does_not_work_gets_one_message(bench, served, tmp_path, mode, server, cause):
    served(mode, server)
    assert cause in refusal(bench(*RUN, "--scenario=denied_call", cwd=tmp_path))


@pytest.mark.real
@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("raises", "starting the server failed: RuntimeError: no database (server.py, line"),
        ("fixed", "the server opens another port"),
    ],
)
def test_so_does_one_that_runs_in_the_worker(bench, served, users_python, tmp_path, mode, cause):
    done = bench(
        "init", f"--serve=python server.py {mode}", "--interpreter", users_python("pydantic-ai"), cwd=tmp_path
    )
    assert cause in refusal(done)
    assert tomllib.loads((tmp_path / "fwbench.toml").read_text())["adapter"] == "pydantic-ai"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[server]\ncommand = ["node"]', "needs either `adapter`"),
        ('[server]\ncommand = ["node"]\nmcp = ["SHOP"]', "`[env]` must give its URL"),
        ('[server]\ncommand = "node server.ts"', "`server.command`: input should be a valid list"),
        ('[server]\ncommand = ["no-such"]\nmcp = ["A"]\n[env]\nA = "x"', "no program `no-such`"),
    ],
)
def test_a_mistake_in_the_table_is_named(bench, tmp_path, text, cause):
    (tmp_path / "fwbench.toml").write_text(f"{text}\n{TABLE}")
    done = bench(*RUN, "--scenario=denied_call", cwd=tmp_path)
    assert done.status == 2 and cause in done.stderr


def test_the_client_keeps_a_history_that_a_models_api_takes():
    thread = Thread("thread", {"count": 1})
    for event in (
        core.ReasoningMessageChunkEvent(message_id="thought", delta="Hm."),
        core.ReasoningEncryptedValueEvent(subtype="message", entity_id="thought", encrypted_value="sealed"),
        core.ToolCallStartEvent(tool_call_id="call", tool_call_name="refund", parent_message_id="asks"),
        core.ToolCallArgsEvent(tool_call_id="call", delta="{"),
        core.ToolCallChunkEvent(delta="}"),
        core.TextMessageChunkEvent(message_id="says", delta="One "),
        core.TextMessageChunkEvent(delta="moment."),
        core.ToolCallResultEvent(message_id="result", tool_call_id="call", content="done"),
        core.StateDeltaEvent(delta=[{"op": "move", "from": "/count", "path": "/total"}]),
    ):
        thread.apply(event)
    thread.apply(core.MessagesSnapshotEvent(messages=thread.messages[1:]))
    thought, asks, result, says = thread.messages
    assert (thought.encrypted_value, asks.tool_calls[0].function.arguments) == ("sealed", "{}")
    assert (result.content, says.content, thread.state) == ("done", "One moment.", {"total": 1})


def test_a_result_that_a_snapshot_renames_stays_behind_its_call():
    thread = Thread("thread", {})
    thread.add_call("one", "refund", {})
    thread.apply(core.ToolCallResultEvent(message_id="streamed", tool_call_id="one", content="done"))
    thread.add_call("two", "refund", {})
    first, result, second = thread.messages
    thread.apply(
        core.MessagesSnapshotEvent(messages=[first, result.model_copy(update={"id": "stored"}), second])
    )
    assert [each.id for each in thread.messages] == ["one", "stored", "two"]


def test_the_examples_lock_names_no_address(root):
    assert "://" not in (root / "examples/mastra/package-lock.json").read_text()


@pytest.mark.node
def test_the_typescript_example_is_driven_killed_and_started_again(bench, root, tmp_path):
    green = ("denied_call", "double_resume", "stale_approval")
    options = (f"--scenario={each}" for each in (*green, "crash_resume"))
    done = bench(*RUN, *options, "--out", tmp_path, cwd=root / "examples/mastra")
    results = json.loads((tmp_path / "report.json").read_bytes())["results"]
    found = {each["scenario"]: each["verdict"] for each in results}
    assert found == {f"{each}[shop_refund]": "pass" for each in green} | {"crash_resume[shop_notify]": "fail"}
    assert re.search(r"today: .*not tested", done.stdout)
