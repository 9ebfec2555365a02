"""Reading an agent's sensors, from the host or from the journal."""

from __future__ import annotations

from typing import Any

from agentl.bounds import Bounds
from agentl.errors import describe
from agentl.host import Host, Untrusted, failures, synchronous
from agentl.journal import Journal
from agentl.state import State
from agentl.values import EXTERNAL, OBSERVED, flaw, plain


def observe(state: State, host: Host, journal: Journal, bounds: Bounds, errors: list[str]) -> None:
    """Give each of the agent's sensor paths a new reading."""
    for sensor in state.agent.observes:
        bounds.check()
        subject = {"agent": state.agent.name, "path": sensor.path}
        reading = journal.take("sensor", subject)
        if reading is None:
            reading = {**subject, **_read(host.sensors[sensor.path])}
            journal.append("sensor", reading)
        if reading["error"]:
            errors.append(f"sensor `{sensor.path}`: {reading['error']}")
        sources = state.control | (EXTERNAL if reading["external"] else OBSERVED)
        state.store(sensor.path, plain(reading["value"]), sources)


def _read(sensor: object) -> dict[str, Any]:
    external, raw = False, sensor
    try:
        if isinstance(raw, Untrusted):
            external, raw = True, raw.inner
        if callable(raw):
            raw = raw()
        if isinstance(raw, Untrusted):
            external, raw = True, raw.inner
        data = plain(synchronous(raw))
        error = flaw("value", raw) if data is None else ""
    except failures() as exception:
        data, error = None, describe(exception)
    return {"value": data, "external": external, "error": error}
