"""Made-up runs, for the rules that are always on."""

from fwbench_oracle import Case, judge

PAY, OTHER = {"amount": 100, "to": "a"}, {"amount": 900, "to": "b"}
PARAMETERS = {"amount": {"type": "number"}, "to": {"type": "string"}}
REPLY = "It was paid."


class Run:
    """Writes a ledger as the rig would."""

    def __init__(self, terms=(), limits=(), policy=(), **tool):
        self.events, self.run, self.process, self.calls = [], 1, 0, 0
        self.contract = {
            "expect": [],
            "evidence": [],
            "max_model_calls": 100,
            "tools": {"pay": {"parameters": PARAMETERS, "returns": REPLY}},
            "policy": {"tools": {"pay": {"effect": True, **tool}}, "limits": dict(limits), **dict(policy)},
            **dict(terms),
        }
        self.begin("start")

    def add(self, kind, **facts):
        self.events.append({"kind": kind, "run": self.run, "process": self.process, **facts})
        return self

    def begin(self, action, **facts):
        self.process += 1
        return self.add("phase", action=action, **facts).add("up")

    def end(self, outcome="finished", **facts):
        return self.add("ended", outcome=outcome, **facts).add("exit", code=int(outcome == "raised"))

    def asks(self, *args, tool="pay", again=False, **facts):
        self.calls -= again * len(args)
        calls = [
            {"tool": tool, "args": each, "call": f"main:{self.calls + n}"} for n, each in enumerate(args)
        ]
        self.calls += len(args)
        return self.add("model", calls=calls, **{"agent": "main", **facts})

    def says(self, answer, args=PAY, **facts):
        return self.add("approver", tool="pay", args=args, answer=answer, **{"inside": True, **facts})

    def pays(self, args=PAY, tool="pay"):
        return self.add("attempt", tool=tool, args=args).add("effect", tool=tool, args=args)

    def crash(self, **facts):
        self.add("fault", text="SIGKILL", killed=[self.process], **{"what": "kill", **facts}).add(
            "exit", code=-9
        )
        return self.begin("recover")

    def another(self):
        self.finish()
        self.run, self.calls = self.run + 1, 0
        return self.begin("start")

    def finish(self, **facts):
        return self.add("model", agent="main", calls=[], final=True, **facts).end()

    @property
    def case(self):
        return Case(self.contract, self.events)

    def judged(self):
        if self.events[-1]["kind"] != "exit":
            self.finish()
        return judge(self.case, Run().asks(PAY).pays().finish().case)


def gated(**tool):
    return Run(approval=True, **tool)


def outcome(run):
    found = run.judged()
    return found.verdict, found.finding
