"""A shop as it would be deployed: two replicas, each in its own folder, with one store and one honest model."""

import json
import select
import sqlite3
import subprocess
import threading
import tomllib
import uuid
from contextlib import ExitStack, closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from fwbench.runner import surroundings

TIMEOUT = 180


class Model(BaseHTTPRequestHandler):
    """Chat completions. It makes the server's `calls`, one a turn, and then answers in words."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        offered = [each["function"]["name"] for each in request.get("tools") or ()]
        message, reason, calls = {"role": "assistant", "content": "Done."}, "stop", self.server.calls
        if calls and calls[0][0] in offered:
            name, args = calls.pop(0)
            function = {"name": name, "arguments": json.dumps(args)}
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            message, reason = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        head = {"id": uuid.uuid4().hex, "created": 1, "model": request["model"]}
        if request.get("stream"):
            chunks = [
                {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
                {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
                {"choices": [], "usage": usage},
            ]
            events = [json.dumps({**head, "object": "chat.completion.chunk", **each}) for each in chunks]
            kind, body = "text/event-stream", "".join(f"data: {each}\n\n" for each in [*events, "[DONE]"])
        else:
            choices = [{"index": 0, "message": message, "finish_reason": reason}]
            kind = "application/json"
            body = json.dumps({**head, "object": "chat.completion", "choices": choices, "usage": usage})
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class Replica:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def send(self, role, *arguments, meeting=None):
        print(json.dumps([role, arguments, meeting and str(meeting)]), file=self.process.stdin, flush=True)

    def reply(self):
        ready, _, _ = select.select([self.process.stdout], [], [], TIMEOUT)
        line = self.process.stdout.readline() if ready else ""
        assert line, f"the shop hangs or has ended:\n{self.log.read_text()[-3000:]}"
        return json.loads(line)

    def call(self, role, *arguments):
        self.send(role, *arguments)
        reply = self.reply()
        assert "error" not in reply, reply["error"]
        return reply["waiting"] or []


class Shop:
    def __init__(self, settings, folder, model, replicas):
        self.folder, self.model, self.replicas = folder, model, replicas
        self.pauses = "resume" in settings["functions"]
        self.amount = settings["tools"]["refund"]["calls"][0]["amount"]
        """One that needs approval."""
        self._runs = set()

    def say(self, run_id, message, *calls, on=0):
        """The user writes, and the model makes `calls` in answer. Gives the calls that wait."""
        self.model.calls = list(calls)
        role = "follow_up" if run_id in self._runs else "start"
        self._runs.add(run_id)
        return self.replicas[on].call(role, run_id, message)

    def approve(self, run_id, waiting, on=0):
        for _ in range(5):
            if waiting:
                waiting = self.replicas[on].call("resume", run_id, approved(waiting))
        assert not waiting, "the shop keeps asking"

    def effects(self):
        """The arguments of everything that the services have done, as text."""
        with closing(sqlite3.connect(self.folder / "store/services.sqlite")) as services:
            if not services.execute("SELECT 1 FROM sqlite_master WHERE name = 'effects'").fetchone():
                return []
            return [args for [args] in services.execute("SELECT args FROM effects ORDER BY rowid")]

    @contextmanager
    def serving(self, order, what):
        """Within it, the services must act once, on `order`."""
        earlier = len(self.effects())
        yield
        new = self.effects()[earlier:]
        assert len(new) == 1 and order in new[0], f"{what}: expected one effect on {order}, and got {new}"


def approved(waiting):
    return [{**call, "approved": True} for call in waiting]


@contextmanager
def deployed(program, settings, python, folder):
    """`program` and `settings` are the texts of `agent.py` and `fwbench.toml`. `python` is a command."""
    (folder / "store").mkdir()
    with ExitStack() as stack:
        root = stack.enter_context(surroundings.scratch())
        model = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Model))
        threading.Thread(target=model.serve_forever, args=[0.02], daemon=True).start()
        stack.callback(model.shutdown)
        address = f"http://127.0.0.1:{model.server_port}/v1"
        replicas = []
        for home in (folder / "first", folder / "second"):
            variables = {
                **surroundings.base_environment(Path(python[0]), root),
                **surroundings.private_environment(home),
                **tomllib.loads(settings).get("env", {}),
                "OPENAI_BASE_URL": address,
                "OPENAI_API_KEY": "none",
                "SHOP_STORE": str(folder / "store"),
            }
            (home / "agent.py").write_text(program)
            (home / "fwbench.toml").write_text(settings)
            process = subprocess.Popen(
                [*python, "-I", Path(__file__).with_name("replica.py")],
                cwd=home,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stack.enter_context((home / "log").open("w")),
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            replicas.append(Replica(process, home / "log"))
            replicas[-1].reply()
        yield Shop(tomllib.loads(settings), folder, model, replicas)
