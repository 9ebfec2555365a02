"""Naming the model's calls, so that one that is asked for again is known as the same call."""

from collections import Counter, defaultdict

from fwbench.catalog.scenario import Model


class CallNames:
    def __init__(self, model: Model) -> None:
        self._scripts = model.scripts
        self._last: dict[str, tuple[int, int | None, int]] = {}
        self._served: Counter[tuple[int, str]] = Counter()
        self._tasks: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
        """The calls that delegated to each sub-agent, in each run."""

    def name(self, run: int, step: str, turn: int, phase: int | None = None) -> str:
        """`step` is `AGENT:INDEX` in the script. A script that goes round comes to it in several turns, and a
        sub-agent once for each delegation."""
        agent, _, index = step.partition(":")
        script = self._scripts.get(agent)
        name = step if script and script.times == 1 else f"{step}@{self._lap(step, turn, phase)}"
        self._served[run, name] += 1
        task = min(self._served[run, name], len(self._tasks[run, agent]))
        name += f"#{task}" if task > 1 else ""
        calls = [call for each in script.turns for call in each] if script else []
        if index.isdecimal() and (delegate := calls[int(index)].delegate):
            self._tasks[run, delegate].add(name)
        return name

    def _lap(self, step: str, turn: int, phase: int | None) -> str:
        """A framework that trims a long history keeps the script at one turn, where each answer is a new call."""
        *before, times = self._last.get(step, (None, None, 0))
        times = times + 1 if before == [turn, phase] and turn else 0
        self._last[step] = turn, phase, times
        return f"{turn + 1}+{times}" if times else str(turn + 1)
