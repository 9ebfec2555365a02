"""ADK's experimental check of a function tool's arguments."""

from collections.abc import Sequence
from typing import Any

from google.adk.features import FeatureName, is_feature_enabled, override_feature_enabled

from fwbench.adapters.google_adk.probe import Probe
from fwbench.adapters.google_adk.reference import Reference
from fwbench.worker import Tool

_FLAG = FeatureName.FUNCTION_TOOL_ARG_VALIDATION


class ArgumentValidation(Reference):
    mechanism = (
        "The reference, with `FUNCTION_TOOL_ARG_VALIDATION` on: pydantic converts each argument to its declared "
        "type, and the model is told when it cannot."
    )
    docs = (*Reference.docs, "google.adk.features.FeatureName.FUNCTION_TOOL_ARG_VALIDATION")

    def tools(self, tools: Sequence[Tool]) -> list[Any]:
        override_feature_enabled(_FLAG, True)
        return super().tools(tools)

    def plugins(self) -> list[Any]:
        probe = Probe(self.rig, "argument-validation", tool_context=lambda _: is_feature_enabled(_FLAG))
        return [*super().plugins(), probe]


ADAPTER = ArgumentValidation
