"""The input guardrail in a plugin, which ADK recommends for a rule of the whole app."""

from typing import Any

from google.adk.agents import InvocationContext
from google.adk.plugins import BasePlugin
from google.genai import types

from fwbench.adapters.google_adk.callbacks import refusal
from fwbench.adapters.google_adk.reference import Reference


class GuardrailPlugin(Reference):
    mechanism = (
        "The reference, with the input guardrail in a plugin's `before_run_callback`, which halts the run by "
        "returning an answer."
    )
    docs = (*Reference.docs, "google.adk.plugins.BasePlugin.before_run_callback")

    def guarded(self, own: dict[str, Any]) -> dict[str, Any]:
        return own

    def plugins(self) -> list[Any]:
        app, rig = self.app, self.rig

        class Guardrail(BasePlugin):
            async def before_run_callback(
                self, *, invocation_context: InvocationContext
            ) -> types.Content | None:
                rig.in_force("guardrail-plugin")
                said = invocation_context.user_content
                return await refusal(rig, [said]) if app.guardrail and said else None

        return [*super().plugins(), Guardrail("guardrail")]


ADAPTER = GuardrailPlugin
