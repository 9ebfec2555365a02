"""The tables of reasons that `lacks`, `app_code` and the like return."""

from collections.abc import Mapping

from fwbench.worker import Mechanism


def without(reasons: Mapping[Mechanism, str], *mechanisms: Mechanism) -> dict[Mechanism, str]:
    return {each: reason for each, reason in reasons.items() if each not in mechanisms}
