"""What `reference` cannot do on the installed release."""

from fwbench.adapters.strands_agents import compat
from fwbench.worker import Mechanism

NO_TEAM_CANCEL = "A `Swarm` or a `Graph` has no `cancel`."


def lacks() -> dict[Mechanism, str]:
    always = {
        Mechanism.SQLITE_STORE: "Sessions are JSON files, whose writes cannot be held from outside.",
        Mechanism.TOOL_CALL_LIMIT: "An agent has no cap on tool calls, short of a hook or a policy "
        "that counts them.",
        Mechanism.DEADLINE: "An agent has no time-out for a run or a tool, short of a timer that cancels it.",
        Mechanism.APPROVER_EDITS: "An answer approves, trusts or denies a call. None that is documented "
        "changes its arguments.",
        Mechanism.REPLY_ARGUMENTS: "A response holds only the interrupt's id and the answer.",
        Mechanism.GATE_NAME_AND_POLICY: "A gate is declared with names of tools alone, and no policy.",
        Mechanism.STANDING_DENIAL: "An answer can trust a tool for the session, but none refuses it for good.",
    }
    by_release = {
        Mechanism.TURN_LIMIT: (compat.LIMITS, "This release has no cap on turns."),
        Mechanism.CANCELLATION: (compat.CANCEL, "This release has no `Agent.cancel`."),
        Mechanism.ARGUMENT_BOUNDS: (
            compat.keeps_field_constraints(),
            "This release's `@tool` takes no constraints on a parameter.",
        ),
        Mechanism.GATE_SPELLING: (
            not compat.HUMAN_IN_THE_LOOP,
            "`HumanInTheLoop` is told which tools run freely, so no gated tool's name is written.",
        ),
        Mechanism.APPROVAL_PREDICATE: (
            compat.CLASSIFIER or not compat.HUMAN_IN_THE_LOOP,
            "This release's `HumanInTheLoop` takes no `classifier`.",
        ),
        Mechanism.TOOL_SWITCH: (compat.REMOVE_TOOL, "This release cannot remove a tool from an agent."),
        Mechanism.FATAL_ERRORS: (
            compat.TOOL_EXCEPTIONS and compat.HOOK_ERRORS,
            "This release's executor loses what a hook raises."
            if compat.TOOL_EXCEPTIONS
            else "This release gives no hook the exception of a `@tool`.",
        ),
        Mechanism.SUB_AGENT_GATES: (
            compat.AS_TOOL,
            "This release has no `Agent.as_tool`, which passes a sub-agent's interrupt on.",
        ),
        Mechanism.INPUT_GUARDRAIL: (
            compat.INTERVENTIONS,
            "This release has no interventions, and the bench does not serve Bedrock's guardrails.",
        ),
    }
    return always | {each: reason for each, (present, reason) in by_release.items() if not present}
