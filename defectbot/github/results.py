"""What a run has to say on GitHub, as plain data that can be saved and posted by another workflow."""

from __future__ import annotations

from dataclasses import dataclass, field

from defectbot.core.findings import Finding, Severity, Skip
from defectbot.core.outcome import Outcome
from defectbot.policy.severity import digest
from defectbot.report.order import ordered_findings
from defectbot.report.terminal import counts
from defectbot.report.text import plural


@dataclass(frozen=True)
class Step:
    path: str
    line: int
    note: str


@dataclass(frozen=True)
class Identity:
    """Digests by which a later run knows a finding again. They are stored in comments, so none may change."""

    fingerprint: str
    despite_edit: str
    """Of the faulty statement."""
    despite_new_function_name: str
    despite_new_file_name: str
    file: str


@dataclass(frozen=True)
class Remark:
    rule: str
    severity: Severity
    confidence: float
    proved: bool
    message: str
    fault: Step
    evidence: list[Step]
    removable: bool
    identity: Identity

    @classmethod
    def of(cls, finding: Finding) -> Remark:
        site = finding.site
        subject = site.rule, site.variable, *(step.note for step in site.evidence[:1])
        return cls(
            site.rule,
            finding.severity,
            finding.confidence,
            site.proved,
            site.message,
            Step(site.path, site.line, site.label),
            [Step(step.path or site.path, step.line, step.note) for step in site.evidence],
            site.removable,
            Identity(
                finding.fingerprint,
                digest(*subject, site.path, site.function),
                digest(*subject, site.path, site.statement),
                digest(*subject, site.function, site.statement),
                digest(site.path),
            ),
        )


@dataclass(frozen=True)
class AddedSuppression:
    path: str
    line: int
    rule: str


@dataclass(frozen=True)
class Priority:
    path: str
    line: int
    function: str | None
    probability: float
    reasons: list[str]


@dataclass(frozen=True)
class Results:
    head: str
    remarks: list[Remark]
    """The most severe first."""
    skipped: list[Skip]
    suppressions: list[AddedSuppression]
    deferred: list[str]
    """Files of settings that the change edits, and that count only once it is merged."""
    tally: str
    changed_files: list[str]
    """Their digests, as in `Identity.file`."""
    priorities: list[Priority] = field(default_factory=list)
    unranked: list[str] = field(default_factory=list)
    """Why the risk model could not rank some or all of the change."""


def tally(outcome: Outcome) -> str:
    analysed = f"{plural(outcome.functions_analysed, 'function')} analysed"
    scored = f"the model ran on {outcome.device.upper()}" if outcome.device else "no site needed the model"
    return f"{counts(outcome)}; {analysed}; {scored}"


def remarks_on(outcome: Outcome) -> list[Remark]:
    findings = sorted(ordered_findings(outcome), key=lambda each: list(Severity).index(each.severity))
    return list(map(Remark.of, findings))
