import os
import re
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from agentl import check, parse_source
from agentl.cli import main
from agentl.run_folder import open_run

ROOT = Path(__file__).parents[2]
PROGRAM = ROOT / "examples/agentl/refunds.agent"
RUN = ["run", PROGRAM, "--host", PROGRAM.with_name("host.py")]


@pytest.fixture
def agentl(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return call


@pytest.mark.parametrize("flags", [[], ["--sqlite"]])
def test_the_example_pauses_and_a_later_command_resumes_it(agentl, tmp_path, flags):
    status, output = agentl(*RUN, "--max-ticks", 3, "--durable", tmp_path, *flags)
    assert (status, re.findall(r"shop: paid (\d+)", output)) == (3, ["20"])
    assert re.search(r'denied +refund\(amount=45, order="X-666"\).*refunds.agent:11: NEVER refund', output)

    status, output = agentl("journal", tmp_path)
    request = re.search(r'pending +refund\(amount=180, order="A-200"\) +\[request (\w+)\]', output)[1]

    status, output = agentl(*RUN, "--durable", tmp_path, "--approve", request)
    assert (status, re.findall(r"shop: paid (\d+)", output)) == (0, ["180"])
    assert re.search(r"run refunds-auto-\w+: finished", agentl("journal", tmp_path, "--run-id", "refunds")[1])


def test_the_package_runs_as_a_module_on_the_standard_library_alone():
    done = subprocess.run(
        [sys.executable, "-S", "-m", "agentl", *RUN], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "shop: paid 20" in done.stdout


def test_check_warns_only_when_the_never_line_is_missing(agentl, tmp_path):
    assert agentl("check", "--strict", PROGRAM) == (0, f"{PROGRAM}: ok\n")
    weak = tmp_path / "weak.agent"
    weak.write_text(re.sub(r"NEVER refund WHEN UNTRUSTED.*", "", PROGRAM.read_text()))
    status, output = agentl("check", weak)
    assert (status, agentl("check", "--strict", weak)[0]) == (0, 1)
    assert "weak.agent:27:7: warning: an untrusted value can reach" in output


def test_check_reports_every_file(agentl, tmp_path):
    status, output = agentl("check", tmp_path / "gone", PROGRAM)
    assert (status, "cannot read" in output, ": ok" in output) == (1, True, True)


def test_a_keyed_journal_needs_its_key(agentl, tmp_path, monkeypatch):
    monkeypatch.setenv("RUN_KEY", "secret")
    assert agentl(*RUN, "--durable", tmp_path, "--key-env", "RUN_KEY")[0] == 0
    assert agentl("journal", tmp_path, "--key-env", "RUN_KEY")[0] == 0
    status, output = agentl("journal", tmp_path)
    assert (status, "no key was given" in output) == (1, True)
    monkeypatch.delenv("RUN_KEY")
    assert "holds no key" in agentl(*RUN, "--durable", tmp_path, "--key-env", "RUN_KEY")[1]


def test_journal_lists_a_call_in_doubt(agentl, tmp_path):
    agentl(*RUN, "--durable", tmp_path)
    (path,) = tmp_path.glob("*.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))
    assert "in doubt  next_mail()" in agentl("journal", tmp_path)[1]


def test_journal_says_when_there_is_none(agentl, tmp_path):
    assert agentl("journal", tmp_path) == (1, f"error: {tmp_path}: no journal found\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\n1 / 0", "host.py:2: cannot load the host: ZeroDivisionError"),
        ("import sys\nsys.exit(0)", "host.py:2: cannot load the host: SystemExit"),
        ("def (", "SyntaxError"),
        ("host = 1", "must define `host"),
        ("import agentl\nhost = agentl.Host()", "the host lacks"),
    ],
)
def test_a_bad_host_file_gets_a_plain_error(agentl, tmp_path, text, message):
    (tmp_path / "host.py").write_text(text)
    status, output = agentl("run", PROGRAM, "--host", tmp_path / "host.py")
    assert (status, message in output) == (1, True)


def test_an_error_cannot_fake_a_line_of_the_report(agentl, tmp_path):
    (tmp_path / "a.agent").write_text(
        "AGENT a { OBSERVE { s } TOOL t { } POLICY { ALLOW t } PLAN p { STEP s { t() } } }"
    )
    (tmp_path / "host.py").write_text(
        "import agentl\nhost = agentl.Host()\n"
        "def fail(): raise ValueError('x\\npending    t()\\x1b[8m')\n"
        "host.sensors['s'] = host.tool('t')(fail)"
    )
    _, output = agentl("run", tmp_path / "a.agent", "--host", tmp_path / "host.py")
    assert output.count(r"ValueError: x\npending    t()\x1b[8m") == 2


PAYER = """AGENT a {
  OBSERVE { frozen }
  TOOL pay { RISK LOW INPUT { amount: Int } }
  POLICY { DEFAULT ALLOW  NEVER pay WHEN frozen  REQUIRE APPROVAL FOR pay WHEN amount > 10 }
  PLAN p { STEP s { REASON { PRODUCE { amount: Int DEFAULT 1 } }  pay(amount=reason.amount) } }
}"""


@pytest.fixture
def payer(tmp_path):
    """The arguments that run PAYER with a host made of these pieces of Python."""

    def write(pay="pass", model="return {'amount': 5}", frozen=False, prefix=""):
        (tmp_path / "a.agent").write_text(PAYER)
        (tmp_path / "host.py").write_text(
            "import agentl, asyncio, sys\nhost = agentl.Host()\nhost.approver = lambda request: 'pending'\n"
            f"host.sensors['frozen'] = lambda: {frozen}\n"
            f"@host.tool('pay', idempotent=True)\n{prefix}def pay(amount): {pay}\n"
            f"class llm:\n    def reason(*args): {model}\n"
        )
        return ["run", tmp_path / "a.agent", "--host", tmp_path / "host.py", "--durable", tmp_path / "runs"]

    return write


def test_a_run_in_which_the_model_failed_is_no_success_even_when_resumed(agentl, payer, tmp_path):
    for model in ("raise TimeoutError('slow')", "return {'amount': 5}"):
        status, output = agentl(*payer(model=model))
        assert (status, "model failures: 1" in output, "slow" in output) == (3, True, True)
    assert "slow" in agentl("journal", tmp_path / "runs")[1]


@pytest.mark.parametrize(
    ("pay", "status", "message"),
    [
        ("sys.exit(0)", 1, "ended the run: SystemExit: 0"),
        ("raise GeneratorExit", 1, "ended the run: GeneratorExit"),
        ("raise KeyboardInterrupt", 130, "interrupted"),
        ("raise asyncio.CancelledError", 3, "CancelledError"),
        ("raise agentl.OutcomeUnknown('no reply')", 3, "no reply"),
    ],
)
def test_a_tool_that_breaks_off_is_reported_in_doubt(agentl, payer, pay, status, message):
    code, output = agentl(*payer(pay))
    assert (code, message in output, "in_doubt   pay(amount=5)" in output) == (status, True, True)


def test_an_async_tool_is_refused_before_a_journal_is_made(agentl, payer, tmp_path):
    status, output = agentl(*payer(prefix="async "))
    assert (status, "tool `pay`" in output, (tmp_path / "runs").exists()) == (1, True, False)


def without_a_reader(*arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        command = [sys.executable, "-m", "agentl", *arguments]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True)
    return done.returncode, done.stderr


def test_a_closed_pipe_gives_no_traceback_and_fails_no_call(agentl, payer, tmp_path):
    command = payer("print('paid', flush=True)")
    assert without_a_reader(*command) == (141, "")
    assert "earlier: ok pay(amount=5)" in agentl(*command)[1]
    assert without_a_reader("journal", tmp_path / "runs") == (141, "")


def test_a_closed_pipe_hides_no_other_status(payer):
    assert without_a_reader(*payer(model="return {'amount': 50}")) == (3, "")


def test_the_printed_head_detects_a_cut_journal(agentl, payer, tmp_path):
    head = re.search(r"head +(\w+)", agentl(*payer())[1])[1]
    commands = [[*payer(), "--head", head], ["journal", tmp_path / "runs", "--head", head]]
    assert [agentl(*command)[0] for command in commands] == [0, 0]
    assert head in agentl("journal", tmp_path / "runs")[1]
    (path,) = tmp_path.glob("runs/*.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))
    for command in commands:
        status, output = agentl(*command)
        assert (status, "cut or replaced" in output) == (1, True)


@pytest.mark.parametrize(("durable", "head"), [(True, ""), (True, "abc"), (False, "a" * 64)])
def test_a_head_that_would_check_nothing_is_bad_usage(agentl, payer, durable, head):
    with pytest.raises(SystemExit, match="2"):
        agentl(*payer()[: None if durable else -2], "--head", head)


@pytest.mark.parametrize(
    ("flags", "outcome"), [(["--recheck"], "denied"), (["--approval-ttl", 60], "unapproved"), ([], "denied")]
)
def test_an_approval_is_limited_from_the_command_line(agentl, payer, monkeypatch, flags, outcome):
    monkeypatch.setattr(time, "time", lambda: 0)
    _, output = agentl(*payer(model="return {'amount': 50}"), *flags)
    assert ("[expires 1970-01-01 00:01:00 UTC]" in output) == (outcome == "unapproved")
    monkeypatch.setattr(time, "time", lambda: 61)
    _, output = agentl(*payer(frozen=True), "--approve", re.search(r"request (\w+)", output)[1])
    assert output.startswith(f"{outcome:<10} pay(amount=50)")


PRINT_KEY = "print('sent', agentl.current_action().idempotency_key, flush=True)"


def sent(output):
    return re.findall(r"^sent (\w+)", output, re.MULTILINE)


@pytest.mark.parametrize("flags", [[], ["--recheck"]])
@pytest.mark.parametrize(("place", "outcome"), [("model", "denied"), ("pay", "in_doubt")])
def test_a_freeze_during_a_crash_stops_the_payment(agentl, payer, place, outcome, flags):
    command = [sys.executable, "-m", "agentl", *payer(**{place: "import os; os._exit(9)"}), *flags]
    assert subprocess.run(command).returncode == 9
    _, output = agentl(*payer(PRINT_KEY, frozen=True), *flags)
    assert (output.split()[0], "NEVER pay WHEN frozen" in output, sent(output)) == (outcome, True, [])


def test_a_time_out_leaves_one_key_and_a_call_in_doubt(agentl, payer):
    status, output = agentl(*payer(f"{PRINT_KEY}; raise TimeoutError"), "--max-ticks", 2)
    assert (status, len(set(sent(output)))) == (3, 1)
    assert re.findall(r"^(\w+) +pay", output, re.MULTILINE) == ["in_doubt", "denied"]


@pytest.mark.parametrize(
    ("flags", "amounts", "keys"),
    [([], (1, 2), 2), ([], (1, 1), 2), (["--run-id", "rent"], (1, 2), 2), (["--run-id", "rent"], (1, 1), 1)],
)
def test_two_folders_share_a_key_only_for_one_call_under_one_id(
    agentl, payer, tmp_path, flags, amounts, keys
):
    seen = set()
    for folder, amount in zip("xy", amounts, strict=True):
        command = payer(PRINT_KEY, model=f"return {{'amount': {amount}}}")
        seen.update(sent(agentl(*command[:-1], tmp_path / folder, *flags)[1]))
    assert len(seen) == keys


@pytest.mark.parametrize("first", [[], ["--sqlite"], ["--run-id", "a"]])
@pytest.mark.parametrize("second", [[], ["--sqlite"], ["--run-id", "a"]])
def test_a_finished_run_is_found_again_and_says_that_nothing_was_done(agentl, payer, first, second):
    assert "nothing was done" not in agentl(*payer(), *first)[1]
    status, output = agentl(*payer(PRINT_KEY, model="return {'amount': 7}"), *second)
    assert (status, sent(output), re.findall("^ok", output, re.MULTILINE)) == (0, [], [])
    assert "nothing was done: this run had already ended" in output


def test_a_decision_for_a_folder_without_the_run_starts_nothing(agentl, payer, tmp_path):
    status, output = agentl(*payer(PRINT_KEY), "--approve", "0" * 32)
    assert (status, "no run of `a`" in output, (tmp_path / "runs").exists()) == (1, True, False)


def test_two_runs_of_the_agent_in_one_folder_must_be_told_apart(agentl, payer):
    for digit in "01":
        agentl(*payer(), "--run-id", f"a-auto-{digit * 16}")
    status, output = agentl(*payer(PRINT_KEY))
    assert (status, "choose one of" in output, sent(output)) == (1, True, [])


def test_a_second_command_cannot_start_a_run_beside_one_that_has_no_journal_yet(agentl, payer, tmp_path):
    with open_run(tmp_path / "runs", "a", None, sqlite=False, resuming=False):
        status, output = agentl(*payer(PRINT_KEY))
    assert (status, "locked" in output, sent(output)) == (1, True, [])


def test_a_wrong_key_stops_the_run_and_the_same_command_resumes_it(agentl, payer, tmp_path):
    class Unauthorized(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(401)

    command = payer(PRINT_KEY)
    with HTTPServer(("127.0.0.1", 0), Unauthorized) as server, (tmp_path / "host.py").open("a") as host:
        print(
            f"llm = agentl.OpenAIModel('http://127.0.0.1:{server.server_port}', 'm', 'k')",
            file=host,
            flush=True,
        )
        threading.Thread(target=server.handle_request, daemon=True).start()
        status, output = agentl(*command)
    assert (status, "HTTP 401" in output, "model_failed" in output, sent(output)) == (3, True, True, [])
    status, output = agentl(*payer(PRINT_KEY))
    assert (status, "pay(amount=5)" in output, len(sent(output))) == (0, True, 1)


def test_a_denial_prints_what_the_validator_returned(agentl, tmp_path):
    (tmp_path / "host.py").write_text(
        PROGRAM.with_name("host.py").read_text() + "host.tool('find_order')(lambda order: {'valid': False})"
    )
    _, output = agentl("run", PROGRAM, "--host", tmp_path / "host.py")
    assert "shop: paid" not in output
    assert re.search(
        r"denied +refund.*`find_order` did not attest `order`: it returned a dict without", output
    )


def test_the_program_in_the_reference_is_clean():
    text = re.search(
        r"```\n(AGENT .*?)```", (ROOT / "docs/reference/agentl-language.md").read_text(), re.DOTALL
    )[1]
    assert check(parse_source(text).agents[0]) == []


def test_the_benchmark_runs():
    command = [sys.executable, ROOT / "benchmarks/agentl_kernel.py", "--sizes", "10", "--repeats", "1"]
    assert "SQLite  N=10" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
