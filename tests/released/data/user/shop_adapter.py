"""A user's adapter file: it imports its neighbour, and has several configurations."""

from handmade import Handmade

from fwbench.worker import Decision, Mechanism


class Careless(Handmade):
    mechanism = "Any answer counts as a yes, and a crashed run starts over."

    def resume(self, decisions):
        return super().resume([Decision(each.request, True) for each in decisions])

    def recover(self):
        return self.start()


class Documented(Handmade):
    docs = ["Handmade.loop"]

    @classmethod
    def app_code(cls):
        return {Mechanism.RECOVERY: "it stores its messages after each step"}


class Idle(Handmade):
    mechanism = "It does nothing."

    def start(self):
        return []


class Absent(Handmade):
    @classmethod
    def absent(cls):
        return "this version has no such setting"


ADAPTER = Handmade
CONFIGURATIONS = {"careless": Careless, "hardened": Documented, "idle": Idle, "stream": Absent}
