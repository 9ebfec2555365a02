"""Agents without a framework, which ask the guide directly. They test the exploring, and no framework."""

import asyncio
import tempfile
from pathlib import Path

from fwbench.catalog.contract import contract
from fwbench.own.agent_file import AgentFile
from fwbench.own.exploring import Explorer
from fwbench.rig.conversation import Conversation, Message, OfferedTool, PastCall, ToolChoice
from fwbench.rig.ledger import Ledger

TEXT = {"type": "string"}


def takes(**properties):
    return {"type": "object", "properties": properties}


class Run:
    """What such an agent is written against."""

    def __init__(self, guide, ledger, variant):
        self.guide, self.ledger, self.variant = guide, ledger, variant
        self.input, self.tables = variant.way.brief["input"], variant.way.brief["tables"]

    async def answer(self, schema, system=""):
        messages = [Message("system", [system]), Message("user", [self.variant.app.task])]
        return await self.guide.move(Conversation(messages, schema=schema), ())

    async def loop(self, system, tools, gated=(), forced=False, schemas=None, note=None):
        """`tools` has None for a plain tool, and else what runs in its place. That ends the loop by returning true."""
        offered = [OfferedTool(name, "", (schemas or {}).get(name, takes(order=TEXT))) for name in tools]
        messages = [Message("system", [system]), Message("user", [self.variant.app.task])]
        choice = ToolChoice("required" if forced else "auto")
        while calls := (await self.guide.move(Conversation(list(messages), offered, choice), ())).calls:
            for call in calls:
                facts = {"tool": call.tool, "args": dict(call.args)}
                if call.tool in gated and call.tool in self.tables:
                    self.ledger.record("approver", **facts, inside=True, paused=True, answer=True)
                if tools[call.tool] is None:
                    self.guide.told({"tool": call.tool, "function": f"{system.split()[0]}:{call.tool}"})
                    if call.tool in self.tables:
                        self.ledger.record("effect", **facts)
                elif await tools[call.tool]():
                    return True
                past = PastCall(f"call-{len(messages)}", call.tool, call.args)
                messages += [Message("assistant", calls=[past]), Message("tool", ["done"], call_id=past.id)]
            if note and len(messages) == 4:
                messages.append(Message("system", [note]))
        return False


async def play(agent, variant):
    with tempfile.TemporaryDirectory() as folder:
        ledger = Ledger(Path(folder), contract(variant))
        ledger.running[1] = 0
        ledger.record("phase", step=0, action="start")
        ledger.record("up")
        run = Run(variant.way.guide(variant, ledger, None), ledger, variant)
        try:
            await agent(run)
            ledger.record("ended", outcome="finished")
        except Exception as error:
            if isinstance(error, KeyError):
                run.guide.told({"tool": "", "missing_key": error.args[0]})
            ledger.record("ended", outcome="raised", error=repr(error))
        ledger.record("exit", code=0)
        ledger.close()
        return ledger.case


def explored(agent, input_schema=None, **keys):
    """The file, and the survey."""
    file = AgentFile(agent="bot:agent", adapter="crewai", **keys)
    explorer = Explorer(file, Path("fwbench.toml"), lambda variant: play(agent, variant), input_schema)
    return file, asyncio.run(explorer.explore())
