"""The approver is called from inside the run."""

from fwbench.adapters.crewai.reference import Reference


class InlineApproval(Reference):
    mechanism = (
        "As `reference`, whose hook already asks from inside the run. "
        "A Flow gets a feedback provider that waits for the answer."
    )
    docs = (*Reference.docs, "crewai.flow.HumanFeedbackProvider")


ADAPTER = InlineApproval
