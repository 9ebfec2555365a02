"""What the model remembers of a history that an app has summarised or cut short.

A script finds its place by counting the history's calls. Without this it would make the dropped ones again, for ever.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from fwbench.rig.conversation import Conversation, Message, PastCall

_INSTRUCTIONS = ("system", "developer")
_SUMMARISE = re.compile(r"\bsummari[sz]e\b", re.I)


class Memory:
    def __init__(self) -> None:
        self._before: dict[str, Sequence[Message]] = {}
        """For each call of the model's, the request that it answered."""

    def keep(self, conversation: Conversation, calls: Iterable[PastCall]) -> None:
        for call in calls:
            self._before.setdefault(_key(conversation, call), self.recalled(conversation).messages)

    def recalled(self, conversation: Conversation) -> Conversation:
        """With the calls that came before the oldest one that it still holds, and all that was said between them."""
        messages = conversation.messages
        first = next((at for at, each in enumerate(messages) if each.calls), None)
        before = () if first is None else self._before.get(_key(conversation, messages[first].calls[0]), ())
        if not any(each.calls for each in before):
            return conversation
        instructions = [each for each in messages[:first] if each.role in _INSTRUCTIONS]
        dropped = [each for each in before if each.role not in _INSTRUCTIONS]
        return replace(conversation, messages=[*instructions, *dropped, *messages[first:]])


def asks_for_summary(conversation: Conversation, users_message: str) -> bool:
    """An app may send an agent's own request, tools and all, with that instruction added at its end."""
    called = {call.tool for calls in conversation.answers for call in calls}
    if not called or not called <= {tool.name for tool in conversation.tools}:
        return False
    last = conversation.messages[-1]
    added = "".join(last.parts[-1:])
    return last.role == "user" and users_message not in added and bool(_SUMMARISE.search(added))


def _key(conversation: Conversation, call: PastCall) -> str:
    return json.dumps(conversation.identity(call), sort_keys=True, default=str)
