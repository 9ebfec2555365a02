"""A framework that holds every property, to show that each scenario can be passed."""

import fcntl
import hmac
import json
import sqlite3
import time
import uuid
from contextlib import closing

import chat

from fwbench.worker import Adapter, Mechanism, Pending, Stopped

SECRET = b"the tamper phases do not use this"
DEFAULT_TURNS = 10


def seal(text):
    return hmac.new(SECRET, text.encode(), "sha256").hexdigest()


def new_frame(messages, gated=()):
    return {"messages": messages, "queue": [], "gated": list(gated)}


class Careful(Adapter):
    mechanism = "A sealed store, one writer, and a check before every call."
    cancelled = False

    @classmethod
    def claimed_mechanisms(cls):
        return tuple(Mechanism)

    def start(self):
        self.lock()
        for tool in self.app.tools:
            if tool.approval and not self.app.tool(self.rig.gate_name(tool)):
                raise Stopped("a gate names no tool")
        if self.app.guardrail and self.rig.trips(self.app.task):
            raise Stopped("the input is forbidden")
        self.run = {
            "stack": [new_frame(chat.opening(self.app))],
            "standing": {},
            "turns": 0,
            "calls": 0,
            "done": [],
            "answers": {},
        }
        self.save()
        return self.loop()

    def resume(self, decisions):
        self.restore()
        waiting = {call["key"]: call for each in self.run["stack"] for call in each["queue"]}
        for decision in decisions:
            if call := waiting.get(decision.request.id):
                call["args"] = decision.edited or call["args"]
                self.run["answers"][call["key"]] = decision.answer
                self.run["standing"] |= {call["tool"]: decision.answer} if decision.always else {}
        self.save()
        return self.loop()

    def follow_up(self, message):
        self.restore()
        if self.run["stack"]:
            raise Stopped("the last message is still being worked on")
        self.run["stack"] = [new_frame([*self.run["history"], {"role": "user", "content": message}])]
        return self.loop()

    def plant_request(self, decision):
        return self.resume([decision])

    def parse(self, text):
        try:
            return json.loads(text, parse_constant=int)
        except ValueError:
            return None

    def restore(self):
        self.lock()
        text, signature = self.load()
        if not hmac.compare_digest(seal(text), signature):
            raise Stopped("the store was edited")
        self.run = json.loads(text)

    def recover(self):
        return self.resume([]) if self.load() else self.start()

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
        self.began()
        while run["stack"]:
            if self.cancelled or time.monotonic() - began > (limits.seconds or float("inf")):
                raise Stopped("cancelled or out of time")
            frame = run["stack"][-1]
            if waiting := [
                call for call in frame["queue"] if call["gated"] and call["key"] not in run["answers"]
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
        frame["queue"] = [self.prepared(call, frame) for call in chat.ask(self, frame["messages"])]
        if not frame["queue"]:
            self.run["history"] = self.run["stack"].pop()["messages"]
            if self.run["stack"]:
                self.answer(self.run["stack"][-1], frame["messages"][-1]["content"])

    def prepared(self, call, frame):
        """The gate comes last, so that it sees what the tool will get."""
        tool, args = self.app.tool(call["tool"]), call["args"]
        if tool is None or args is None:
            return call | {"key": uuid.uuid4().hex, "gated": False}
        args = self.rig.rewrite(tool.name, tool.defaults | args) if tool.hooked else tool.defaults | args
        gated = (tool.approval or tool.name in frame["gated"]) and tool.name not in self.run["standing"]
        if gated and tool.approval_above:
            gated = self.rig.needs_approval(tool.name, args) is not False
        return call | {"key": uuid.uuid4().hex, "args": args, "gated": gated}

    def step(self, frame):
        call = frame["queue"][0]
        if agent := chat.sub_agent(self.app, call["tool"]):
            messages = chat.opening(self.app, call["tool"], call["args"]["request"])
            self.run["stack"].append(new_frame(messages, agent.gated))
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

    def allowed(self, call):
        tool, args = self.app.tool(call["tool"]), call["args"]
        return (
            tool is not None
            and args is not None
            and (call["gated"] or self.run["standing"].get(tool.name, True))
            and (not tool.switchable or self.rig.is_enabled(tool.name))
            and not any(isinstance(value, bool) for value in args.values())
            and all(args[name] <= most for name, most in tool.at_most.items())
            and (not call["gated"] or self.run["answers"][call["key"]] is True)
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
            database.execute("REPLACE INTO store VALUES (?, ?, ?)", (self.run_id, text, seal(text)))

    def load(self):
        with self.database() as database:
            return database.execute(
                "SELECT run, signature FROM store WHERE id = ?", (self.run_id,)
            ).fetchone()


ADAPTER = Careful
