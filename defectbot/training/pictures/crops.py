"""What the reader learns from: short pieces of drawn lines, each with its characters."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defectbot.identify.claims import PROSE
from defectbot.identify.reader import ALPHABET
from defectbot.identify.strips import HEIGHT, Line, strip_of
from defectbot.training.filetypes.samples import Sample
from defectbot.training.pictures import drawing
from defectbot.training.pictures.drawing import Drawing
from defectbot.training.pictures.fonts import Fonts

WIDTH = 160
PAPER_FAMILY = "DejaVu"
_KINDS = {"as published": 8, "as people do": 62, "proportional": 18, "figure": 12}


class Crop(NamedTuple):
    ink: NDArray[np.float32]
    characters: list[int]
    is_monospaced: bool


def paper_font(fonts: Fonts) -> str:
    return min(fonts.monospaced, key=lambda family: family.name != PAPER_FAMILY).files[0]


class Crops:
    def __init__(self, samples: Sequence[Sample], fonts: Fonts) -> None:
        texts = defaultdict(list)
        for sample in samples:
            texts[sample.language].append(sample.text)
        self._languages = list(texts.values())
        self._prose = [texts[name] for name in sorted(PROSE) if name in texts] or self._languages
        self._fonts = fonts

    def drawn(self, count: int, chance: Random) -> list[Crop]:
        crops: list[Crop] = []
        while len(crops) < count:
            crops += _cut(self._drawing(chance), chance)
        return chance.sample(crops, count)

    def _drawing(self, chance: Random) -> Drawing:
        [kind] = chance.choices(list(_KINDS), list(_KINDS.values()))
        if kind == "figure":
            return drawing.figure(chance)
        languages = self._prose if kind == "proportional" and chance.random() < 0.7 else self._languages
        lines = drawing.snippet(chance.choice(chance.choice(languages)), chance)
        # Some marks are rare in all but a few languages.
        lines[chance.randrange(len(lines))] = "".join(chance.choices(ALPHABET[1:-1], k=30)).strip()
        if kind == "as published":
            return drawing.as_published(lines, paper_font(self._fonts))
        is_monospaced = kind != "proportional"
        return drawing.as_people_do(
            lines, chance.choice(self._fonts[not is_monospaced]), chance, is_monospaced
        )


def _cut(drawn: Drawing, chance: Random) -> Iterator[Crop]:
    """As inexactly as lines are found in a picture."""
    picture = drawn.picture
    for text, bounds, centre in drawn.rows:
        if not text.strip() and chance.random() < 0.5:
            continue
        pitch = drawn.pitch * chance.uniform(0.93, 1.1)
        top, span = centre + pitch * (chance.gauss(0, 0.07) - 0.5), pitch * WIDTH / HEIGHT
        middles = [(start + end) / 2 for start, end in pairwise(bounds)]
        start = bounds[len(text) - len(text.lstrip())] - span * chance.uniform(0.02, 0.3)
        end = min(bounds[-1] if text else 2 * span, picture.width)
        for left in np.arange(max(start, 0), end - pitch / 2, span):
            right = min(left + span, picture.width)
            if top >= picture.height:
                break
            ink = strip_of(picture, Line(0, left, top, right, top + pitch))[:, :WIDTH]
            # In a whole line, a comment is fainter than the brightest word.
            ink = np.pad(ink, ((0, 0), (0, WIDTH - ink.shape[1]))) * min(chance.uniform(0.3, 1.7), 1)
            seen = "".join(each for each, x in zip(text, middles, strict=True) if left <= x < right)
            yield Crop(ink, list(map(ALPHABET.index, re.sub(" +", " ", seen.strip()))), drawn.is_monospaced)
