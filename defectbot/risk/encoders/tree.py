"""InferCode: a tree-based convolution that learns, without labels, which subtrees a tree holds.

A tree is read in slices of a fixed size, and attention is pooled across them, so memory stays bounded.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from defectbot.core.device import Device
from defectbot.risk.arrays import Array, Arrays
from defectbot.risk.encoders import Examples
from defectbot.risk.encoders.reading import hashed, numbered, readable, vocabulary
from defectbot.risk.encoders.syntax_trees import tree_of
from defectbot.risk.encoders.weights import arrays_of, with_arrays
from defectbot.risk.progress import progress
from defectbot.risk.sources import Document
from defectbot.torch_device import torch_device

LEARNS_FROM_LABELS = False
SIZE = 100
NODES_A_SLICE = 256
MAX_SLICES = 4_000
MAX_VOCABULARY = 4_000
EPOCHS, BATCH, RATE = 4, 16, 3e-3


class Slice(NamedTuple):
    """A run of nodes. One whose parent lies in an earlier slice passes nothing up."""

    kinds: Array
    texts: Array
    parents: Array
    sides: Array
    """How much of a left and of a right child each node is."""
    subtrees: Array


class TreeConvolution(nn.Module):
    def __init__(self, kinds: int, texts: int) -> None:
        super().__init__()
        self.kinds, self.texts = nn.Embedding(kinds, SIZE), nn.Embedding(texts, SIZE)
        self.window, self.attention = nn.Linear(3 * SIZE, SIZE), nn.Linear(SIZE, 1)

    def forward(self, slices: Sequence[Slice], known: Arrays) -> tuple[Tensor, Tensor]:
        """A vector for each slice, and the logarithm of its attention."""

        def joined(arrays: Iterator[Array]) -> Tensor:
            return torch.from_numpy(np.concatenate(list(arrays))).to(self.window.weight.device)

        lengths = [len(each.kinds) for each in slices]
        starts = np.cumsum([0, *lengths[:-1]])
        nodes = self.kinds(joined(numbered(each.kinds, known["known-kinds"]) for each in slices))
        nodes = nodes + self.texts(joined(numbered(each.texts, known["known-texts"]) for each in slices))
        parents = joined(each.parents + start for each, start in zip(slices, starts, strict=True))
        passed_up = (joined(each.sides for each in slices)[:, :, None] * nodes[:, None]).flatten(1)
        children = torch.zeros_like(passed_up).index_add(0, parents, passed_up)
        features = self.window(torch.cat([nodes, children], 1)).tanh()
        pieces = list(zip(self.attention(features).split(lengths), features.split(lengths), strict=True))
        vectors = torch.stack([(scores.softmax(0) * each).sum(0) for scores, each in pieces])
        return vectors, torch.stack([scores.logsumexp(0) for scores, _ in pieces])


def fit(examples: Examples, transformer: str, device: Device) -> Arrays:
    chance, share = random.Random(0), -(-MAX_SLICES // len(examples.documents))
    documents = chance.sample(list(examples.documents), min(len(examples.documents), MAX_SLICES))
    slices = [
        each
        for _, found in readable(documents, _slices)
        for each in chance.sample(found, min(len(found), share))
    ]
    known = {
        "known-kinds": vocabulary((each.kinds for each in slices), MAX_VOCABULARY),
        "known-texts": vocabulary((each.texts for each in slices), MAX_VOCABULARY),
    }
    subtrees = vocabulary((each.subtrees for each in slices), MAX_VOCABULARY)
    torch.manual_seed(0)
    where = torch_device(device)
    network = TreeConvolution(*map(len, known.values())).to(where)
    head = nn.Linear(SIZE, len(subtrees)).to(where)
    optimiser = torch.optim.Adam([*network.parameters(), *head.parameters()], RATE, fused=True)
    for _ in progress(range(EPOCHS), "tree convolution"):
        chance.shuffle(slices)
        for start in range(0, len(slices), BATCH):
            batch = slices[start : start + BATCH]
            held = torch.zeros(len(batch), len(subtrees))
            for row, each in zip(held, batch, strict=True):
                row[numbered(each.subtrees, subtrees)] = 1
            targets = nn.functional.normalize(held, p=1).to(where)
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(head(network(batch, known)[0]), targets))
            optimiser.step()
    return known | arrays_of(network)


def reader(state: Arrays, device: Device) -> Callable[[Document], Array]:
    network = with_arrays(TreeConvolution(len(state["known-kinds"]), len(state["known-texts"])), state)
    network.to(torch_device(device))

    def vector(document: Document) -> Array:
        slices = _slices(document)
        parts = [network(slices[start : start + BATCH], state) for start in range(0, len(slices), BATCH)]
        vectors, attention = map(torch.cat, zip(*parts, strict=True))
        return (attention.softmax(0) * vectors).sum(0).cpu().numpy()

    return vector


def _slices(document: Document) -> list[Slice]:
    tree = tree_of(document)
    kinds, texts, parents = hashed(tree.kinds), hashed(tree.texts), np.array(tree.parents)
    siblings = np.array([len(each) for each in tree.children])[parents]
    right = np.where(siblings > 1, np.array(tree.ranks) / np.maximum(siblings - 1, 1), 0.5)
    sides = np.stack([1 - right, right], 1).astype(np.float32)
    # A subtree is known by the kinds of its root and of its first children.
    subtrees = hashed(
        " ".join([kind, *(tree.kinds[child] for child in children[:4])])
        for kind, children in zip(tree.kinds, tree.children, strict=True)
    )
    slices = []
    for start in range(0, len(kinds), NODES_A_SLICE):
        run = slice(start, start + NODES_A_SLICE)
        own = parents[run] - start
        passes_up = (own >= 0) & (own < np.arange(len(own)))
        weights = sides[run] * passes_up[:, None]
        slices.append(Slice(kinds[run], texts[run], np.maximum(own, 0), weights, subtrees[run]))
    return slices
