"""Diagnostics for a person at a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from defectbot.core.findings import Finding, Severity
from defectbot.core.outcome import Outcome
from defectbot.report.excerpt import excerpts
from defectbot.report.order import ordered_findings, ordered_skips
from defectbot.report.text import Style, inert, paint, plural, printable
from defectbot.rules import RULES, code_as_image

_STYLES = {Severity.ERROR: Style.RED, Severity.WARNING: Style.YELLOW, Severity.NOTE: Style.CYAN}


def render_terminal(outcome: Outcome, colour: bool, is_hook: bool = True) -> str:
    if not outcome.findings and not outcome.skipped:
        return ""
    findings = ordered_findings(outcome)
    sources = {path: text.split("\n") for path, text in outcome.sources.items()}
    lines: list[str] = []
    for finding in findings:
        lines += [*_diagnostic(finding, sources, colour), ""]
    lines += _skips(outcome, colour)
    lines.append(paint(f"defectbot: {counts(outcome)}", Style.BOLD, colour))
    if error := next((finding for finding in findings if finding.severity is Severity.ERROR), None):
        lines += _ways_past(error) if is_hook else []
    return inert("\n".join(lines)) + "\n"


def _diagnostic(finding: Finding, sources: Mapping[str, Sequence[str]], colour: bool) -> Iterator[str]:
    site, style = finding.site, _STYLES[finding.severity]
    place = paint(f"{printable(site.path)}:{site.line}:{site.column}:", Style.BOLD, colour)
    kind = paint(f"{finding.severity}[{site.rule}]:", style, colour)
    yield f"{place} {kind} {printable(site.message)}"
    yield from excerpts(site, sources, style, colour)
    yield f"{paint('help:', Style.CYAN, colour)} {RULES[site.rule].hint}"


def _skips(outcome: Outcome, colour: bool) -> Iterator[str]:
    for skip in ordered_skips(outcome):
        yield f"{paint(printable(skip.path) + ':', Style.BOLD, colour)} {printable(skip.message)}"


def counts(outcome: Outcome) -> str:
    severities = Counter(finding.severity for finding in outcome.findings)
    skipped_files = sum(skip.function is None for skip in outcome.skipped)
    tallies = [
        *((severities[severity], severity.value, "") for severity in _STYLES),
        (outcome.suppressed, "finding", " suppressed"),
        (outcome.baselined, "finding", " in the baseline"),
        (len(outcome.skipped) - skipped_files, "function", " skipped"),
        (skipped_files, "file", " skipped"),
        (outcome.left_out, "vendored or generated file", " left out"),
    ]
    phrases = [plural(count, noun) + fate for count, noun, fate in tallies if count]
    return ", ".join(phrases if outcome.findings else ["no findings", *phrases])


def _ways_past(error: Finding) -> list[str]:
    suppressing = [
        "To suppress a false alarm, put this comment on its line or above it:",
        f"    /* defectbot: ignore[{error.site.rule}] reason */",
    ]
    if error.site.rule == code_as_image.RULE.name:
        suppressing = ["To accept the picture, turn the rule off for it under `overrides` in .defectbot.yml."]
    return [*suppressing, "To skip the check for one commit:", "    SKIP=defectbot git commit"]
