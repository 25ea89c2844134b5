import json
import re
from dataclasses import replace

import pytest
from sample_site import SITE

from defectbot.core.findings import Evidence, Finding, Severity, Skip
from defectbot.core.outcome import Outcome
from defectbot.report import printable, render_terminal
from defectbot.report.json_format import render_json
from defectbot.rules import RULES

SOURCE = """\
int f(int *p) {
    int n = 0;
    if (p == NULL)
        log();
    return *p;
}
"""
NULL_USE = replace(SITE, line=5, column=12, length=2, evidence=(Evidence(3, 9, 9, "`p == NULL` holds"),))
DEAD_STORE = replace(
    SITE, rule="dead-store", line=2, column=9, length=5, message="`n` is never read", label="stored here"
)
ERROR = Finding(NULL_USE, Severity.ERROR, 0.970001, "0123456789abcdef")
WARNING = Finding(DEAD_STORE, Severity.WARNING, 0.6, "fedcba9876543210")
SKIPS = [Skip("src/c.m", None, "Objective-C"), Skip("src/b.c", "g", "syntax error on line 4")]
CLEAN = Outcome([], [], {SITE.path: SOURCE}, functions_analysed=7, left_out=0, suppressed=0)
BUSY = replace(CLEAN, findings=[ERROR, WARNING], skipped=SKIPS, left_out=2, suppressed=1)


def excerpt(source, **changes):
    finding = replace(ERROR, site=replace(SITE, label="here", **changes))
    report = render_terminal(replace(CLEAN, findings=[finding], sources={SITE.path: source}), colour=False)
    return report[: report.index("\nhelp:")].split("\n")[1:]


def test_terminal_snapshot():
    expected = f"""\
src/a.c:2:9: warning[dead-store]: `n` is never read
   2 |     int n = 0;
     |         ^^^^^ stored here
help: {RULES["dead-store"].hint}

src/a.c:5:12: error[null-dereference]: `p` is null here
   3 |     if (p == NULL)
     |         --------- `p == NULL` holds
 ... |
   5 |     return *p;
     |            ^^ dereferenced here
help: {RULES["null-dereference"].hint}

src/b.c: skipped `g`: syntax error on line 4
src/c.m: skipped: Objective-C
defectbot: 1 error, 1 warning, 1 finding suppressed, 1 function skipped, 1 file skipped, \
2 vendored or generated files left out
To suppress a false alarm, put this comment on its line or above it:
    /* defectbot: ignore[null-dereference] reason */
To skip the check for one commit:
    SKIP=defectbot git commit
"""
    assert render_terminal(BUSY, colour=False) == expected


def test_a_clean_outcome_prints_nothing():
    assert render_terminal(replace(CLEAN, left_out=3, suppressed=2), colour=True) == ""


def test_skips_alone_are_named():
    assert render_terminal(replace(CLEAN, skipped=SKIPS[:1]), colour=False) == (
        "src/c.m: skipped: Objective-C\ndefectbot: no findings, 1 file skipped\n"
    )


def test_only_errors_block():
    outcome = replace(CLEAN, findings=[WARNING, WARNING, replace(ERROR, severity=Severity.NOTE)])
    assert BUSY.blocks
    assert not outcome.blocks
    assert render_terminal(outcome, colour=False).endswith("\ndefectbot: 2 warnings, 1 note\n")


def test_colour_changes_nothing_else():
    coloured = render_terminal(BUSY, colour=True)
    assert "\x1b[1;31merror[null-dereference]:\x1b[0m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == render_terminal(BUSY, colour=False)


def test_marks_that_share_a_line_get_a_row_each():
    evidence = (Evidence(1, 5, 2, "null"), Evidence(1, 5, 2, "null"), Evidence(1, 1, 7, "taken"))
    assert excerpt("if (!p) *p;", column=9, length=2, evidence=evidence) == [
        "   1 | if (!p) *p;",
        "     | ------- taken",
        "     |     -- null",
        "     |         ^^ here",
    ]


def test_later_evidence_follows_the_site_and_widens_the_gutter():
    assert excerpt("\n" * 998 + "*p;\nif (p)", line=999, evidence=(Evidence(1000, 5, 1, "tested"),)) == [
        "   999 | *p;",
        "       | ^ here",
        "  1000 | if (p)",
        "       |     - tested",
    ]


@pytest.mark.parametrize(
    ("before", "shown", "cells"),
    [("\tx\t", "    x   ", 8), ("日本 ", "日本 ", 5), ("e\u0301 ", "e\u0301 ", 2), ("\x1b ", "\\x1b ", 5)],
)
def test_underlines_stay_aligned(before, shown, cells):
    assert excerpt(before + "*名;", column=len(before) + 1, length=2) == [
        f"   1 | {shown}*名;",
        f"     | {' ' * cells}^^^ here",
    ]


def test_a_long_line_shows_a_window_around_each_mark():
    source = "!p" + "a" * 500 + "*p" + "b" * 500
    assert excerpt(source, column=503, length=2, evidence=(Evidence(1, 1, 2, "null"),)) == [
        f"   1 | !p{'a' * 118}...",
        "     | -- null",
        f"   1 | ...{'a' * 30}*p{'b' * 88}...",
        f"     | {' ' * 33}^^ here",
    ]


def test_an_underline_ends_with_its_line():
    assert excerpt("f(*p,\n  q);", column=3, length=40) == ["   1 | f(*p,", "     |   ^^^ here"]


def test_only_a_line_feed_ends_a_line():
    assert excerpt("\f\u2028\n*p;", line=2) == ["   2 | *p;", "     | ^ here"]


def test_printable_spells_out_what_is_unsafe():
    assert printable("é日\\ \x1b[2J\r\n\x7f\x9b\u202e\u2028\udce9") == (
        r"é日\ \x1b[2J\r\n\x7f\x9b\u202e\u2028\udce9"
    )


def test_no_input_reaches_the_terminal_raw():
    unsafe = "\x1b\x07\r\x9b\u202e\udce9"
    site = replace(SITE, path=unsafe, message=unsafe, label=unsafe, evidence=(Evidence(1, 1, 1, unsafe),))
    outcome = Outcome([replace(ERROR, site=site)], [Skip(unsafe, unsafe, unsafe)], {unsafe: unsafe}, 1, 0, 0)
    assert not set(unsafe) & set(render_terminal(outcome, colour=False))
    assert render_json(outcome).isascii()
    assert json.loads(render_json(outcome))["findings"][0]["path"] == unsafe


def test_json_snapshot():
    assert json.loads(render_json(replace(BUSY, findings=[ERROR]))) == {
        "findings": [
            {
                "rule": "null-dereference",
                "severity": "error",
                "confidence": 0.97,
                "path": "src/a.c",
                "line": 5,
                "column": 12,
                "function": "f",
                "variable": "p",
                "message": "`p` is null here",
                "fingerprint": "0123456789abcdef",
                "evidence": [
                    {"path": "src/a.c", "line": 3, "column": 9, "length": 9, "note": "`p == NULL` holds"}
                ],
                "length": 2,
                "label": SITE.label,
                "cwe": 476,
                "proved": False,
            }
        ],
        "skipped": [
            {"path": "src/b.c", "function": "g", "reason": "syntax error on line 4"},
            {"path": "src/c.m", "function": None, "reason": "Objective-C"},
        ],
        "summary": {"functions_analysed": 7, "left_out": 2, "suppressed": 1, "baselined": 0, "device": None},
    }


def test_a_clean_outcome_is_still_a_json_report():
    report = json.loads(render_json(CLEAN))
    assert (report["findings"], report["skipped"]) == ([], [])
