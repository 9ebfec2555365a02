"""The reference graph with `durability` left at its default."""

from collections.abc import Mapping
from typing import Any

from fwbench.adapters.langgraph import compat
from fwbench.adapters.langgraph.probe import Probe
from fwbench.adapters.langgraph.reference import Reference
from fwbench.worker import Mechanism


class Async(Reference):
    mechanism = (
        'As `reference`, with the default durability, `"async"`: a step\'s checkpoint is written while the '
        "next step runs."
    )
    docs = (*Reference.docs, "https://reference.langchain.com/python/langgraph/types/Durability")
    durability = None

    @classmethod
    def races(cls) -> Mapping[Mechanism, str]:
        race = "the run goes on before the checkpoint that holds a call or its result is written"
        return {**super().races(), Mechanism.CRASH: race}

    def callbacks(self) -> list[Any]:
        return [*super().callbacks(), Probe(self.rig, "async", lambda: compat.durability() == "async")]


ADAPTER = Async
