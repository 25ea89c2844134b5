"""The language of code in a picture: its lines are read, and the text goes to the language classifier."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from PIL import Image

from defectbot.identify.catalogue import OTHER
from defectbot.identify.claims import PROSE
from defectbot.identify.model import MIN_CONFIDENCE, shipped_identifier
from defectbot.identify.reader import Reader, ReadLine
from defectbot.identify.strips import lines_of

MIN_CHARACTERS = 30
MIN_CERTAINTY = 0.8
MIN_SHARE_MONOSPACED = 0.5
_LINES_SAMPLED = 10


class Screenshot(NamedTuple):
    language: str | None
    """None if the picture is not code."""
    confidence: float
    lines: Sequence[ReadLine]


def examine(picture: Image.Image, reader: Reader) -> Screenshot:
    found = lines_of(picture)
    # A sample spares reading all of a photograph or of a page of prose.
    sample = {line: reader.read(picture, line) for line in found[:: len(found) // _LINES_SAMPLED + 1]}
    if not any(map(_is_like_code, sample.values())):
        return Screenshot(None, 0, [])
    every = [sample.get(line) or reader.read(picture, line) for line in found]
    # The font of a line with few characters is hard to tell.
    clear = sum(each.length for each in every if _is_like_code(each))
    if clear < max(MIN_CHARACTERS, MIN_SHARE_MONOSPACED * sum(each.length for each in every)):
        return Screenshot(None, 0, [])
    lines = _without_line_numbers(
        [each for each in every if each.words and (each.monospace > 0.2 or each.length < 6)]
    )
    if _is_a_table_of_numbers(lines):
        return Screenshot(None, 0, lines)
    shares = shares_of(lines)
    best = max(shares, key=shares.__getitem__)
    if best == OTHER or best in PROSE or shares[best] < MIN_CONFIDENCE:
        return Screenshot(None, 0, lines)
    return Screenshot(best, shares[best], lines)


def shares_of(lines: Sequence[ReadLine]) -> dict[str, float]:
    # The classifier passes over a file's first and last line, where a snippet has no shebang or modeline.
    return shipped_identifier().probabilities(f".\n{text_of(lines)}\n.".encode())


def text_of(lines: Sequence[ReadLine]) -> str:
    margin = min((each.words[0].left for each in lines if each.words), default=0)
    texts = {}
    for line, words, *_ in lines:
        is_indented = bool(words) and words[0].left - margin > (line.bottom - line.top) / 3
        texts[line.number] = (" " if is_indented else "") + " ".join(word.text for word in words)
    return "\n".join(
        texts.get(number, "") for number in range(min(texts, default=0), max(texts, default=0) + 1)
    )


def _is_a_table_of_numbers(lines: Sequence[ReadLine]) -> bool:
    """Digits are equally wide in any font. Numbers in code have commas, and so do not count."""
    words = [word.text for each in lines for word in each.words]
    return sum(word.strip(":|").replace(".", "").isdecimal() for word in words) > 0.7 * len(words)


def _is_like_code(line: ReadLine) -> bool:
    return line.certainty >= MIN_CERTAINTY and line.monospace > 0.5


def _without_line_numbers(lines: list[ReadLine]) -> list[ReadLine]:
    firsts = [each.words[0].text.rstrip(".:|") for each in lines]
    steps = sum(
        a.isdecimal() and b.isdecimal() and int(b[-4:]) == int(a[-4:]) + 1 for a, b in pairwise(firsts)
    )
    if steps < max(0.4 * (len(lines) - 1), 1):
        return lines
    ends = sorted(each.words[0].right for each, first in zip(lines, firsts, strict=True) if first.isdecimal())
    gutter = ends[len(ends) // 2]
    return [each._replace(words=[word for word in each.words if word.left > gutter]) for each in lines]
