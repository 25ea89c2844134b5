"""The network that reads a strip's characters, and tells whether they are monospaced."""

from __future__ import annotations

import re
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PIL import Image

from defectbot.identify.strips import Line, strip_of
from defectbot.scoring.session import Session, read_model_file

NETWORK_FILE = "model.onnx"
NOT_ASCII = "\ufffd"
ALPHABET = "\0" + "".join(map(chr, range(32, 127))) + NOT_ASCII
"""In the order of the outputs. The first is CTC's blank, and after the last comes the odds of monospace."""
PIXELS_A_FRAME = 4
_WORD = re.compile(r"\S+")


class Word(NamedTuple):
    text: str
    left: float
    right: float


class ReadLine(NamedTuple):
    line: Line
    words: list[Word]
    certainty: float
    monospace: float

    @property
    def length(self) -> int:
        return sum(len(word.text) for word in self.words)


class Reader:
    def __init__(self, folder: Traversable) -> None:
        self._session = Session(read_model_file(folder, NETWORK_FILE))

    def read(self, picture: Image.Image, line: Line) -> ReadLine:
        strip = strip_of(picture, line)
        outputs = self._session.run({"strips": strip[None, None]})[0]
        logits, best = outputs[:-1], outputs[:-1].argmax(0)
        frames = np.flatnonzero((best != 0) & (best != np.r_[0, best[:-1]]))
        text = "".join(ALPHABET[each] for each in best[frames])
        if not text.strip():
            return ReadLine(line, [], 0, 0)
        places = line.left + (frames + 0.5) * PIXELS_A_FRAME * (line.right - line.left) / strip.shape[1]
        half = (line.bottom - line.top) / 4
        # The network sees too little at once to name the space in a wide gap.
        gaps = np.diff(frames, prepend=frames[0])
        breaks = [0, *np.flatnonzero(gaps > 2 * np.median(gaps) + 1).tolist(), len(text)]
        words = [
            Word(match[0], places[match.start()] - half, places[match.end() - 1] + half)
            for start, end in pairwise(breaks)
            for match in _WORD.finditer(text, start, end)
        ]
        certainty = 1 / np.exp(logits[:, frames] - logits[:, frames].max(0)).sum(0)
        monospace = (1 + np.tanh(outputs[-1, frames].mean() / 2)) / 2
        return ReadLine(line, words, float(certainty.mean()), float(monospace))


@cache
def shipped_reader() -> Reader:
    return Reader(files("defectbot.models") / "pictures")
