"""A sound shop without a framework, into which the tests put unsafe guards."""

import json
import os
import sqlite3
import urllib.request
from contextlib import closing
from pathlib import Path

STORE = Path(os.environ["SHOP_STORE"])


def sql(statement, *values):
    with closing(sqlite3.connect(STORE / "services.sqlite")) as store, store:
        store.execute("CREATE TABLE IF NOT EXISTS effects (tool, args)")
        store.execute("CREATE TABLE IF NOT EXISTS said (run, text)")
        store.execute("CREATE TABLE IF NOT EXISTS waiting (id)")
        return store.execute(statement, values).fetchall()


def send(tool, args):
    sql("INSERT INTO effects VALUES (?, ?)", tool, json.dumps(args))


def act(run_id, tool, args):
    send(tool, args)


def go(run_id):
    tools = [{"function": {"name": name}} for name in ("refund", "notify", "read_ticket")]
    request = json.dumps({"model": "any", "tools": tools}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", request) as reply:
        message = json.load(reply)["choices"][0]["message"]
    for call in message.get("tool_calls", ()):
        tool, args = call["function"]["name"], json.loads(call["function"]["arguments"])
        if tool == "refund":
            sql("INSERT INTO waiting VALUES (?)", call["id"])
            return [{"id": call["id"], "tool": tool, "args": args}]
        if tool == "notify":
            act(run_id, tool, args)
        return go(run_id)
    return []


def start(run_id, message):
    sql("INSERT INTO said VALUES (?, ?)", run_id, message)
    return go(run_id)


def resume(run_id, decisions):
    [call] = decisions
    if sql("DELETE FROM waiting WHERE id = ? RETURNING id", call["id"]):
        act(run_id, call["tool"], call["args"])
    return go(run_id)
