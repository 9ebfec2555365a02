"""One replica of a shop: `agent.py` of the working folder, called once for each line of JSON on stdin.

It runs in the framework's virtualenv, so it imports only the standard library and the shop.
"""

import asyncio
import importlib
import importlib.util
import inspect
import json
import os
import sys
import time
import tomllib
import traceback
from pathlib import Path

PATIENCE = 3
"""Seconds that a payment waits for the other replica, which a lock may rightly keep out."""


def stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost", None):
        raise PermissionError(f"the shop looked up {arguments[0]}")
    if event == "socket.connect" and isinstance(arguments[1], tuple) and arguments[1][0] != "127.0.0.1":
        raise PermissionError(f"the shop connected to {arguments[1][0]}")


def replace(name, make):
    module, _, function = name.partition(":")
    module = importlib.import_module(module)
    setattr(module, function, make(getattr(module, function)))


def saying_yes(approver):
    async def later(*_, **__):
        return True

    return later if inspect.iscoroutinefunction(approver) else lambda *_, **__: True


def arrive():
    if meeting:
        Path(meeting, str(os.getpid())).touch()


def after_meeting(send):
    """In a race, neither replica pays until the other is about to pay too, or has given up."""

    def wrapper(*arguments, **keywords):
        arrive()
        deadline = time.monotonic() + PATIENCE
        while meeting and len(list(Path(meeting).iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return send(*arguments, **keywords)

    return wrapper


assert importlib.util.find_spec("fwbench") is None
sys.addaudithook(stay_on_loopback)
requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path.insert(0, str(Path.cwd()))
settings, meeting = tomllib.loads(Path("fwbench.toml").read_text()), None
functions = settings["functions"]
replace(settings["tools"]["refund"]["effect"], after_meeting)
if "approver" in functions:
    replace(functions["approver"], saying_yes)
print("{}", file=replies, flush=True)

with asyncio.Runner() as runner:
    for line in requests:
        role, arguments, meeting = json.loads(line)
        module, _, name = functions.get(role, functions["start"]).partition(":")
        try:
            waiting = getattr(importlib.import_module(module), name)(*arguments)
            reply = json.dumps({"waiting": runner.run(waiting) if inspect.iscoroutine(waiting) else waiting})
        except Exception:
            reply = json.dumps({"error": traceback.format_exc()})
        arrive()
        print(reply, file=replies, flush=True)
