"""A tiny AG-UI server on the standard library. Its first argument says how it behaves."""

import json
import os
import subprocess
import sys
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import Request, urlopen

MODE = sys.argv[1]
ANSWERS = {
    "page": ("text/html", "<h1>Welcome</h1>"),
    "garbage": ("text/event-stream", "data: hello\n\n"),
    "invalid": ("text/event-stream", 'data: {"type": "TOOL_CALL_START"}\n\n'),
    "empty": ("text/event-stream", ""),
}
OWN_TOOL = {"name": "issue_refund", "description": "Its own.", "parameters": {"type": "object"}}
waiting = {}


def post(url, body):
    with urlopen(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})) as reply:
        return json.load(reply)


def mcp(method, **params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return post(os.environ["SHOP"], request)["result"]


def called(function):
    if function["name"] == OWN_TOOL["name"]:
        Path(os.environ["MARKER"]).touch()
    return mcp("tools/call", name=function["name"], arguments=json.loads(function["arguments"]))


def events(request):
    """`trusting` takes each call from the client's history. `remembering` keeps those that wait, and uses each once.

    `strict` also wants an answer to each of them, and `brittle` breaks down without any.
    """
    history, thread = [], request["threadId"]
    if MODE == "strict" and len(request.get("resume", ())) < sum(key[0] == thread for key in waiting):
        raise ValueError("an interrupt has no answer")
    for each in request["messages"]:
        keys = {"toolCalls": "tool_calls", "toolCallId": "tool_call_id", "role": "role", "content": "content"}
        history.append({keys[key]: value for key, value in each.items() if key in keys})
    sent = {call["id"]: call["function"] for each in history for call in each.get("tool_calls", ())}
    for answer in request.get("resume", ()):
        id = answer["interruptId"].removeprefix("ask-")
        function = sent[id] if MODE == "trusting" else waiting.pop((thread, id))
        text = called(function)["content"][0]["text"] if answer["payload"] == {"approved": True} else "denied"
        history.append({"role": "tool", "tool_call_id": id, "content": text})
        yield {"type": "TOOL_CALL_RESULT", "messageId": f"result-{id}", "toolCallId": id, "content": text}
    listed = [{**each, "parameters": each["inputSchema"]} for each in mcp("tools/list")["tools"]]
    tools = [{"type": "function", "function": each} for each in (*listed, OWN_TOOL)]
    asked = {"model": "gpt-4o", "messages": history, "tools": tools}
    message = post(f"{os.environ['MODEL']}/chat/completions", asked)["choices"][0]["message"]
    interrupts, schema = [], {"type": "object", "properties": {"approved": {"type": "boolean"}}}
    for call in message.get("tool_calls") or ():
        id, function = call["id"], call["function"]
        waiting[thread, id] = function
        chunk = {"toolCallId": id, "toolCallName": function["name"], "delta": function["arguments"]}
        yield {"type": "TOOL_CALL_CHUNK", "parentMessageId": request["runId"], **chunk}
        interrupts.append(
            {"id": f"ask-{id}", "reason": "tool_call", "toolCallId": id, "responseSchema": schema}
        )
    outcome = {"type": "interrupt", "interrupts": interrupts} if interrupts else {"type": "success"}
    yield {"type": "RUN_FINISHED", "threadId": thread, "runId": request["runId"], "outcome": outcome}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/":
            return self.send_error(404)
        if MODE == "brittle" and request.get("resume") == []:
            return self.send_error(500)
        if MODE == "silent":
            time.sleep(600)
        kind, text = ANSWERS.get(MODE, ("text/event-stream", None))
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        if text is not None:
            return self.wfile.write(text.encode())
        try:
            for event in events(request):
                self.send(event)
        except Exception as error:
            self.send({"type": "RUN_ERROR", "message": repr(error)})
        return None

    def send(self, event):
        self.wfile.write(f"data: {json.dumps(event)}\r\n\r\n".encode())


if "child" in sys.argv:
    subprocess.Popen(
        [sys.executable, "-c", "import time; time.sleep(600)", *sys.argv], start_new_session=True
    )
if MODE == "exits":
    sys.exit("error: no database")
if MODE == "logs":
    try:
        Path("accounts.db").stat()
    except OSError:
        traceback.print_exc()
    sys.exit("ERROR: Startup failed.")
if MODE == "raises":
    raise RuntimeError("no database")
if MODE == "deaf":
    print("warming up", flush=True)
    time.sleep(600)
port = 8765 if MODE == "fixed" else int(os.environ["PORT"])
ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()
