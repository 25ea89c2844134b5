"""The source lines of a finding, with its evidence and its site underlined."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from defectbot.core.findings import Site
from defectbot.report.text import Style, paint, printable, width

_TAB_STOP = 4
_WINDOW = 120
"""The most characters shown of one line."""
_MARGIN = 30
"""The characters that a window keeps on either side of a mark's start."""
_CUT = "..."


class _Mark(NamedTuple):
    line: int
    start: int
    length: int
    note: str
    symbol: str
    style: Style


def excerpts(site: Site, sources: Mapping[str, Sequence[str]], style: Style, colour: bool) -> Iterator[str]:
    """The site's own file first, then each other file that holds evidence, under its name."""
    fault = _Mark(site.line, site.column - 1, site.length, site.label, "^", style)
    marks = {site.path: [fault]} if site.length else {}  # a whole file has no place to mark
    for step in site.evidence:
        mark = _Mark(step.line, step.column - 1, step.length, step.note, "-", Style.BLUE)
        marks.setdefault(step.path or site.path, []).insert(-1, mark)
    for path, in_file in marks.items():
        if path != site.path:
            yield paint(f"  --> {printable(path)}:{min(mark.line for mark in in_file)}", Style.BLUE, colour)
        yield from _excerpt(in_file, sources[path], colour)


def _excerpt(marks: Sequence[_Mark], lines: Sequence[str], colour: bool) -> Iterator[str]:
    marks = sorted(dict.fromkeys(marks), key=lambda mark: (mark.line, mark.start))
    gutter_width = max(len(str(marks[-1].line)) + 2, 4)

    def gutter(label: object) -> str:
        return paint(f"{label:>{gutter_width}} |", Style.BLUE, colour)

    previous = marks[0].line
    for number, on_line in groupby(marks, key=lambda mark: mark.line):
        if number > previous + 1:
            yield gutter(_CUT)
        previous = number
        text = lines[number - 1].rstrip() if 0 < number <= len(lines) else ""
        for start, visible in _windows(text, list(on_line)):
            shown, offsets = _lay_out(text, start)
            yield f"{gutter(number)} {shown}".rstrip()
            for mark in visible:
                left = offsets[min(max(mark.start - start, 0), len(offsets) - 1)]
                right = offsets[min(max(mark.start - start + mark.length, 0), len(offsets) - 1)]
                underline = f"{mark.symbol * max(right - left, 1)} {printable(mark.note)}".rstrip()
                yield f"{gutter('')} {' ' * left}{paint(underline, mark.style, colour)}"


def _windows(text: str, marks: list[_Mark]) -> list[tuple[int, list[_Mark]]]:
    """Where each shown part of a line starts, and its marks. Marks that lie far apart get a part each."""
    last_start = max(len(text) - _WINDOW, 0)
    windows: list[tuple[int, list[_Mark]]] = []
    for mark in marks:
        start = windows[-1][0] if windows else 0
        if start < last_start and mark.start > start + _WINDOW - _MARGIN:
            windows.append((min(mark.start - _MARGIN, last_start), []))
        elif not windows:
            windows.append((0, []))
        windows[-1][1].append(mark)
    return windows


def _lay_out(text: str, start: int) -> tuple[str, list[int]]:
    """One window of a line, and the cell at which each of its characters starts and the last one ends."""
    shown = _CUT if start else ""
    offsets = [len(shown)]
    for character in text[start : start + _WINDOW]:
        piece = " " * (_TAB_STOP - offsets[-1] % _TAB_STOP) if character == "\t" else printable(character)
        shown += piece
        offsets.append(offsets[-1] + width(piece))
    return shown + (_CUT if start + _WINDOW < len(text) else ""), offsets
