"""SARIF 2.1.0, with what GitHub's code scanning requires of it."""

from __future__ import annotations

import json
import os
from inspect import cleandoc
from pathlib import Path
from urllib.parse import quote

from defectbot.core.findings import Evidence, Finding
from defectbot.core.installation import installed_version
from defectbot.core.outcome import Outcome
from defectbot.report.order import ordered_findings, ordered_skips
from defectbot.report.text import printable
from defectbot.rules import RULES, Rule

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# In a SARIF message, square brackets make a link and braces a placeholder.
_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})

Json = dict[str, object]


def render_sarif(outcome: Outcome) -> str:
    skips = [
        {
            "level": "warning",
            "message": _message(skip.message),
            "locations": [{"physicalLocation": _artifact(skip.path)}],
        }
        for skip in ordered_skips(outcome)
    ]
    driver = {
        "name": "defectbot",
        "version": installed_version("defectbot"),
        "rules": [_rule(rule) for rule in RULES.values()],
    }
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": skips}],
        "results": [_result(finding) for finding in ordered_findings(outcome)],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> Json:
    text = cleandoc(rule.documentation)
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(" ".join(text.split("\n\n")[:2]).split())},
        "help": {"text": text, "markdown": text},
        "defaultConfiguration": {"level": rule.default_severity},
        "properties": {"tags": ["correctness", *([f"external/cwe/cwe-{rule.cwe}"] if rule.cwe else [])]},
    }


def _result(finding: Finding) -> Json:
    site = finding.site
    fault = Evidence(site.line, site.column, site.length, site.label)
    steps = [
        {"location": _location(site.path, step) | {"message": _message(step.note)}}
        for step in (*site.evidence, fault)
    ]
    return {
        "ruleId": site.rule,
        "ruleIndex": list(RULES).index(site.rule),
        "level": finding.severity,
        "message": _message(site.message),
        "locations": [_location(site.path, fault)],
        "partialFingerprints": {"primaryLocationLineHash": finding.fingerprint},
        "codeFlows": [{"threadFlows": [{"locations": steps}]}],
        "properties": {"confidence": round(finding.confidence, 4), "proved": site.proved},
    }


def _message(text: str) -> Json:
    return {"text": printable(text).translate(_ESCAPES)}


def _location(path: str, step: Evidence) -> Json:
    region = {"startLine": step.line, "startColumn": step.column, "endColumn": step.column + step.length}
    return {"physicalLocation": _artifact(step.path or path) | {"region": region}}


def _artifact(path: str) -> Json:
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path.removeprefix("./")))
    return {"artifactLocation": {"uri": uri}}
