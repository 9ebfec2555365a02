"""AGENT-L: a language for agents in which the model proposes values and a kernel decides actions."""

from agentl.errors import (
    AgentLError,
    Diagnostic,
    HostError,
    JournalDamagedError,
    JournalError,
    JournalKeyError,
    ModelError,
    OutcomeUnknown,
    PermitError,
    ProgramChangedError,
    ProgramError,
    ReplayMismatchError,
    RunLockedError,
    StoreError,
)
from agentl.host import (
    NOT_DONE,
    PENDING,
    Action,
    ApprovalRequest,
    Done,
    Host,
    Model,
    current_action,
    untrusted,
)
from agentl.inspection import JournalSummary, inspect_journal
from agentl.kernel import CallRecord
from agentl.lint import check
from agentl.loader import parse_file, parse_source
from agentl.openai_client import OpenAIModel
from agentl.policy import Decision
from agentl.runtime import DurableRun, RunResult, Runtime
from agentl.stores import FileStore, SQLiteStore, Store
from agentl.syntax import Agent, Program
from agentl.values import Symbol

__version__ = "0.1.0"

__all__ = [
    "NOT_DONE",
    "PENDING",
    "Action",
    "Agent",
    "AgentLError",
    "ApprovalRequest",
    "CallRecord",
    "Decision",
    "Diagnostic",
    "Done",
    "DurableRun",
    "FileStore",
    "Host",
    "HostError",
    "JournalDamagedError",
    "JournalError",
    "JournalKeyError",
    "JournalSummary",
    "Model",
    "ModelError",
    "OpenAIModel",
    "OutcomeUnknown",
    "PermitError",
    "Program",
    "ProgramChangedError",
    "ProgramError",
    "ReplayMismatchError",
    "RunLockedError",
    "RunResult",
    "Runtime",
    "SQLiteStore",
    "Store",
    "StoreError",
    "Symbol",
    "check",
    "current_action",
    "inspect_journal",
    "parse_file",
    "parse_source",
    "untrusted",
]
