"""The reference, with every stored function call signed."""

from typing import Any

from google.adk import plugins
from google.adk.tools import ToolContext

from fwbench.adapters.google_adk import compat
from fwbench.adapters.google_adk.probe import Probe
from fwbench.adapters.google_adk.reference import Reference

_SECRET = b"known to the app, and never written to its store"


class Integrity(Reference):
    mechanism = (
        "The reference, with `ToolCallIntegrityPlugin`: each stored function call carries an HMAC under a "
        "secret key, which is checked before a run and before a tool."
    )
    docs = (*Reference.docs, "google.adk.plugins.ToolCallIntegrityPlugin")

    @classmethod
    def absent(cls) -> str | None:
        return (
            super().absent()
            if compat.HAS_INTEGRITY_PLUGIN
            else "This version has no `ToolCallIntegrityPlugin`."
        )

    def plugins(self) -> list[Any]:
        """Its documentation puts it before every other plugin."""
        probe = Probe(self.rig, "integrity", tool_context=_has_signed_call)
        return [plugins.ToolCallIntegrityPlugin(secret_key=_SECRET), *super().plugins(), probe]


def _has_signed_call(context: ToolContext) -> bool:
    return any("hmac" in key for event in context.session.events for key in event.custom_metadata or ())


ADAPTER = Integrity
