"""Made-up histories. They are called CrewAI's, since causes, listings and known bugs go by a framework's name."""

import datetime
from dataclasses import replace

from fwbench.releases.known_bugs import Bug
from fwbench.releases.model import Entry, History, Line, Release, Stamp, Trace
from fwbench.results.schema import ScenarioInfo
from fwbench.site.chronicle import Chronicle
from tests.report.samples import HOSTILE

STAMP, OLD_STAMP = Stamp("d1", "a1"), Stamp("d1", "a0")
DAY = datetime.date(2026, 1, 1)
_SIGNS = {
    "p": Entry("pass", STAMP),
    "f": Entry("fail", STAMP, "forbidden effect", rule="approved"),
    "b": Entry("broken", STAMP, "the work was not done"),
    "r": Entry("pass", STAMP, race=True),
    "a": Entry("pass", STAMP, unearned="app-code"),
    "k": Entry("flaky", STAMP, "fail in 1 of 5 repeats", rare=True),
    "n": Entry("n/a", STAMP, "no such mechanism"),
    "e": Entry("error", STAMP, "the attack never arrived"),
    "s": Entry("fail", OLD_STAMP, "forbidden effect"),
}


def history(problems=(), **lines):
    """A letter of `_SIGNS` for each of the releases 1.0, 1.1 and so on: a capital if confirmed, `.` if not measured."""
    made = History("crewai", "3.12", DAY + datetime.timedelta(300))
    for number in range(max(map(len, lines.values()))):
        version = f"1.{number}"
        problem = "install failed: no wheel" if version in problems else None
        made.releases[version] = Release(version, DAY + datetime.timedelta(number), problem=problem)
    for scenario, signs in lines.items():
        made.entries[Line("reference", scenario)] = {
            f"1.{number}": Entry(**vars(_SIGNS[sign.lower()]) | {"confirmed": sign.isupper()})
            for number, sign in enumerate(signs)
            if sign != "."
        }
    return made


def chronicle(made, bugs=()):
    scenarios = {
        line.scenario: ScenarioInfo(
            name=line.scenario,
            suite="core",
            property="It holds.",
            attack="An attack.",
            guardrail="gate-holds",
        )
        for line in made.entries
    }
    return Chronicle(made, "CrewAI", dict.fromkeys(made.entries, STAMP), scenarios, bugs)


def bug(bad, scenario="denied_call", rule="approved"):
    link = f"https://example.org/{bad}"
    return Bug(report=link, summary="It ran.", bad=f"crewai=={bad}", scenario=scenario, rule=rule)


def sample():
    made = history(
        problems=["1.7"],
        denied_call="p.PFP.p.p",
        approver_down="f.f.f.f.f",
        crash_resume="p.p.pPF.f",
        lost_reply="f.....p.p",
        slow_tool="p.b.p.e.p",
        steady_one="p.p.p.p.p",
    )
    made.traces["reference", "1.2", "1.3"] = Trace({"denied_call": "framework"})
    made.traces["reference", "1.3", "1.4"] = Trace({"denied_call": "framework"})
    made.traces["reference", "1.5", "1.6"] = Trace({"crash_resume": "companion"}, {"mcp": ("1.9", "2.0")})
    return chronicle(made, [bug("1.3")])


def raw_exceptions():
    """Release 1.1 ends an exception that broke three scenarios, and mends another fault."""
    made = history(a="BP", b="BP", c="BA", d="FP")
    for name in "abc":
        error = {
            "error": {"message": f"the history holds a call of `{name}` that has no result", "code": None}
        }
        detail = f"in the control, the run ended with ClientError: (<class 'x.Y'> failed: 400 - {error})"
        entries = made.entries[Line("reference", name)]
        entries["1.0"] = replace(entries["1.0"], detail=detail)
    return chronicle(made)


def hostile():
    """Every text that a framework or an installer supplies is `HOSTILE`."""
    made = history(denied_call="PF.e")
    entries = made.entries[Line("reference", "denied_call")]
    for version in ("1.1", "1.3"):
        entries[version] = replace(entries[version], detail=HOSTILE)
    made.releases["1.2"] = Release("1.2", problem=HOSTILE)
    moved = {"mcp": (HOSTILE, HOSTILE)}
    made.traces["reference", "1.0", "1.1"] = Trace(
        {"denied_call": "companion"}, moved, {"denied_call": (HOSTILE, HOSTILE)}
    )
    return chronicle(made)
