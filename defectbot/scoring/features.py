"""Sites as arrays, for training and for the hook alike."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from defectbot.core.findings import PathContext, Site
from defectbot.scoring.config import ModelConfig

PADDING = 0
UNKNOWN = 1
FIRST_ENTRY = 2


class Vocabulary:
    """The leaf tokens and paths that have an embedding of their own."""

    def __init__(self, tokens: Iterable[str], paths: Iterable[str]) -> None:
        self.tokens = {token: index for index, token in enumerate(tokens, FIRST_ENTRY)}
        self.paths = {path: index for index, path in enumerate(paths, FIRST_ENTRY)}

    @classmethod
    def from_json(cls, text: str) -> Vocabulary:
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps({"tokens": list(self.tokens), "paths": list(self.paths)}, indent=0) + "\n"

    def indices(self, context: PathContext) -> tuple[int, int, int]:
        return (
            self.tokens.get(context.start, UNKNOWN),
            self.paths.get(context.path, UNKNOWN),
            self.tokens.get(context.end, UNKNOWN),
        )


def encode(sites: Sequence[Site], vocabulary: Vocabulary, config: ModelConfig) -> dict[str, NDArray[Any]]:
    """The network's inputs, by name and in order, with one row a site."""
    contexts = np.full((len(sites), config.max_contexts, 3), PADDING, np.int64)
    facts = np.zeros((len(sites), len(config.facts)), np.float32)
    for row, site in enumerate(sites):
        if indices := [vocabulary.indices(context) for context in site.contexts[: config.max_contexts]]:
            contexts[row, : len(indices)] = indices
        facts[row] = [site.facts.get(name, 0.0) for name in config.facts]
    rule = np.array([config.labels.index(site.rule) for site in sites], np.int64)
    return {"contexts": contexts, "facts": facts, "rule": rule}
