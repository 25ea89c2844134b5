"""What the encoders that learn from content share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar
from zlib import crc32

import numpy as np

from defectbot.core.errors import Unanalysable, UsageError
from defectbot.risk.arrays import Array
from defectbot.risk.progress import progress
from defectbot.risk.sources import Document

Reading = TypeVar("Reading")


def readable(
    documents: Sequence[Document], read: Callable[[Document], Reading]
) -> Iterator[tuple[int, Reading]]:
    """Each with its position. The others are named as skips when they are encoded."""
    failures = []
    for position, document in enumerate(progress(documents, "reading")):
        try:
            yield position, read(document)
        except Unanalysable as error:
            failures.append(f"{document.path}: {error}")
    if len(failures) == len(documents):
        raise UsageError(f"an encoder can read none of the files, such as {failures[0]}")


def hashed(texts: Iterable[str]) -> Array:
    return np.array([crc32(text.encode()) for text in texts], dtype=np.int64)


def vocabulary(groups: Iterable[Array], size: int) -> Array:
    """The hashes that most groups hold, sorted. One that only a single group holds is rare."""
    counts = Counter(each for group in groups for each in np.unique(group).tolist())
    return np.array(sorted([-1, *(each for each, count in counts.most_common(size) if count > 1)]))


def numbered(hashes: Array, known: Array) -> Array:
    """0 stands for all that are unknown."""
    positions = np.searchsorted(known, hashes) % len(known)
    return np.where(known[positions] == hashes, positions, 0)
