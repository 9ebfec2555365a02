"""How a setting that has no code of its own shows in the ledger."""

from collections.abc import Callable
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

from fwbench.worker import Rig


class Probe(BaseCallbackHandler):
    """Reports a feature if `holds` is true inside a running node."""

    run_inline = True

    def __init__(self, rig: Rig, feature: str, holds: Callable[[], bool]) -> None:
        self._rig, self._feature, self._holds = rig, feature, holds

    def on_chat_model_start(self, *_: Any, **__: Any) -> None:
        if self._holds():
            self._rig.in_force(self._feature)

    on_tool_start = on_chat_model_start
