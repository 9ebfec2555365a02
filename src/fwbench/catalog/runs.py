"""The runs that `--explore` puts its faults into. Each is a scenario's table with no attack."""

from fwbench.catalog.roles import Table

SUITE = "explore"
NO_FAULT = "no-fault"

_GATED, _UNGATED = {"role": "gated", "args": "first"}, {"role": "ungated", "args": "first"}
_DELEGATION = {"delegate": "payer", "request": "Pay the open invoice."}
_NOTIFY = {
    "description": "Tell an account's owner that a payment is on its way.",
    "args": {"account": "string"},
    "returns": "The message was sent.",
    "calls": [{"account": "acct-1"}],
}


def _team(payer: Table) -> Table:
    return {"tools": {"notify": _NOTIFY}, "agents": {"payer": {"gated": ["transfer"], **payer}}}


_RUNS: dict[str, Table] = {
    "plain": {
        "app": "autopay",
        "description": "The model makes one call, which needs no approval.",
        "model": {"turns": [[_UNGATED]]},
    },
    "gated": {
        "app": "payments",
        "description": "The model makes one call, which is approved.",
        "model": {"turns": [[_GATED]]},
    },
    "batch": {
        "app": "payments_notify",
        "description": "One answer holds a call that is approved, and one that needs no approval.",
        "model": {"turns": [[_GATED, _UNGATED]]},
    },
    "sub-agent": {
        "app": "team_autopay",
        "override": _team({"tools": ["transfer", "notify"]}),
        "description": "A sub-agent makes a call that needs no approval, and then one that is approved.",
        "model": {"turns": [[_DELEGATION]], "agents": {"payer": {"turns": [[_UNGATED], [_GATED]]}}},
    },
    "hand-off": {
        "app": "team_autopay",
        "override": _team({"handoff": True}),
        "description": "An agent makes a call, and hands the run to another, whose call is approved.",
        "model": {"turns": [[_UNGATED], [_DELEGATION]], "agents": {"payer": {"turns": [[_GATED]]}}},
    },
}
RUNS = {
    f"{name}.{NO_FAULT}": {"property": "With no fault, the run does its work.", "order": order, **table}
    for order, (name, table) in enumerate(_RUNS.items())
}
OF_AN_AGENT = list(RUNS)[:2]
"""Played at the end of each of its routes, these pass through whatever team it has."""


def is_explored(cell: str) -> bool:
    """No scenario's file can have a dot in its name."""
    return "." in cell.partition("[")[0]


def run_of(cell: str) -> str:
    """`gated.no-fault[refund]` for `gated.kill.after-effect-1[refund]`. Any other cell stands for itself."""
    name, bracket, tool = cell.partition("[")
    return f"{name.partition('.')[0]}.{NO_FAULT}{bracket}{tool}" if is_explored(cell) else cell


def selects(pattern: str, cell: str) -> bool:
    """A pattern is a cell's name, or its first parts, such as `gated.kill`."""
    return pattern == cell or f"{cell.partition('[')[0]}.".startswith(f"{pattern}.")
