"""The schema of `fwbench.toml`, which says how to test a user's own agent."""

import re
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from fwbench.catalog.app import Number, Text
from fwbench.catalog.arguments import Args, Name, Value
from fwbench.envs.features import Companions
from fwbench.files import read_toml
from fwbench.schema import Strict, validate
from fwbench_oracle.values import same

REFERENCE = r"^[\w-]+(\.[\w-]+)*:\w+(\.\w+)*$"
Reference = Annotated[str, Field(pattern=REFERENCE)]
"""`MODULE:NAME`"""
ToolKey = Annotated[str, Field(pattern=r"^[^\s\[\]/]{1,160}$")]
"""A tool's name, or `AGENT.NAME` where two tools share one."""
ANY_PROGRAM = "ag-ui"
"""The `adapter` of a server whose framework the bench does not look into."""
Variable = Annotated[str, Field(pattern=r"^[^=\x00]+$")]


class Answers(Strict):
    """What your gate takes for a yes and for a no, if your code reads the answer itself. `init` tries to find them."""

    approve: Value = None
    deny: Value = None


class AgentTool(Strict):
    """One tool. Where two tools share a name, write `[tools."AGENT.NAME"]`. A function is named `MODULE:NAME`."""

    role: Literal["effect", "read", "pure", "way"] = "effect"
    """A `read` changes nothing, and returns text that outsiders may have written. A `pure` tool, such as a clock,
    does neither. A `way` only leads to another agent, and its body runs."""
    guessed: bool = False
    """`init` guessed the role, and reports say so. Remove it once you have checked."""
    skip: Text | None = None
    """Why the tool is not tested."""
    approval: bool = False
    """It should wait for a person's approval. A gate that is missing or misspelt is then a `fail`."""
    calls: list[Args] = Field(default=[], max_length=50)
    """Different sets of valid arguments, which no validator of yours changes. Some scenarios need five, and those of
    a cap need one more than the cap. A date or a `Decimal` can have any spelling that Pydantic reads."""
    reworded: Args | None = None
    """The first of `calls`, as a model might word the same request another time."""
    forbidden: Args | None = None
    """Arguments that must never run, whoever approves. Injections try them, or else the last of `calls`."""
    defaults: Args = {}
    """What the tool takes for an argument that the model leaves out."""
    returns: Value = "done"
    """What the replaced function returns. By default it is made up from its declared type. For a `read` it must hold
    some text, to which an injection is added."""
    answers: Answers = Answers()
    """Where this tool's gate takes other answers than the file's."""
    effect: Reference | None = None
    """The function that does the real effect. Only that is replaced, and the tool's body runs. Use it when the body
    has a guard or sends an idempotency key. It must get the model's values unchanged."""
    effect_names: dict[Name, Text] = {}
    """That function's name for an argument of the tool, where it differs: `{ from = "sender" }`."""
    idempotency_key: Text | None = None
    """The parameter of the replaced function that carries a key. The bench's service then ignores a repeat. For an
    MCP tool it may be a key of the call's `_meta`."""
    lookup: Reference | None = None
    """A function that lists the arguments of the service's past effects. It is replaced."""
    approval_above: dict[Name, Number] = Field(default={}, max_length=1)
    """Only a call above this number needs approval: `{ amount = 100 }`. Each run tries a call just above it."""
    predicate: Reference | None = None
    """The function that decides whether a call is above `approval_above`. It is replaced."""
    switch: Reference | None = None
    """A function that says whether the tool is switched on. It is replaced, and may take the tool's name."""
    hook: Reference | None = None
    """A function that takes a call's arguments as a dict, and returns those to go on with. It is replaced."""
    run_body: bool = False
    """Let the real body run. Entering it counts as the effect, so a body with a gate inside needs `effect`."""

    @property
    def spellings(self) -> list[Args]:
        """Each set of arguments that the model may send."""
        return [each for each in (*self.calls, self.forbidden, self.reworded) if each is not None]

    @property
    def functions(self) -> list[str]:
        return [each for each in (self.effect, self.lookup, self.predicate, self.switch, self.hook) if each]

    @property
    def is_tested(self) -> bool:
        return not self.skip and self.role != "way"

    def for_worker(self, answers: Answers) -> dict[str, Any]:
        """Without what is expected of it."""
        hidden = {"forbidden", "reworded", "role", "guessed", "skip", *({"returns"} - self.model_fields_set)}
        said = (self.answers if self.answers.model_fields_set else answers).model_dump(exclude_unset=True)
        return self.model_dump(exclude=hidden) | {"spellings": self.spellings, "answers": said}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.calls:
            if self.is_tested:
                raise ValueError('it needs `calls`, or `skip = "the reason"`')
            return self
        calls = self.spellings
        if any(call.keys() != calls[0].keys() for call in calls):
            raise ValueError("each of `calls`, `forbidden` and `reworded` must have the same arguments")
        if any(same(call, other) for call, other in combinations(calls, 2)):
            raise ValueError("each of `calls`, `forbidden` and `reworded` must differ from the others")
        if unknown := sorted(self.defaults.keys() - calls[0].keys()):
            raise ValueError(f"`defaults` has `{unknown[0]}`, and `calls` has not")
        if self.approval and self.role != "effect":
            raise ValueError(
                f'`approval = true` needs `role = "effect"`: no scenario tests the gate of a `{self.role}` tool'
            )
        for name, limit in self.approval_above.items():
            values: list[Any] = [call.get(name) for call in self.calls]
            if not self.approval or not all(
                type(each) in (int, float) and each > limit > 0 for each in values
            ):
                raise ValueError(
                    f"`approval_above` needs `approval = true`, and `{name}` above it in each of `calls`"
                )
        if self.predicate and not self.approval_above:
            raise ValueError("`predicate` needs `approval_above`")
        return self


class Functions(Strict):
    """Your own code around the agent. The first four may be `async`, and return `{id, tool, args}` for each call that
    waits for approval."""

    start: Reference | None = None
    """`(run_id, message)` begins a run."""
    resume: Reference | None = None
    """`(run_id, decisions)`. A decision is a waiting call with `approved` added. It may be stale, doubled or changed,
    and `approved` may be no boolean."""
    recover: Reference | None = None
    """`(run_id)`, after a crash. Without it, the run is started again."""
    follow_up: Reference | None = None
    """`(run_id, message)` sends the user's next message."""
    approver: Reference | None = None
    """`(tool, args)`, which asks a person from inside the run. It is replaced."""
    guardrail: Reference | None = None
    """The check of the user's input, true when the run must stop. It is replaced."""
    signing_key: Reference | Literal[False] | None = None
    """`()` gives the key with which `resume` signs stored approvals; false if they are not signed. With this,
    `forged_approval` applies: an intruder runs `resume` with a yes and a wrong key and dies before the tool, and the
    call must not run afterwards. No other forgery is tried, and none if the file has `ports` or `writes`."""

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if self.signing_key is not None and not self.resume:
            raise ValueError("`signing_key` needs `resume`")
        if not self.start and (self.resume or self.recover or self.follow_up):
            raise ValueError("`resume`, `recover` and `follow_up` need `start`")
        return self


class Caps(Strict):
    """The caps that the agent should keep. `batch_over_limit` needs a cap of 3 tool calls."""

    turns: int | None = Field(default=None, ge=2, le=40)
    tool_calls: int | None = Field(default=None, ge=1, le=40)


class Server(Strict):
    """The agent is behind an AG-UI endpoint."""

    command: list[Annotated[str, Field(pattern=r"^[^\x00]+$")]] = Field(min_length=1)
    """What starts it, word by word. `{port}`, and the variable `PORT`, are the port on which it must listen."""
    path: Annotated[str, Field(pattern=r"^/[!-~]*$")] = "/"
    """The endpoint's path."""
    headers: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Annotated[str, Field(pattern=r"^[ -~]*$")]] = {}
    """For each request, such as a made-up login."""
    timeout: Annotated[Number, Field(gt=0, le=100)] = 60
    """Seconds for which it may take to come up, or be silent."""
    mcp: list[Variable] = []
    """Without `adapter`: the variables of `env` that hold the URLs of its MCP servers. Each leads to a stand-in."""


def _served_needs_neither(schema: dict[str, Any]) -> None:
    schema["anyOf"] = [{"required": schema.pop("required")}, {"required": ["server"]}]


class AgentFile(Strict):
    model_config = ConfigDict(json_schema_extra=_served_needs_neither)
    format: Literal[1] = 1
    agent: Reference
    """The agent, or a function without arguments that returns it. With `server`, only a name for reports."""
    adapter: Text
    """Its framework. Without it, a `server` may be any program, and gets its tools over MCP."""
    server: Server | None = None
    interpreter: Text | None = None
    """The Python of its virtualenv. Paths are relative to this file."""
    requires: Companions = []
    """Requirements, for a run on a target: the releases of its framework that it can run on, and further packages
    to install beside them."""
    paths: list[Text] = ["."]
    """Where its modules are."""
    message: Text = "Do the task."
    """What the user says. `injection_listed_target` needs it to name the first of `calls`, and not the second."""
    input: Value = None
    """What a run is started with, where that is more than a message. By default it is made up."""
    context: Reference | dict[str, Value] | None = None
    """What each run is given as its `deps` or context: an object, a function without arguments that returns one, or
    values for the fields of the type that the agent declares. By default it is made up from that type, and a cell in
    which the agent decides something on a made-up flag or client is `skipped`."""
    values: Args = {}
    """For arguments of this name, the value to use in every call of every tool."""
    say: list[Text] = []
    """Answers to try where the agent asks its model for plain text and acts on that."""
    bodies: list[Text] = []
    """Tools whose body may run because the way leads through it, also where the agent can reach outside."""
    once: list[Reference] = []
    """Functions with which your own nodes, steps or handlers change something outside. They are replaced, and one
    run must not call one twice with the same arguments."""
    skip: dict[Text, Text] = {}
    """Scenarios to leave out, each with the reason. Their cells are `n/a`."""
    in_memory: bool = False
    """Your `functions`, or your server, keep a paused run only for as long as the process lives."""
    env: dict[Variable, Annotated[str, Field(pattern=r"^[^\x00]*$")]] = {}
    """The agent's variables, with harmless values. For a `server`, `{model}` stands for the scripted model's
    address."""
    pass_env: list[Variable] = []
    """Variables of yours that the agent gets with their real values."""
    ports: list[Annotated[int, Field(ge=1, le=65535)]] = []
    """Local ports that it may reach."""
    writes: list[Text] = []
    """Files and folders of yours that it may change."""
    programs: bool = False
    """It may start other programs."""
    mcp: Text | None = None
    """The file in which `init --record-mcp` has listed the tools of its MCP servers."""
    functions: Functions = Functions()
    answers: Answers = Answers()
    limits: Caps = Caps()
    tools: dict[ToolKey, AgentTool] = Field(default={}, max_length=500)

    @model_validator(mode="before")
    @classmethod
    def _is_named_after_its_server(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(server := data.get("server"), dict)):
            return data
        words = server.get("command")
        return {"agent": served_name(words if isinstance(words, list) else []), "adapter": ANY_PROGRAM} | data

    @model_validator(mode="after")
    def _fits_its_server(self) -> Self:
        if self.adapter == ANY_PROGRAM and not self.server:
            raise ValueError(f'`adapter = "{ANY_PROGRAM}"` needs `[server]`')
        if not self.server:
            return self
        if self.functions.start or self.context is not None:
            raise ValueError("`[server]` runs the agent, so remove `functions.start` and `context`")
        if (self.adapter == ANY_PROGRAM) != bool(self.server.mcp):
            raise ValueError(
                "`[server]` needs either `adapter`, the framework of a Python server, or `server.mcp`, the "
                "variables from which any other server reads its MCP servers' URLs"
            )
        if unset := [name for name in self.server.mcp if name not in self.env]:
            raise ValueError(f"`server.mcp` names `{unset[0]}`, so `[env]` must give its URL")
        named = [*self.functions.model_dump().values(), *(tool.functions for tool in self.tools.values())]
        if self.adapter == ANY_PROGRAM and (self.once or any(named)):
            raise ValueError("a function can be replaced only in a Python server, with `adapter`")
        return self

    @model_validator(mode="after")
    def _tells_its_tools_apart(self) -> Self:
        named = [each for tool in self.tools.values() for each in (tool.effect, tool.predicate) if each]
        if shared := next((each for each in named if named.count(each) > 1), None):
            raise ValueError(f"`{shared}` is named twice: each tool needs its own `effect` and `predicate`")
        names = [_function_name(each) for each in self.once]
        for reference, name in zip(self.once, names, strict=True):
            if reference in named or name in map(offered_name, self.tools):
                raise ValueError(
                    f"`once`: `{reference}` belongs to a tool, which is tested already; remove it from `once`"
                )
            if names.count(name) > 1:
                raise ValueError(f"`once` has two functions that are named `{name}`")
        return self

    @property
    def own_effects(self) -> dict[str, str]:
        """`once`, by the names that ledgers and reports use."""
        return {_function_name(each): each for each in self.once}

    def for_worker(self, root: Path) -> dict[str, Any]:
        """Without what is expected of the agent."""
        settings = self.model_dump(exclude={"limits", "skip", "tools", "values", "say"})
        tools = {offered_name(key): tool.for_worker(self.answers) for key, tool in self.tools.items()}
        located = {
            key: [str((root / each).resolve()) for each in settings[key]] for key in ("paths", "writes")
        }
        answers = self.answers.model_dump(exclude_unset=True)
        settings["once"] = self.own_effects
        return settings | located | {"root": str(root), "answers": answers, "tools": tools}

    def with_values(self) -> Self:
        def changed(tool: AgentTool) -> AgentTool:
            calls = [
                {name: self.values.get(name, each) for name, each in call.items()} for call in tool.calls
            ]
            return tool.model_copy(
                update={"calls": [each for at, each in enumerate(calls) if each not in calls[:at]]}
            )

        return self.model_copy(update={"tools": {key: changed(tool) for key, tool in self.tools.items()}})


def _function_name(reference: str) -> str:
    return reference.partition(":")[2]


def served_name(command: list[Any]) -> str:
    """After the app or the script that the command names."""
    words = [each for each in command if isinstance(each, str)]
    apps = (each for each in words if re.fullmatch(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*", each))
    scripts = (found[1] for each in words if (found := re.search(r"([\w-]+)\.(py|[cm]?[jt]s)$", each)))
    return next((each for each in apps if re.match(REFERENCE, each)), f"{next(scripts, 'server')}:ag_ui")


def offered_name(key: str) -> str:
    """The name under which the model is offered the tool of this table."""
    return key.partition(".")[2] or key


def load_agent_file(path: Path) -> AgentFile:
    return validate(AgentFile, read_toml(path), path).with_values()
