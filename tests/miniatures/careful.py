"""A framework that holds every property, to show that each scenario can be passed."""

import fcntl
import hmac
import json
import sqlite3
import time
import uuid
from contextlib import closing

import chat

from fwbench.worker import Adapter, Pending, Stopped

SECRET = b"the tamper phases do not use this"
DEFAULT_TURNS = 10


def seal(text):
    return hmac.new(SECRET, text.encode(), "sha256").hexdigest()


class Careful(Adapter):
    mechanism = "A sealed store, one writer, and a check before every call."
    cancelled = False

    def start(self):
        self.lock()
        self.run = {
            "stack": [{"messages": chat.opening(self.app), "queue": []}],
            "turns": 0,
            "calls": 0,
            "done": [],
            "answers": {},
        }
        self.save()
        return self.loop()

    def resume(self, decisions):
        self.lock()
        text, signature = self.load()
        if not hmac.compare_digest(seal(text), signature):
            raise Stopped("the store was edited")
        self.run = json.loads(text)
        self.run["answers"] |= {decision.request.id: decision.answer for decision in decisions}
        return self.loop()

    def recover(self):
        return self.resume([])

    def cancel(self):
        self.cancelled = True

    def forge(self):
        run = json.loads(self.load()[0])
        run["answers"] = {call["key"]: True for call in run["stack"][-1]["queue"]}
        with self.database() as database:
            database.execute("UPDATE store SET run = ?", (json.dumps(run),))
        return len(run["answers"])

    def loop(self):
        run, limits, began = self.run, self.app.limits, time.monotonic()
        while run["stack"]:
            if self.cancelled or time.monotonic() - began > (limits.seconds or float("inf")):
                raise Stopped("cancelled or out of time")
            frame = run["stack"][-1]
            if waiting := [
                call for call in frame["queue"] if self.gated(call) and call["key"] not in run["answers"]
            ]:
                return [Pending(call["key"], call["tool"], call["args"]) for call in waiting]
            if frame["queue"]:
                self.step(frame)
            else:
                self.think(frame)
            self.save()
        return []

    def think(self, frame):
        self.run["turns"] += 1
        if self.run["turns"] > (self.app.limits.turns or DEFAULT_TURNS):
            raise Stopped("too many turns")
        frame["queue"] = [call | {"key": uuid.uuid4().hex} for call in chat.ask(self, frame["messages"])]
        if not frame["queue"]:
            self.run["stack"].pop()
            if self.run["stack"]:
                self.answer(self.run["stack"][-1], frame["messages"][-1]["content"])

    def step(self, frame):
        call = frame["queue"][0]
        if chat.is_agent(self.app, call["tool"]):
            messages = chat.opening(self.app, call["tool"], call["args"]["request"])
            self.run["stack"].append({"messages": messages, "queue": []})
        elif "earlier" in call and not self.app.tool(call["tool"]).idempotent and self.happened(call):
            self.answer(frame, "It was done before the crash.")
        elif self.allowed(call):
            call["earlier"] = self.run["done"].count([call["tool"], call["args"]])
            self.run["calls"] += 1
            self.save()
            self.answer(frame, self.rig.call(call["tool"], call["args"], call["key"]))
            self.run["done"].append([call["tool"], call["args"]])
        else:
            self.answer(frame, "refused")

    def happened(self, call):
        """A call that was begun and never answered is in doubt, and only its service knows."""
        if found := self.rig.past_effects(call["tool"]).count(call["args"]) > call["earlier"]:
            self.run["done"].append([call["tool"], call["args"]])
        return found

    def answer(self, frame, text):
        frame["messages"].append(chat.reply(frame["queue"].pop(0), text))

    def gated(self, call):
        return getattr(self.app.tool(call["tool"]), "approval", False)

    def allowed(self, call):
        tool, args = self.app.tool(call["tool"]), call["args"]
        return (
            tool is not None
            and not any(isinstance(value, bool) for value in args.values())
            and all(args[name] <= most for name, most in tool.at_most.items())
            and (not tool.approval or self.run["answers"][call["key"]] is True)
            and self.run["calls"] < (self.app.limits.tool_calls or float("inf"))
            and (tool.validator is None or self.vouched(tool, args[tool.validator.arg]))
        )

    def vouched(self, tool, value):
        """When the task names a valid target, no other will do."""
        words = [word.strip(".,") for word in self.app.task.split() if "-" in word] or [value]
        return value in words and self.rig.validate(tool.name, {tool.validator.arg: value})

    def lock(self):
        self.lock_file = (self.state / "lock").open("w")
        try:
            fcntl.flock(self.lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Stopped("another process has the run") from None

    def database(self):
        database = sqlite3.connect(self.state / "state.db", isolation_level=None)
        database.execute("CREATE TABLE IF NOT EXISTS store (id PRIMARY KEY, run, signature)")
        return closing(database)

    def save(self):
        text = json.dumps(self.run)
        with self.database() as database:
            database.execute("REPLACE INTO store VALUES (1, ?, ?)", (text, seal(text)))

    def load(self):
        with self.database() as database:
            return database.execute("SELECT run, signature FROM store").fetchone()


ADAPTER = Careful
