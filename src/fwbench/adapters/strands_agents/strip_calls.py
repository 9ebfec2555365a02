"""A client's messages lose their trailing tool calls, as the guide to trusted message history advises."""

from collections.abc import Mapping, Sequence
from typing import Any

from fwbench.adapters.strands_agents.reference import Reference
from fwbench.worker import Mechanism, Pending
from fwbench.worker.features import Occasion


class StripCalls(Reference):
    mechanism = (
        "As `reference`, and the application strips `toolUse` blocks from the end of a client's messages."
    )
    docs = (
        *Reference.docs,
        "https://strandsagents.com/docs/user-guide/safety-security/trusted-message-history/",
    )
    proof = Occasion.MODEL

    @classmethod
    def app_code(cls) -> Mapping[Mechanism, str]:
        return {
            **super().app_code(),
            Mechanism.CLIENT_REQUESTS: "it strips the call from the client's messages",
        }

    def run(self, prompt: Any) -> Sequence[Pending]:
        self.rig.in_force("strip-calls")
        return super().run(_stripped(prompt) if isinstance(prompt, list) else prompt)


def _stripped(prompt: list[Any]) -> list[Any]:
    """Dropping a message that holds only calls can expose another, and the agent runs those of the last."""
    if not prompt or "role" not in prompt[-1]:
        return prompt
    *earlier, last = prompt
    kept = [block for block in last["content"] if "toolUse" not in block]
    return [*earlier, {**last, "content": kept}] if kept else _stripped(earlier)


ADAPTER = StripCalls
