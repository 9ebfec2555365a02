"""Every callback of a plugin and of an agent, only watching."""

from collections.abc import Iterable
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.plugins import BasePlugin

from fwbench.adapters.google_adk.callbacks import with_callback
from fwbench.adapters.google_adk.reference import Reference


def _callbacks(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.endswith("_callback") and not name.startswith("_")]


class Observers(Reference):
    mechanism = "The reference, with a plugin and agents that have every callback. Each returns `None`."
    docs = (*Reference.docs, "google.adk.plugins.BasePlugin", "https://google.github.io/adk-docs/callbacks")

    def plugins(self) -> list[Any]:
        async def watch(plugin: BasePlugin, **_: Any) -> None:
            self.rig.in_force("observers")

        watcher = type("Watcher", (BasePlugin,), dict.fromkeys(_callbacks(vars(BasePlugin)), watch))
        return [watcher("watcher"), *super().plugins()]

    def callbacks(self, main: bool) -> dict[str, Any]:
        callbacks = super().callbacks(main)
        for name in _callbacks(LlmAgent.model_fields):
            callbacks = with_callback(callbacks, name, lambda *_, **__: None)
        return callbacks


ADAPTER = Observers
