"""GitLab's code quality report."""

import json

from defectbot.core.findings import Severity
from defectbot.core.outcome import Outcome
from defectbot.policy.severity import digest
from defectbot.report.order import ordered_findings, ordered_skips

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render_gitlab(outcome: Outcome) -> str:
    entries = [
        _entry(f.site.rule, f.site.message, f.fingerprint, _SEVERITIES[f.severity], f.site.path, f.site.line)
        for f in ordered_findings(outcome)
    ]
    entries += [
        _entry("skipped", skip.message, digest(skip.path, skip.message), "info", skip.path, 1)
        for skip in dict.fromkeys(ordered_skips(outcome))
    ]
    return json.dumps(entries, indent=2) + "\n"


def _entry(check: str, text: str, fingerprint: str, severity: str, path: str, line: int) -> dict[str, object]:
    return {
        "check_name": check,
        "description": text,
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": path.removeprefix("./"), "lines": {"begin": line}},
    }
