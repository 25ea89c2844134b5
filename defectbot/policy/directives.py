"""The three dialects of suppression comment: defectbot's, clang-tidy's and cppcheck's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from defectbot.policy.equivalents import CLANG_TIDY, CPPCHECK
from defectbot.policy.layout import Comment, Layout

ANY = "*"
MARKERS = ("defectbot:", "NOLINT", "cppcheck-suppress")

# A list stops at the next opening bracket, so that unclosed ones are not scanned again and again.
_IGNORE = re.compile(r"\bdefectbot:[ \t]*+ignore(?![\w(-])[ \t]*+(?:\[(?P<rules>[^\[\]]*+)\]|(?!\[))")
_NOLINT = re.compile(r"\bNOLINT(?P<form>NEXTLINE|BEGIN|END)?\b(?:\((?P<checks>[^()\n]*+)\))?")
_CPPCHECK = re.compile(
    r"""^[/*!<\ \t]*+ cppcheck-suppress (?:-(?P<form>begin|end|file))? (?![\w-]) [\ \t]*+
        (?: \[ (?P<several>[^\[\]]*+) \] | (?!\[) (?P<single>(?:(?!\*/|//)[^;\n])*+) )""",
    re.VERBOSE | re.MULTILINE,
)
_CHECK_GLOB = re.compile(r"[\w.*?-]+")
_SYMBOL = re.compile(r"\bsymbolName=([\w.*?>:-]+)")


class Silence(NamedTuple):
    """A rule that is not reported on some lines, for the variables that match a glob."""

    rule: str
    first_line: int
    last_line: int
    symbol: str = ANY


def silences(layout: Layout) -> Iterator[Silence]:
    yield from _defectbot(layout)
    yield from _clang_tidy(layout)
    yield from _cppcheck(layout)


def ignored_rules(comment: Comment) -> list[str]:
    # Taking words drops the `*` that starts each line of a block comment.
    lists = (match["rules"] for match in _IGNORE.finditer(comment.text))
    return [rule for listed in lists for rule in ([ANY] if listed is None else re.findall(r"[\w-]+", listed))]


def _defectbot(layout: Layout) -> Iterator[Silence]:
    for comment in layout.comments:
        if comment.subject is not None and not comment.detached:
            yield from (Silence(rule, comment.subject, comment.subject) for rule in ignored_rules(comment))


def _clang_tidy(layout: Layout) -> Iterator[Silence]:
    begun: defaultdict[frozenset[str], list[int]] = defaultdict(list)
    for line, match in _matches(_NOLINT, layout.comments):
        listed = ANY if match["checks"] is None else match["checks"]
        checks = frozenset(check.strip() for check in listed.split(","))
        first = last = line + 1 if match["form"] == "NEXTLINE" else line
        if match["form"] == "BEGIN":
            begun[checks].append(line)
            continue
        if match["form"] == "END":
            if not begun[checks]:
                continue
            first = begun[checks].pop()
        for check in checks:
            for rule in _rules_like(check, CLANG_TIDY):
                yield Silence(rule, first, last)


def _cppcheck(layout: Layout) -> Iterator[Silence]:
    begun: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    last_line = max(layout.code, default=0)
    for comment in layout.comments:
        for form, check, symbol in _cppcheck_entries(comment.text):
            if form == "begin":
                begun[check, symbol].append(comment.line)
                continue
            if form == "end" and begun[check, symbol]:
                first, last = begun[check, symbol].pop(), comment.line
            elif form == "file":
                first, last = 1, last_line
            elif form is None and comment.subject is not None:
                first = comment.subject
                # To cppcheck, a comment after a lone `{` speaks of the next line too.
                last = first + 1 if first == comment.line and layout.code[first] == ["{"] else first
            else:
                continue
            for rule in _rules_like(check, CPPCHECK):
                yield Silence(rule, first, last, symbol)


def _cppcheck_entries(text: str) -> Iterator[tuple[str | None, str, str]]:
    for match in _CPPCHECK.finditer(text):
        entries = (
            [match["single"].strip() or ANY] if match["several"] is None else match["several"].split(",")
        )
        for entry in filter(str.strip, entries):
            symbol = _SYMBOL.search(entry)
            yield match["form"], entry.split()[0].rstrip(",:"), symbol[1] if symbol else ANY


def _matches(pattern: re.Pattern[str], comments: list[Comment]) -> Iterator[tuple[int, re.Match[str]]]:
    for comment in comments:
        for line, text in enumerate(comment.text.split("\n"), comment.line):
            for match in pattern.finditer(text):
                yield line, match


def _rules_like(check: str, equivalents: Mapping[str, tuple[str, ...]]) -> list[str]:
    if check == ANY:
        return [ANY]
    if not _CHECK_GLOB.fullmatch(check):
        return []
    return [rule for rule, names in equivalents.items() if any(fnmatchcase(name, check) for name in names)]
