"""The JSON report. Scripts rely on its keys: add to them, but never rename or remove one."""

import json
from typing import Any

from defectbot.core.device import Device
from defectbot.core.errors import UsageError
from defectbot.core.findings import Evidence, Finding, Severity, Site, Skip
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
            "baselined": outcome.baselined,
            "device": outcome.device,
            **({"shard": outcome.shard} if outcome.shard else {}),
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
        "evidence": [step._replace(path=step.path or site.path)._asdict() for step in site.evidence],
        "length": site.length,
        "label": site.label,
        "cwe": RULES[site.rule].cwe,
        "proved": site.proved,
    }


def parse_json(content: bytes, name: str) -> Outcome:
    """As much of an outcome as the other formats need, but for the sources."""
    try:
        report = json.loads(content)
        summary = report["summary"]
        number, count = summary.get("shard", (1, 1))
        return Outcome(
            findings=[_read_finding(each) for each in report["findings"]],
            skipped=[Skip(each["path"], each["function"], each["reason"]) for each in report["skipped"]],
            sources={},
            device=summary["device"] and Device(summary["device"]),
            shard=(int(number), int(count)),
            **{
                key: summary[key] + 0 for key in ("functions_analysed", "left_out", "suppressed", "baselined")
            },
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{name}: not a report of `defectbot check --format json`") from error


def _read_finding(fields: dict[str, Any]) -> Finding:
    site = Site(
        rule=RULES[fields["rule"]].name,
        function=fields["function"] or "",
        evidence=tuple(Evidence(**step) for step in fields["evidence"]),
        statement="",
        shape="",
        facts={},
        contexts=(),
        **{
            key: fields[key]
            for key in ("path", "variable", "line", "column", "length", "message", "label", "proved")
        },
    )
    return Finding(site, Severity(fields["severity"]), fields["confidence"], fields["fingerprint"])
