"""The order in which every format lists its entries."""

from defectbot.core.findings import Finding, Skip
from defectbot.core.outcome import Outcome


def ordered_findings(outcome: Outcome) -> list[Finding]:
    return sorted(outcome.findings, key=lambda f: (f.site.path, f.site.line, f.site.column, f.site.rule))


def ordered_skips(outcome: Outcome) -> list[Skip]:
    return sorted(outcome.skipped, key=lambda skip: skip.path)
