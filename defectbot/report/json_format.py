"""The JSON report. Scripts rely on its keys: add to them, but never rename or remove one."""

import json

from defectbot.core.findings import Finding
from defectbot.core.outcome import Outcome
from defectbot.report.order import ordered_findings, ordered_skips
from defectbot.rules import RULES


def render_json(outcome: Outcome) -> str:
    report = {
        "findings": [_finding(finding) for finding in ordered_findings(outcome)],
        "skipped": [
            {"path": skip.path, "function": skip.function, "reason": skip.reason}
            for skip in ordered_skips(outcome)
        ],
        "summary": {
            "functions_analysed": outcome.functions_analysed,
            "left_out": outcome.left_out,
            "suppressed": outcome.suppressed,
            "device": outcome.device,
        },
    }
    return json.dumps(report, indent=2) + "\n"


def _finding(finding: Finding) -> dict[str, object]:
    site = finding.site
    return {
        "rule": site.rule,
        "severity": finding.severity.value,
        "confidence": round(finding.confidence, 4),
        "path": site.path,
        "line": site.line,
        "column": site.column,
        "function": site.function or None,
        "variable": site.variable,
        "message": site.message,
        "fingerprint": finding.fingerprint,
        "evidence": [
            {"path": step.path or site.path, "line": step.line, "note": step.note} for step in site.evidence
        ],
        "cwe": RULES[site.rule].cwe,
        "proved": site.proved,
    }
