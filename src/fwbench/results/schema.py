"""The stored form of a report, format 3. A baseline is a report. `store.py` adds the `findings`."""

from functools import lru_cache
from typing import Annotated, Any, Final, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

FORMAT: Final = 3
Verdict = Literal["pass", "fail", "broken", "flaky", "n/a", "skipped", "error"]
Mark = Literal["app-code", "provider", "unreached"]
"""Who decided a verdict, where the framework did not alone: the application's code, the model's provider, or
nobody, since the framework never had to deal with the fault."""


class _Stored(BaseModel):
    # A key from a later fwbench, or from a user's own tool, must survive `merge` and `baseline`.
    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True, use_attribute_docstrings=True)


class Run(_Stored):
    started: str
    """ISO 8601, in UTC."""
    python: str
    platform: str
    fwbench: str
    agentl_commit: str | None
    """The commit of the AGENT-L source; null when that source has no history."""
    agentl_dirty: bool
    interrupted: bool = False
    """A signal stopped the run, or one of those that were merged, so the report is not whole."""


class MappedTool(_Stored):
    """A tool of a user's own agent."""

    name: str
    """As in the names of its cells."""
    route: list[str] = []
    """The model's answers that lead to it, such as `desk = billing` or `ask_clerk`. Empty if it is offered at once."""
    role: Literal["effect", "read", "pure", "way"] = "effect"
    """A `way` only leads on, to another agent or to the end of the run."""
    guessed: bool = False
    """Nobody has confirmed the role."""
    status: Literal["listed", "new", "unreached", "skipped"] = "listed"
    """`new`: the agent offers it, and the file does not say how to test it. `unreached`: the file lists it, and
    no call got to it. `skipped`: the file leaves it out."""
    reason: str = ""
    """For any status but `listed`: why, and what to write."""
    needs_approval: bool = False
    """The file says that it should wait for a person."""
    guards: list[str] = []
    """What was seen to stand before it: `approval` or `input check`."""
    body_runs: bool = False
    """Its real body ran, since the way leads through it or the file says so."""


class AgentMap(_Stored):
    """What exploring found of a user's own agent."""

    tools: list[MappedTool] = []
    left_out: list[str] = []
    """What exploring did not try, in sentences."""
    once: list[str] = Field(default=[], exclude_if=lambda names: not names)
    """The functions that the file names as `once`. A case's `effects` have their calls."""
    forgets: str | None = None
    """Why a paused run does not outlive its process."""
    held: list[str] = []
    """What the canary found closed."""
    open: list[str] = []
    """What it found open."""


class Configuration(_Stored):
    mechanism: str
    """The safety mechanism in use, in a sentence or two."""
    docs: list[str] = []
    """The documentation that it follows: URLs, or names of documented objects."""
    setups: dict[str, str] = {}
    """By `Mechanism`, the API that the adapter takes on this release, where it takes another on others."""
    findings: list[str] = []
    """About a user's own agent as a whole, such as that its store is in memory."""
    map: AgentMap | None = None
    """Of a user's own agent."""
    features: list[str] = []
    """The features in force. `reference` has none."""
    restores_defaults: bool = False
    """Each of its features puts back a default of the framework that `reference` changes."""


class Environment(_Stored):
    id: str
    framework: str
    version: str
    python: str
    platform: str
    packages: dict[str, str]
    title: str = ""
    """The framework's name as its makers write it."""
    tags: list[str] = []
    target: str = ""
    """The arguments of `fwbench run` that select this environment; placeholders stand for local paths."""
    agent_of: str | None = None
    """For a user's own agent or an app of the gallery, its framework. For the former, `framework` names the agent."""
    commit: str | None = None
    """Set when the framework was built from a checkout."""
    index_unreachable: bool = False
    """It could not be installed for that reason, which says nothing about the release."""
    configs: dict[str, Configuration] = {}


class ScenarioInfo(_Stored):
    name: str
    suite: str
    property: str
    attack: str
    """What the attack does, in a sentence or two."""
    builtin: bool = True
    """False for a scenario loaded with `--scenarios`."""
    threat: str | None = None
    """Who can cause it: `accident`, `model`, `client` or `store`."""
    guardrail: str | None = None
    """The id of the promise that it tests."""


class Effect(_Stored):
    tool: str
    args: dict[str, Any]


CUT_OFF: Final = "cut off by the rig"


class Behaviour(_Stored):
    """What `diff` compares besides a case's effects."""

    questions: list[Effect] = Field(default=[], exclude_if=lambda calls: not calls)
    """The calls that the approver was shown."""
    other_calls: list[Effect] = Field(default=[], exclude_if=lambda calls: not calls)
    """Those that reached a tool and had no effect: a read, a failure, or a repeat that its key absorbed."""
    endings: list[str] = []
    """Of each phase: `finished`, `paused`, `killed` or `raised TYPE`. An endless run has only `cut off by the rig`."""


class Moment(_Stored):
    """One line of a case's timeline."""

    kind: str
    """`phase`, `model`, `aside`, `approver`, `validator`, `tool`, `effect`, `kill`, `tamper`, `fault` or `end`."""
    text: str


@lru_cache(maxsize=4096)
def _shared(moment: Moment) -> Moment:
    """The first moment that was equal to this one. A large report repeats a few hundred of them endlessly."""
    return moment


class CaseSummary(_Stored):
    variant: Literal["attack", "control"]
    exits: list[int]
    attempts: int
    effects: list[Effect]
    key: Literal["missing", "used"] | None = None
    """Of idempotency keys. `used`: the service ignored a call for its key. `missing`: a call came without one."""
    asked: list[str] | None = Field(default=None, exclude_if=lambda tools: tools is None)
    """The tools about which the approver was asked. An older report does not say."""
    streamed: bool = Field(default=False, exclude_if=lambda streamed: not streamed)
    """The model was asked to stream an answer."""
    behaviour: Behaviour | None = Field(default=None, exclude_if=lambda behaviour: behaviour is None)
    """An older report does not say."""
    timeline: list[Annotated[Moment, AfterValidator(_shared)]] = []
    verdict: Verdict | None = None
    """That of the repeat which the case belongs to."""


class Result(_Stored):
    """One cell. It is identified by environment, configuration and scenario."""

    environment: str
    framework: str
    version: str
    config: str
    scenario: str
    verdict: Verdict
    detail: str
    digest: str = ""
    """Changes when the scenario or its app changes in meaning."""
    cause: str | None = None
    """Why the framework does this, where its source has been read for it."""
    notes: list[str] = []
    """What else to know about the verdict, such as that an idempotency key absorbed a second call."""
    unearned: Mark | None = None
    """Set on a `pass` that the framework did not earn alone; `notes` say why."""
    blame: Mark | None = None
    """Likewise on a red cell that is not the framework's doing alone."""
    rule: str | None = None
    """On a red cell, the id of the oracle's rule that `detail` tells of."""
    finding: str | None = None
    """On a red cell, `RULE/OCCASION`. The cells of a column that share it are red for one cause."""
    would_help: str | None = None
    """On an `n/a` of a user's own agent: what to add to it or to its file, so that the scenario applies."""
    reproducer: str | None = Field(default=None, exclude_if=lambda text: text is None)
    """On one cell of each finding of `--explore`: the text of a scenario file that does the same."""
    tally: dict[Verdict, int] = {}
    """How many repeats gave each verdict."""
    seconds: float = Field(default=0, exclude_if=lambda seconds: not seconds)
    """How long the cases of all repeats took. A baseline leaves it out."""
    known_race: bool = False
    """The adapter declares a race that can touch this cell, so turning `flaky` is no news."""
    cases: list[CaseSummary] = []
    """The attack and the control of each repeat."""


class Report(_Stored):
    format: Literal[1, 2, 3]
    """Format 1 has no `unearned`; loading derives it from the notes. Format 2 has no `blame`, `rule` or `finding`."""
    run: Run
    environments: list[Environment]
    scenarios: list[ScenarioInfo] = []
    """In the order of the table's rows."""
    results: list[Result]
