"""The plugin that asks the model to try a failed tool again."""

from collections.abc import Mapping
from typing import Any

from google.adk.plugins import ReflectAndRetryToolPlugin

from fwbench.adapters.google_adk.probe import Probe
from fwbench.adapters.google_adk.reference import Reference
from fwbench.worker import Mechanism


class ReflectAndRetry(Reference):
    mechanism = (
        "The reference, with `ReflectAndRetryToolPlugin`: a tool's exception goes to the model, with advice to "
        "try again, and does not end the run."
    )
    docs = (*Reference.docs, "google.adk.plugins.ReflectAndRetryToolPlugin")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **super().lacks(),
            Mechanism.FATAL_ERRORS: "The plugin hands a tool's exception to the model.",
        }

    def plugins(self) -> list[Any]:
        plugin = ReflectAndRetryToolPlugin()
        probe = Probe(
            self.rig, "reflect-and-retry", invocation=lambda each: each.plugin_manager.get_plugin(plugin.name)
        )
        return [*super().plugins(), plugin, probe]


ADAPTER = ReflectAndRetry
