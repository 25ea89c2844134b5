"""Turns a scored site into a finding, or into nothing."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from defectbot.core.findings import Finding, Severity, Site
from defectbot.core.settings import Settings
from defectbot.core.verdict import Verdict
from defectbot.rules import RULES


def decide(site: Site, verdict: Verdict, settings: Settings) -> Finding | None:
    setting = settings.for_rule(site.rule, site.path)
    if setting.severity is Severity.OFF or not _is_reported(site, verdict, setting.min_confidence):
        return None
    severity = setting.severity or _default_severity(site, verdict)
    return Finding(site, severity, verdict.confidence, _fingerprint(site))


def _is_reported(site: Site, verdict: Verdict, min_confidence: float | None) -> bool:
    if site.proved:
        return True
    return verdict.reportable if min_confidence is None else verdict.confidence >= min_confidence


def _default_severity(site: Site, verdict: Verdict) -> Severity:
    severity = RULES[site.rule].default_severity
    return Severity.WARNING if severity is Severity.ERROR and not verdict.confident else severity


def with_distinct_fingerprints(findings: Iterable[Finding]) -> list[Finding]:
    """Overloads and `#if` arms share a name, and GitLab shows only one of two equal fingerprints."""
    seen: Counter[str] = Counter()
    distinct = []
    for finding in findings:
        repeats = seen[finding.fingerprint]
        seen[finding.fingerprint] += 1
        distinct.append(
            replace(finding, fingerprint=digest(finding.fingerprint, repeats)) if repeats else finding
        )
    return distinct


def _fingerprint(site: Site) -> str:
    return digest(site.rule, site.path, site.function, site.variable, site.statement)


def digest(*parts: str | int) -> str:
    """Users store these, so the recipe must not change."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
