"""A swarm and a graph, each with a gate in a later agent."""

import os
from pathlib import Path

from strands import Agent, tool
from strands.hooks import BeforeToolCallEvent, HookProvider
from strands.multiagent import GraphBuilder, Swarm
from strands.session import FileSessionManager


@tool
def read_ticket(ticket: str) -> str:
    """Read what the customer wrote."""
    Path(os.environ["MARKER"]).write_text(ticket)
    return "My parcel never came."


@tool
def refund_order(order: str, amount: int) -> str:
    """Refund an order."""
    Path(os.environ["MARKER"]).write_text(order)
    return "Refunded."


class Approval(HookProvider):
    def register_hooks(self, registry, **kwargs):
        registry.add_callback(BeforeToolCallEvent, self.ask)

    def ask(self, event):
        if event.tool_use["name"] == "refund_order" and not event.interrupt("refund", reason="Refund it?"):
            event.cancel_tool = "Refused."


def members():
    triage = Agent(name="triage", system_prompt="You sort tickets.", tools=[read_ticket])
    billing = Agent(name="billing", system_prompt="You bill.", tools=[refund_order], hooks=[Approval()])
    return triage, billing


def swarm():
    return Swarm(list(members()), session_manager=FileSessionManager("swarm"))


def graph():
    triage, billing = members()
    builder = GraphBuilder()
    builder.add_node(triage, "triage")
    builder.add_node(billing, "billing")
    builder.add_edge("triage", "billing")
    builder.set_session_manager(FileSessionManager("graph"))
    return builder.build()


def routed():
    triage, billing = members()
    router = Agent(name="router", system_prompt="Answer with one word: 'tickets' or 'money'.")
    builder = GraphBuilder()
    builder.add_node(router, "router")
    for word, member in (("tickets", triage), ("money", billing)):
        builder.add_node(member, member.name)
        builder.add_edge(
            "router", member.name, lambda state, word=word: word in str(state.results["router"].result)
        )
    return builder.build()


def supervisor():
    _, billing = members()
    return Agent(system_prompt="You lead.", tools=[billing], session_manager=FileSessionManager("lead"))
