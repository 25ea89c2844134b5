"""The language classifier, loaded into onnxruntime."""

from __future__ import annotations

import math
from functools import cache
from importlib.resources.abc import Traversable

import numpy as np
from numpy.typing import NDArray

from defectbot.identify.catalogue import CPP, OTHER, C, Catalogue, shipped_folder
from defectbot.identify.excerpts import c_family_code, inner_lines
from defectbot.identify.tokens import entries_of, hashes, weights_of
from defectbot.scoring.session import Session, read_model_file

NETWORK_FILE = "model.onnx"
VOCABULARY_FILE = "vocabulary.bin"
"""The sorted hashes that have an embedding, as little-endian numbers of 32 bits."""

MIN_CONFIDENCE = 0.25
"""Below this, naming a language would be a guess."""
_SECOND_STAGE_FROM = 0.05


class Identifier:
    def __init__(self, folder: Traversable) -> None:
        self._session = Session(read_model_file(folder, NETWORK_FILE))
        self._vocabulary = np.frombuffer(read_model_file(folder, VOCABULARY_FILE), "<u4")
        self.catalogue = Catalogue.load(folder)
        self._labels = [*self.catalogue.languages, OTHER]

    def probabilities(self, content: bytes) -> dict[str, float]:
        """Of each language and of "other", for a text."""
        logits = self._outputs(inner_lines(content))[:-1].astype(float)
        odds = np.exp(logits - logits.max())
        shares = dict(zip(self._labels, (odds / odds.sum()).tolist(), strict=True))
        family = shares.get(C, 0) + shares.get(CPP, 0)
        if family >= _SECOND_STAGE_FROM and {C, CPP} <= shares.keys():
            shares[CPP] = family * self.share_of_cpp(content)
            shares[C] = family - shares[CPP]
        return shares

    def share_of_cpp(self, content: bytes) -> float:
        """The second stage: how likely C++ is, given that it is C or C++."""
        return (1 + math.tanh(float(self._outputs(c_family_code(content))[-1]) / 2)) / 2

    def lead(self, line: bytes, language: str, rival: str | None) -> float:
        """How much one line speaks for a language."""
        logits = self._outputs(b"\n" + line + b"\n")[:-1]
        against = logits[self._labels.index(rival)] if rival in self._labels else logits.mean()
        return float(2 * logits[self._labels.index(language)] - against - logits.max())

    def _outputs(self, text: bytes) -> NDArray[np.float32]:
        entries, counts = entries_of(hashes(text), self._vocabulary)
        return self._session.run({"entries": entries, "weights": weights_of(counts)})


@cache
def shipped_identifier() -> Identifier:
    return Identifier(shipped_folder())
