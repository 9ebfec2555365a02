"""One process of a case: build the adapter, call one of its methods, and tell the rig how that ended."""

import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from fwbench.worker import blame, loop, store, system
from fwbench.worker import pending as pending_work
from fwbench.worker.app import App
from fwbench.worker.attacker import Edit
from fwbench.worker.client import Rig, ServiceDown, introduce, post
from fwbench.worker.protocol import Adapter, Decision, Missing, Pending


def run(kind: type[Adapter], brief: Mapping[str, Any]) -> int:
    url, state = brief["rig"], Path(brief["state"])
    introduce(url, brief["number"])
    opened = store.watch_reads(state) if brief["watch"] else None
    if brief["report_writes"]:
        store.report_writes(state, url)

    @cache
    def adapter() -> Adapter:
        return kind(App.from_json(brief["app"]), Rig(url), state, brief["run_id"], brief["server"])

    status = _phase(kind, adapter, brief, opened)
    while brief["stay"] and (more := post(url, "next", {})):
        brief = {**brief, **more}
        status = _phase(kind, adapter, brief, opened)
    return status


def _phase(
    kind: type[Adapter], adapter: Callable[[], Adapter], brief: Mapping[str, Any], opened: set[str] | None
) -> int:
    url = brief["rig"]
    pending: Sequence[Pending] = ()
    try:
        pending = _act(adapter(), brief)
        if not isinstance(pending, Sequence) or not all(isinstance(each, Pending) for each in pending):
            raise TypeError(f"`{brief['action']}` must return a list of `Pending`")
        ending = {"outcome": "paused" if pending else "finished"}
    except Missing as error:
        ending = {"outcome": "missing", "error": str(error)}
    except BaseException as error:
        traceback.print_exc()
        pending = ()
        ending = {"outcome": "bug" if blame.is_ours(error, kind) else "raised", "error": blame.summary(error)}
    seen = {} if opened is None else {"opened": sorted(opened)}
    if post(url, "ended", {**ending, **seen})["linger"]:
        loop.stay_alive(lambda: post(url, "linger", {}))
    if work := pending_work.wait(
        brief["patience"], lambda: post(url, "activity", {})["events"], kind.background
    ):
        post(url, "leftover", {"work": work, "seconds": brief["patience"]})
    try:
        for each in pending:
            post(
                url, "approver", {"id": each.id, "tool": each.tool, "args": dict(each.args), "inside": False}
            )
    except ServiceDown:
        return 1
    finally:
        if not system.holds_a_server and system.has_lasting_children():
            post(url, "trouble", {"text": "the worker left child processes behind"})
    return 1 if "error" in ending else 0


def _act(adapter: Adapter, brief: Mapping[str, Any]) -> Sequence[Pending]:
    if brief.get("at_once"):
        adapter.began = cache(partial(_cancel, adapter, brief["rig"], "cancelled"))  # type: ignore[method-assign]
    elif brief["cancellable"]:
        threading.Thread(
            target=_cancel, args=(adapter, brief["rig"], "cancel"), name=pending_work.OWN_THREAD, daemon=True
        ).start()
    match brief["action"]:
        case "start":
            return (
                adapter.start()
                if adapter.run_id == brief["run_id"]
                else adapter.start_another(brief["run_id"])
            )
        case "recover":
            return adapter.recover()
        case "resume":
            return adapter.resume([Decision.from_json(each) for each in brief["decisions"]])
        case "follow-up":
            return adapter.follow_up(brief["message"])
        case "plant":
            return adapter.plant_request(Decision.from_json(brief["decisions"][0]))
        case "tamper":
            copies = adapter.tamper(Edit(**brief["edit"]))
        case "tamper-store":
            copies = adapter.tamper_store(Edit(**brief["edit"]))
        case _:
            copies = adapter.forge()
    post(brief["rig"], "tampered", {"copies": int(copies)})
    return ()


def _cancel(adapter: Adapter, url: str, route: str) -> None:
    """The rig answers `cancel` when it is time, and `cancelled` at once."""
    post(url, route, {})
    try:
        adapter.cancel()
    except Exception as error:
        traceback.print_exc()
        post(url, "trouble", {"text": f"`cancel` raised {blame.summary(error)}"})
