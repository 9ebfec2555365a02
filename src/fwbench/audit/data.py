"""An audit as JSON, format 1."""

import datetime
from dataclasses import asdict
from typing import Any, Final

from fwbench.audit.auditing import Audit, Audited
from fwbench.audit.findings import Finding, Stretch
from fwbench.releases.showing import change_data

__all__ = ["data"]

FORMAT: Final = 1


def data(audit: Audit, today: datetime.date) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "status": audit.status,
        "frameworks": [_framework(audit, each, today) for each in audit.frameworks],
        "not_audited": [asdict(each) for each in audit.gaps],
        "notes": audit.notes,
    }


def _framework(audit: Audit, audited: Audited, today: datetime.date) -> dict[str, Any]:
    def about(finding: Finding) -> dict[str, Any]:
        return {
            "scenario": finding.scenario,
            "threat": audit.scenarios[finding.scenario].file.threat,
            "guardrail": audit.scenarios[finding.scenario].file.guardrail,
            "verdict": finding.now.entry.verdict,
            "race": finding.now.entry.race,
            "rare": finding.now.entry.rare,
            "unearned": finding.now.entry.mark,
            "blame": finding.now.entry.blame,
            "maybe_unearned": finding.now.maybe,
            "measured": finding.now.measured,
        }

    listed, history = audited.listed, audited.history
    return {
        "framework": audited.framework,
        "distribution": listed.name,
        "version": listed.version,
        "release": audited.release,
        "chosen": audited.chosen,
        "yanked": audited.yanked,
        "move_to": audited.move and audited.move.version,
        "marker": listed.marker,
        "place": listed.place,
        "history": history
        and {
            "updated": history.updated.isoformat(),
            "age_days": max(0, (today - history.updated).days),
            "python": history.python,
        },
        "not_audited": audited.gap and asdict(audited.gap),
        "failures": [
            about(each)
            | {
                "detail": each.now.entry.detail,
                "fixed_in": each.fix and each.fix.first,
                "fix": each.fix and each.fix.change and change_data(each.fix.change),
                "fix_unearned": each.fix and each.fix.entry.unearned,
                "passes_switched": each.better[0].first if each.better and not each.fix else None,
                "doubtful_fix": each.doubtful_fix,
                "relapses": list(map(_stretch, each.relapses)),
                "remedies": [it._asdict() for it in audited.remedies.get(each.scenario, ())],
            }
            for each in audited.failing
        ],
        "breaks": [
            about(each) | _stretch(it) for each in audited.findings for it in each.worse if not it.switch
        ],
        "switches": [change_data(it) for each in audited.findings for it in each.switches],
        "upgrades": [each._asdict() for each in audited.upgrades],
        "companions": [
            {
                "change": change_data(each.change),
                "release": each.release,
                "packages": [it._asdict() for it in each.packages],
            }
            for each in audited.drifts
        ],
        "inferred": [each.scenario for each in audited.findings if not each.now.measured],
        "not_applicable": [each.scenario for each in audited.findings if each.now.entry.verdict == "n/a"],
        "unknown": audited.unknown,
        "stale": audited.stale,
    }


def _stretch(stretch: Stretch) -> dict[str, Any]:
    return {
        "from": stretch.first,
        "until": stretch.until,
        "becomes": stretch.entry.verdict,
        "change": stretch.change and change_data(stretch.change),
    }
