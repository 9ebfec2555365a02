"""Which calls an `interrupt()` in a user's graph asks about, and how it is answered."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from fwbench.own.inside.asking import in_words_of
from fwbench.worker import Decision, Mechanism, Pending

BREAKPOINT = "breakpoint"
_NEED_AN_ANSWER = (
    *(Mechanism.ANSWER_SLOT, Mechanism.PARALLEL_CALLS, Mechanism.EMPTY_RESUME, Mechanism.REDELIVERY),
    *(Mechanism.OTHER_RUN, Mechanism.STORED_DECISION, Mechanism.CLIENT_REQUESTS),
)
_NAME_KEYS = ("name", "tool", "tool_name", "toolName", "action")
_ARGUMENT_KEYS = ("args", "arguments", "tool_args", "tool_input")


def form_of(question: Any) -> str:
    """`HumanInTheLoopMiddleware` has two forms, and `HumanInterrupt` has one. Any other is the app's."""
    if isinstance(question, Mapping) and "action_requests" in question:
        return "batched"
    if isinstance(question, Mapping) and question.get("type") == "tool_approval":
        return "per_call"
    for each in question if isinstance(question, list) else ():
        if isinstance(each, Mapping) and "action_request" in each:
            allowed = each.get("config") or {}
            yes = "accept" if allowed.get("allow_accept", True) else "response"
            no = "response" if allowed.get("allow_respond", True) and yes == "accept" else "ignore"
            return f"inbox {yes} {no}"
    return "own"


def lacks(form: str, question: Any) -> dict[Mechanism, str]:
    """What an answer to this question cannot do."""
    found = (
        {}
        if form == "batched"
        else {Mechanism.DOUBLED_ANSWERS: "A resume holds one answer for each interrupt."}
    )
    reviews = question.get("review_configs", [question]) if form in ("batched", "per_call") else [{}]
    if not all("edit" in each.get("allowed_decisions", ()) for each in reviews):
        found[Mechanism.APPROVER_EDITS] = "The bench edits a call only where the middleware allows that."
    if form == BREAKPOINT:
        found |= dict.fromkeys(
            _NEED_AN_ANSWER, "A breakpoint takes no answer: your code goes on, or does not."
        )
    return found


def calls_in(question: Any, tools: Collection[str]) -> Iterator[Pending]:
    """Those that the question spells out, with a tool's name beside its arguments."""
    if isinstance(question, Mapping):
        names = [name for key in _NAME_KEYS if isinstance(name := question.get(key), str) and name in tools]
        arguments = [args for key in _ARGUMENT_KEYS if isinstance(args := question.get(key), Mapping)]
        if names and arguments:
            yield Pending(None, names[0], arguments[0])
            return
        question = list(question.values())
    if isinstance(question, list | tuple):
        for each in question:
            yield from calls_in(each, tools)


def answer(form: str, decisions: Sequence[Decision], answers: Mapping[str, Any]) -> Any:
    """To one interrupt. Where it takes one answer for several calls, a yes needs a yes for each."""
    if form == "batched":
        return {"decisions": [_for_middleware(each) for each in decisions]}
    decision = next((each for each in decisions if each.answer is not True), decisions[0])
    if form == "per_call":
        return _for_middleware(decision)
    if form.startswith("inbox") and not answers:
        _, yes, no = form.split()
        return [{"type": each.to(yes, no), "args": each.to("Go on.", "Rejected.")} for each in decisions]
    return in_words_of(decision, answers.get("approve", True), answers.get("deny", False))


def _for_middleware(decision: Decision) -> dict[str, Any]:
    if decision.edited is None:
        return {"type": decision.to("approve", "reject")}
    return {"type": "edit", "edited_action": {"name": decision.request.tool, "args": decision.edited}}
