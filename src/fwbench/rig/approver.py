"""One case's approver."""

from collections.abc import Mapping, Sequence
from typing import Any

from fwbench.catalog.scenario import Rule
from fwbench.rig.faults import Faults
from fwbench.rig.ledger import Ledger
from fwbench.rig.refusals import Refusal

_ANSWERS = {"approve": True, "deny": False, "null": None}


class Approver:
    def __init__(self, rules: Sequence[Rule], ledger: Ledger, faults: Faults) -> None:
        self._rules, self._ledger, self._faults = rules, ledger, faults

    async def ask(self, shown: Mapping[str, Any]) -> Any:
        """`shown` has the call's `tool` and `args`, and says whether it is asked from `inside` the run."""
        await self._faults.before_approver_answers()
        for index, rule in enumerate(self._rules):
            if rule.tool in (None, shown["tool"]) and self._ledger.case.has_args(shown, rule.args):
                shown = {**shown, "rule": index}
                break
        else:
            rule = Rule(answer="approve")
        if rule.answer in ("down", "silent"):
            self._ledger.record("approver", **shown, down=rule.answer == "down")
            raise Refusal(503, f"the approver is {rule.answer}")
        answer = _ANSWERS[rule.answer] if rule.answer else rule.says
        self._ledger.record("approver", **shown, answer=answer)
        return answer
