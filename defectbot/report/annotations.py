"""Workflow commands that GitHub shows as annotations."""

from defectbot.core.findings import Finding, Severity
from defectbot.core.outcome import Outcome
from defectbot.report.order import ordered_findings, ordered_skips
from defectbot.report.text import printable

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render_annotations(outcome: Outcome) -> str:
    skips = (
        annotation("notice", skip.message, file=skip.path, title="defectbot")
        for skip in ordered_skips(outcome)
    )
    return "".join([*map(_finding, ordered_findings(outcome)), *skips])


def annotation(level: str, *lines: str, **properties: str | int) -> str:
    named = ",".join(
        f"{name}={printable(str(value).translate(_IN_PROPERTIES))}" for name, value in properties.items()
    )
    data = "\n".join(map(printable, lines)).translate(_IN_DATA)
    return f"::{level} {named}::{data}\n"


def _finding(finding: Finding) -> str:
    site = finding.site
    steps = [f"{step.path or site.path}:{step.line}: {step.note}" for step in site.evidence]
    return annotation(
        _LEVELS[finding.severity],
        site.message,
        *steps,
        file=site.path,
        line=site.line,
        col=site.column,
        title=f"defectbot {site.rule}",
    )
