"""Chooses a vocabulary, and turns samples into the bags of entries that a network reads."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from defectbot.identify.catalogue import OTHER
from defectbot.identify.tokens import Hashes, Kind, entries_of, hashes, weights_of
from defectbot.training.filetypes.samples import Sample

Bag = tuple[NDArray[np.int64], NDArray[np.float32]]

MIN_FILES_OF_AN_ENTRY = 4
_FILES_READ_OF_A_SOURCE = 150
_OTHER_HELD_BACK = 16
"""Or whatever looks a little unusual would be answered with "other"."""
_PUBLISHED_SHARES = {Kind.TOKEN: 0.01, Kind.PAIR: 0.001}


class Batch(NamedTuple):
    entries: Tensor
    offsets: Tensor
    weights: Tensor

    @classmethod
    def of(cls, bags: Sequence[Bag], device: torch.device) -> Batch:
        entries, weights = (np.concatenate(part) for part in zip(*bags, strict=True))
        offsets = np.cumsum([0, *(len(each) for each, _ in bags[:-1])])
        return cls(*(torch.from_numpy(each).to(device) for each in (entries, offsets, weights)))


def common_vocabulary(samples: Sequence[Sample], size: int) -> Hashes:
    """What is in the largest share of some language's files. Each of its repositories has an equal say."""
    candidates, ranks = [], []
    for sources in tqdm(_by_language(samples), desc="vocabulary", unit="language"):
        found = [np.unique(hashes(sample.text)) for source in sources for sample in source]
        say = [min(len(source), 20) / len(source) for source in sources for _ in source]
        distinct, inverse, files = np.unique(np.concatenate(found), return_inverse=True, return_counts=True)
        votes = np.bincount(inverse, np.repeat(say, list(map(len, found))))
        order = np.argsort(-votes, kind="stable")
        order = order[files[order] >= MIN_FILES_OF_AN_ENTRY][:size]
        candidates.append(distinct[order])
        # A language with many sources is more varied, and more often met.
        ranks.append(np.arange(len(order)) / np.sqrt(len(sources)))
    in_turn = np.concatenate(candidates)[np.argsort(np.concatenate(ranks), kind="stable")]
    _, firsts = np.unique(in_turn, return_index=True)
    return np.sort(in_turn[np.sort(firsts)[:size]])


def published_vocabulary(samples: Sequence[Sample]) -> Hashes:
    """Tokens that make up over 1% of some language, and pairs that make up over 0.1%."""
    chosen = []
    for sources in tqdm(_by_language(samples), desc="vocabulary", unit="language"):
        found = np.concatenate(
            [hashes(each.text, with_layout=False) for source in sources for each in source]
        )
        for kind, share in _PUBLISHED_SHARES.items():
            distinct, counts = np.unique(found[found & 3 == kind], return_counts=True)
            chosen.append(distinct[counts > share * counts.sum()])
    return np.unique(np.concatenate(chosen))


def bags(texts: Iterable[bytes], vocabulary: Hashes) -> list[Bag]:
    found = (entries_of(hashes(text), vocabulary) for text in tqdm(texts, desc="features", unit="file"))
    return [(entries, weights_of(counts)) for entries, counts in found]


def published_bags(texts: Iterable[bytes], vocabulary: Hashes) -> list[Bag]:
    """Relative frequencies. The two entries after the vocabulary's stand for unknown tokens and pairs."""
    made = []
    for text in tqdm(texts, desc="features", unit="file"):
        found = hashes(text, with_layout=False)
        entries, counts = entries_of(found, vocabulary)
        kinds = vocabulary[entries] & 3
        shares = counts / np.maximum(np.bincount(found & 3, minlength=2), 1)[kinds]
        unknown = 1 - np.bincount(kinds, shares, minlength=2)
        made.append(
            (np.append(entries, len(vocabulary) + np.arange(2)), np.append(shares, unknown).astype("f"))
        )
    return made


def balance(samples: Sequence[Sample]) -> Tensor:
    """How often to draw each sample, so that neither a large language nor a large repository prevails."""
    sizes = Counter((sample.language, sample.repository) for sample in samples)
    totals: defaultdict[str, float] = defaultdict(float)
    for (language, _), size in sizes.items():
        totals[language] += size**0.5
    totals[OTHER] *= _OTHER_HELD_BACK
    return torch.tensor(
        [(sizes[each.language, each.repository] * totals[each.language] ** 0.7) ** -0.5 for each in samples]
    )


def _by_language(samples: Iterable[Sample]) -> list[list[list[Sample]]]:
    sources: defaultdict[str, defaultdict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        sources[sample.language][sample.repository].append(sample)
    return [[files[:_FILES_READ_OF_A_SOURCE] for files in each.values()] for each in sources.values()]
