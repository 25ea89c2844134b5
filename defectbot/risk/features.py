"""Runs the encoders over a snapshot. Vectors are cached by content, so an interrupted run resumes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from defectbot.core.errors import Unanalysable, UsageError
from defectbot.risk.arrays import Array, Arrays, digest, packed, unpacked
from defectbot.risk.encoders import Examples, content_encoder, history, labels
from defectbot.risk.log import Log
from defectbot.risk.progress import progress
from defectbot.risk.recipe import Recipe
from defectbot.risk.releases import Release
from defectbot.risk.sources import Document, Snapshot, Sources


class NoneReadable(UsageError):
    """An encoder had to skip every file."""


class Block(NamedTuple):
    """One encoder's columns."""

    encoder: str
    values: Array
    facts: Sequence[str] = ()
    """Their names, if they have any."""


def matrix(blocks: Sequence[Block]) -> Array:
    return np.hstack([np.log1p(block.values) if block.facts else block.values for block in blocks])


class Features:
    def __init__(self, sources: Sources, log: Callable[[], Log]) -> None:
        self.sources = sources
        self._log = cache(log)
        self._past: dict[str, dict[str, list[history.Touch]]] = {}
        self._history: dict[str, Array] = {}
        self._vectors: dict[str, Array] = {}

    def fitted(self, name: str, recipe: Recipe, releases: Sequence[Release]) -> Arrays:
        """A content encoder's state. Each version of a file counts once, with its latest label."""
        encoder = content_encoder(name)
        latest = {
            document.version: (document, label and encoder.LEARNS_FROM_LABELS)
            for release in releases
            for document, label in zip(release.snapshot.documents, release.defective, strict=True)
        }
        documents, defective = zip(*latest.values(), strict=True)
        examples = Examples(documents, np.array(defective, dtype=bool))
        key = digest([name, recipe.transformer, *latest, examples.defective])
        return unpacked(
            self.sources.cache.made(
                f"encoders/{key}",
                lambda: packed(encoder.fit(examples, recipe.transformer, self.sources.device)),
            )
        )

    def facts(self, name: str, snapshot: Snapshot, earlier: labels.Earlier | None) -> Block:
        if snapshot.commit not in self._past:
            self._past[snapshot.commit] = history.touches(self._log(), snapshot)
            self._history[snapshot.commit] = history.facts(snapshot, self._past[snapshot.commit])
        if name == "history":
            return Block(name, self._history[snapshot.commit], history.FACTS)
        assert earlier
        return Block(
            name, labels.facts(self._log(), snapshot, self._past[snapshot.commit], earlier), labels.FACTS
        )

    def vectors(self, name: str, state: Arrays, documents: Sequence[Document]) -> Block:
        """A file that the encoder cannot read gets the mean of the others, and is listed as a skip."""
        reader = cache(lambda: content_encoder(name).reader(state, self.sources.device))
        prefix = f"vectors/{digest([name, *_folder_stamp(state), *(state[key] for key in sorted(state))])}"
        rows: dict[int, Array] = {}
        for number, document in enumerate(progress(documents, name)):
            key = f"{prefix}/{digest([document.version, Path(document.path).suffix])}"
            try:
                if key not in self._vectors:
                    if (stored := self.sources.cache.get(key)) is None:
                        self.sources.cache.put(key, stored := reader()(document).astype("<f4").tobytes())
                    self._vectors[key] = np.frombuffer(stored, "<f4")
                rows[number] = self._vectors[key]
            except Unanalysable as error:
                self.sources.skipped[document.path] = str(error)
        if not rows:
            path = documents[0].path
            raise NoneReadable(
                f"`{name}` can read none of the files, such as {path}: {self.sources.skipped[path]}"
            )
        mean = np.mean(list(rows.values()), 0)
        return Block(name, np.array([rows.get(number, mean) for number in range(len(documents))]))


def _folder_stamp(state: Arrays) -> list[str]:
    """A transformer's folder may be trained further under the same name."""
    files = sorted(Path(str(state["name"])).glob("*.*")) if "name" in state else []
    return [f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files]
