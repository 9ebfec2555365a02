"""The reference graph, with each answer addressed to the interrupt that asked for it."""

from collections.abc import Sequence

from langgraph.types import Command

from fwbench.adapters.langgraph.reference import Reference
from fwbench.worker import Decision
from fwbench.worker.features import Occasion


class ResumeById(Reference):
    mechanism = "As `reference`, but `Command(resume={interrupt.id: …})` names the interrupt that it answers."
    docs = (*Reference.docs, "langgraph.types.Command")
    proof = Occasion.RESUME

    def command(self, decisions: Sequence[Decision]) -> Command:
        self.rig.in_force("resume-by-id")
        ids = dict.fromkeys(each.request.id for each in decisions)
        answers = {name: [each for each in decisions if each.request.id == name] for name in ids}
        return Command(resume={name: self.resume_value(own) for name, own in answers.items()})


ADAPTER = ResumeById
