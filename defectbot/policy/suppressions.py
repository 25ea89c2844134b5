"""Whether a comment in the source silences a site."""

from __future__ import annotations

import re
from bisect import bisect_right
from fnmatch import fnmatchcase

from defectbot.core.findings import Site
from defectbot.policy.directives import ANY, MARKERS, silences
from defectbot.policy.layout import Layout


class Suppressions:
    """The suppression comments of one file, whose text has LF line ends."""

    def __init__(self, text: str) -> None:
        self._text = text
        # Most files have none, and are not worth a scan.
        self._layout = Layout(text if any(marker in text for marker in MARKERS) else "")
        self._spans: dict[tuple[str, str], list[range]] = {}
        """Disjoint runs of lines in ascending order, by rule and symbol."""
        for rule, first_line, last_line, symbol in sorted(silences(self._layout)):
            spans = self._spans.setdefault((rule, symbol), [])
            if spans and first_line <= spans[-1].stop:
                spans[-1] = range(spans[-1].start, max(spans[-1].stop, last_line + 1))
            else:
                spans.append(range(first_line, last_line + 1))
        self._symbol_globs = {symbol for _, symbol in self._spans if "*" in symbol or "?" in symbol}

    def covers(self, site: Site) -> bool:
        if not site.function:  # it is about the whole file, whose comments may have any syntax
            return bool(re.search(rf"defectbot:[ \t]*ignore[ \t]*\[[^\]\n]{{0,200}}{site.rule}", self._text))
        lines = {site.line, self._layout.first_line_of_statement(site.line, site.column)}
        names = {site.variable, *re.findall(r"\w+", site.variable)}
        globs = {glob for glob in self._symbol_globs if any(fnmatchcase(name, glob) for name in names)}
        return any(
            _holds(self._spans.get((rule, symbol), []), line)
            for rule in (site.rule, ANY)
            for symbol in names | globs
            for line in lines
        )


def _holds(spans: list[range], line: int) -> bool:
    following = bisect_right(spans, line, key=lambda span: span.start)
    return following > 0 and line in spans[following - 1]
