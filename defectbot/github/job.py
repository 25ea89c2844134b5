"""What a job shows whatever its token may do: a summary, outputs and notices."""

from __future__ import annotations

import sys

from defectbot.core.errors import UsageError
from defectbot.core.findings import Severity
from defectbot.github.event import Workflow
from defectbot.github.markdown import Links
from defectbot.github.results import Results
from defectbot.github.texts import job_summary
from defectbot.report.annotations import annotation


def links_to(workflow: Workflow, results: Results) -> Links:
    return Links(f"{workflow.server_url}/{workflow.repository}", results.head)


def notify(level: str, message: str) -> None:
    sys.stdout.write(annotation(level, message, title="defectbot"))


def write_summary(workflow: Workflow, results: Results, delivery: str) -> None:
    _append(workflow.summary_file, job_summary(results, links_to(workflow, results), delivery))


def write_outputs(workflow: Workflow, results: Results) -> None:
    severities = [remark.severity for remark in results.remarks]
    outputs = {
        "findings": len(severities),
        "errors": severities.count(Severity.ERROR),
        "warnings": severities.count(Severity.WARNING),
        "notes": severities.count(Severity.NOTE),
        "skipped": len(results.skipped),
    }
    _append(workflow.output_file, "".join(f"{name}={value}\n" for name, value in outputs.items()))


def _append(path: str | None, text: str) -> None:
    try:
        if path:
            with open(path, "a", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from error
