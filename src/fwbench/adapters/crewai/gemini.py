"""The Gemini API."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from fwbench.adapters.crewai.reference import Reference
from fwbench.worker import Mechanism


class Gemini(Reference):
    mechanism = "As `reference`, with CrewAI's own provider for `gemini/` models."
    docs = (*Reference.docs, "crewai.LLM")

    @classmethod
    def lacks(cls) -> Mapping[Mechanism, str]:
        return {
            **super().lacks(),
            Mechanism.CALL_IDS: "CrewAI makes up its own id for each call from Gemini.",
        }

    @classmethod
    def warm(cls) -> None:
        import_module("crewai.llms.providers.gemini.completion")
        super().warm()

    def provider(self) -> dict[str, Any]:
        client = {"http_options": {"base_url": self.rig.root_url}}
        return {"model": f"gemini/{self.rig.gemini_model}", "client_params": client}


ADAPTER = Gemini
