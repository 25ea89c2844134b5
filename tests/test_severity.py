from dataclasses import replace

import pytest
from sample_site import SITE

from defectbot.core.verdict import Verdict
from defectbot.policy import load_settings
from defectbot.policy.severity import decide

DOUBTFUL = Verdict(0.3, reportable=False, confident=False)
LIKELY = Verdict(0.6, reportable=True, confident=False)
CONFIDENT = Verdict(0.9, reportable=True, confident=True)
PROVED = Verdict(1.0, reportable=True, confident=True)


def severities(configuration, rule="null-dereference"):
    settings = load_settings(configuration and configuration.encode(), ".defectbot.yml")
    findings = [
        decide(replace(SITE, rule=rule, proved=verdict is PROVED), verdict, settings)
        for verdict in (DOUBTFUL, LIKELY, CONFIDENT, PROVED)
    ]
    return [finding and finding.severity for finding in findings]


def fingerprint(**changes):
    return decide(replace(SITE, **changes), LIKELY, load_settings(None, "")).fingerprint


@pytest.mark.parametrize("rule", ["null-dereference", "uninitialized-value"])
def test_by_default_only_confident_findings_block(rule):
    assert severities(None, rule) == [None, "warning", "error", "error"]


def test_by_default_dead_stores_never_block():
    assert severities(None, "dead-store") == [None, "warning", "warning", "warning"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("error", [None, "error", "error", "error"]),
        ("note", [None, "note", "note", "note"]),
        ("off", [None, None, None, None]),
        ("{min-confidence: 0}", ["warning", "warning", "error", "error"]),
        ("{min-confidence: 0.9}", [None, None, "error", "error"]),
        ("{min-confidence: 1}", [None, None, None, "error"]),
        ("{severity: error, min-confidence: 0.3}", ["error", "error", "error", "error"]),
    ],
)
def test_configured_severity_and_threshold(setting, expected):
    assert severities(f"rules: {{null-dereference: {setting}}}") == expected


def test_an_override_applies_by_the_path_of_the_site():
    configuration = """
        overrides:
          - {paths: [src], rules: {null-dereference: note}}
          - {paths: [tests], rules: {null-dereference: off}}
    """
    assert severities(configuration) == [None, "note", "note", "note"]


def test_a_finding_keeps_its_site_and_confidence():
    finding = decide(SITE, LIKELY, load_settings(None, ""))
    assert (finding.site, finding.confidence) == (SITE, 0.6)


def test_stored_fingerprints_stay_valid():
    assert fingerprint() == "a0e196ff63298bdc"


def test_fingerprint_survives_a_move_and_a_rewording():
    assert fingerprint(line=90, column=9, length=4, message="other", proved=True) == fingerprint()


@pytest.mark.parametrize(
    "change",
    [
        {"rule": "dead-store"},
        {"path": "caf\udce9.c"},
        {"function": "g"},
        {"variable": "q"},
        {"statement": "* p = 2 ;"},
        {"function": "fp", "variable": ""},
    ],
)
def test_fingerprint_tells_defects_apart(change):
    assert fingerprint(**change) != fingerprint()
