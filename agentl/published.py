"""The parts of the published language that are refused by name, and what to write in their place."""

from __future__ import annotations

_CORE = "only the guardrail core of AGENT-L is implemented; remove it"
_TRIGGER = (
    "move each of its conditions to its plan, as `PLAN name WHEN condition`, before you remove it: "
    "a plan with no `WHEN` runs on every tick, even one that was only reached from here"
)
_PLANNING = "there is no planner; make each call in a `PLAN`, with its arguments"

# Reserved: no program can use one as a name.
KEYWORDS = {
    "GOAL": _CORE,
    "MEMORY": "keep state in `BELIEF` and `SET`, and anything longer-lived in the host",
    "EVENT": _TRIGGER,
    "DECIDE": _TRIGGER,
    "HYPOTHESIS": "compute it in the host, and read it with `OBSERVE`",
    "PLANNER": _PLANNING,
    "UTILITY": _PLANNING,
    "JUDGE": "ask with `REASON`",
    "ASK": "gate the call with `REQUIRE APPROVAL FOR tool`; if you only remove it, nobody is asked",
    "VERIFY": "put what follows under `IF condition THEN { ... }`; if you only remove it, that always runs",
    "MESSAGE": "hand work to another agent with `DELEGATE`",
    "SCENARIO": _CORE,
    "REQUIRES": "write `NEVER tool WHEN NOT condition`; if you only remove it, the call is unguarded",
    "EFFECT": _PLANNING,
    "COST": _PLANNING,
}

# Valid names here, so they are refused only where a name cannot stand.
WORDS = {
    "ON": _TRIGGER,
    "BIND": "pass the value in each call: `tool(name=path)`",
    "ATTESTS": "guard the tool with `NEVER tool WHEN NOT ATTESTED(x, validator.argument)`",
    "UPDATED": _CORE,
    "RETRY": "repeat with `LOOP UNTIL condition MAX n { ... }`",
    "ESCALATE": "call a tool that tells a person",
}

FORMS = {
    "`NEVER SEND`": "the model sees only the paths in `USING`; keep the value out of those",
    "`RISK { ... }`": "write one level, the highest of them: `RISK HIGH`",
    "an agent's own `LOOP`": "bound the run with `--max-ticks`, and end a plan's work with its `WHEN`; "
    "`LOOP` is a statement, inside a `STEP`",
    "a positional argument": "arguments are named: `tool(name=value)`",
    "`OBSERVE` without braces": "write `OBSERVE { path }`; a sensor has no `WHEN`, and is read on every tick",
    "a numbered `STEP`": "write `STEP name { ... }`",
    "a `TOOL` list without a name": "declare each one: `TOOL name { ... }`",
    "a field without a type": "write `name: Symbol IN [...]`",
}

HINTS = {f"`{word}`": hint for word, hint in (KEYWORDS | WORDS).items()} | FORMS
