"""Macro F1 on pictures of held-out snippets."""

from __future__ import annotations

import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from PIL import Image
from tqdm import tqdm

from defectbot.identify.catalogue import OTHER
from defectbot.identify.claims import PROSE
from defectbot.identify.model import shipped_identifier
from defectbot.identify.reader import Reader
from defectbot.identify.screenshots import examine
from defectbot.training.filetypes.evaluation import macro_f1
from defectbot.training.filetypes.samples import Sample
from defectbot.training.pictures.drawing import SNIPPET_LINES, snippet

MIN_FILES_OF_A_LANGUAGE = 3
SCRAMBLES = {"punctuation": string.punctuation, "letters": string.ascii_letters, "digits": string.digits}
HEADER = ("Pictures", "Languages", "Snippets", "Accuracy", "Macro F1", "Called not code")


class Snippet(NamedTuple):
    language: str
    path: str
    lines: list[str]


def snippets_of(samples: Sequence[Sample], count: int) -> list[Snippet]:
    """Up to `count` of each language of code, each from another file that has enough lines."""
    chance, files = Random(0), defaultdict(list)
    for sample in samples:
        if sample.language not in (OTHER, *PROSE) and sample.text.strip().count(b"\n") + 1 >= SNIPPET_LINES:
            files[sample.language].append(Snippet(sample.language, sample.path, snippet(sample.text, chance)))
    return [each for own in files.values() if len(own) >= MIN_FILES_OF_A_LANGUAGE for each in own[:count]]


def scrambled(lines: Sequence[str], characters: str, chance: Random) -> list[str]:
    """Each of those characters becomes a random one of them."""
    return [
        "".join(chance.choice(characters) if each in characters else each for each in line) for line in lines
    ]


def scored(
    title: str, snippets: Sequence[Snippet], pictures: Iterable[Image.Image], reader: Reader
) -> list[object]:
    answers = [
        examine(each, reader).language for each in tqdm(pictures, title, len(snippets), unit="picture")
    ]
    return _row(title, snippets, answers)


def scored_as_text(snippets: Sequence[Snippet]) -> list[object]:
    """What reading without a mistake would give."""
    texts = ("\n".join([".", *each.lines, "."]).encode() for each in snippets)
    shares = map(shipped_identifier().probabilities, texts)
    return _row("their text itself", snippets, [max(each, key=each.__getitem__) for each in shares])


def _row(title: str, snippets: Sequence[Snippet], answers: Sequence[str | None]) -> list[object]:
    pairs = [(each.language, answer or OTHER) for each, answer in zip(snippets, answers, strict=True)]
    accuracy = sum(truth == answer for truth, answer in pairs) / len(pairs)
    refused = sum(answer in (OTHER, *PROSE) for _, answer in pairs) / len(pairs)
    languages = len({each.language for each in snippets})
    return [title, languages, len(pairs), f"{accuracy:.3f}", f"{macro_f1(pairs):.3f}", f"{refused:.1%}"]
