"""code2vec: attention over a file's path contexts, learnt from the labels."""

from __future__ import annotations

import copy
import random
from collections.abc import Callable

import numpy as np
import torch
from sklearn.metrics import recall_score
from torch import Tensor, nn

from defectbot.core.device import Device
from defectbot.risk.arrays import Array, Arrays
from defectbot.risk.encoders import Examples
from defectbot.risk.encoders.reading import hashed, numbered, readable, vocabulary
from defectbot.risk.encoders.syntax_trees import Tree, tree_of
from defectbot.risk.encoders.weights import arrays_of, with_arrays
from defectbot.risk.progress import progress
from defectbot.risk.sources import Document
from defectbot.torch_device import torch_device

LEARNS_FROM_LABELS = True
CONTEXTS, MAX_LENGTH, MAX_WIDTH = 200, 10, 2
EMBEDDING, CODE_VECTOR, HIDDEN = 70, 30, 10
MAX_VOCABULARY = 10_000
EPOCHS, BATCH = 20, 64
RATE = 3e-3
"""The published 1e-4 suits 60,000 files, and hardly moves the weights in 20 epochs over a thousand."""

_drawn: dict[str, Array] = {}


class Code2Vec(nn.Module):
    def __init__(self, tokens: int, paths: int, classes: int) -> None:
        super().__init__()
        self.tokens, self.paths = nn.Embedding(tokens, EMBEDDING), nn.Embedding(paths, EMBEDDING)
        self.combine, self.attention = nn.Linear(3 * EMBEDDING, CODE_VECTOR), nn.Linear(CODE_VECTOR, 1)
        self.head = nn.Sequential(nn.Linear(CODE_VECTOR, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, classes))
        for embedding in (self.tokens, self.paths):
            nn.init.normal_(embedding.weight, std=0.1)

    def forward(self, contexts: Tensor) -> Tensor:
        parts = self.tokens(contexts[..., 0]), self.paths(contexts[..., 1]), self.tokens(contexts[..., 2])
        combined = self.combine(torch.cat(parts, -1)).tanh()
        vectors: Tensor = (self.attention(combined).softmax(-2) * combined).sum(-2)
        return vectors


def fit(examples: Examples, transformer: str, device: Device) -> Arrays:
    """`defective` may also number several classes."""
    positions, drawn = zip(*readable(examples.documents, _contexts), strict=True)
    known = {
        "known-tokens": vocabulary((each[:, ::2] for each in drawn), MAX_VOCABULARY),
        "known-paths": vocabulary((each[:, 1] for each in drawn), MAX_VOCABULARY),
    }
    where, labels = torch_device(device), examples.defective[list(positions)].astype(np.int64)
    inputs, targets = _numbered(np.stack(drawn), known).to(where), torch.from_numpy(labels).to(where)
    torch.manual_seed(0)
    network = Code2Vec(
        len(known["known-tokens"]), len(known["known-paths"]), max(int(labels.max()) + 1, 2)
    ).to(where)
    optimiser = torch.optim.Adam(network.parameters(), RATE, fused=True)
    order = torch.randperm(len(labels))
    checking, fitting = order[: len(order) // 5 + 1], order[len(order) // 5 :]
    chances = torch.from_numpy(1 / np.bincount(labels)[labels])[fitting]
    best, best_recall = network, -1.0
    for _ in progress(range(EPOCHS), "code2vec"):
        for batch in torch.split(fitting[torch.multinomial(chances, len(fitting), replacement=True)], BATCH):
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(network.head(network(inputs[batch])), targets[batch])
            torch.autograd.backward(loss)
            optimiser.step()
        with torch.no_grad():
            answers = torch.cat(
                [network.head(network(inputs[each])) for each in torch.split(checking, BATCH)]
            )
        truths = labels[checking.numpy()]
        recall = recall_score(truths, answers.argmax(1).cpu(), labels=np.unique(truths), average="macro")
        if recall >= best_recall:
            best, best_recall = copy.deepcopy(network), recall
    return known | arrays_of(best)


def network_of(state: Arrays) -> Code2Vec:
    sizes = (len(state[name]) for name in ("known-tokens", "known-paths", "head.2.bias"))
    return with_arrays(Code2Vec(*sizes), state)


def reader(state: Arrays, device: Device) -> Callable[[Document], Array]:
    network = network_of(state)  # one file is too little work for a GPU

    def vector(document: Document) -> Array:
        pooled: Array = network(_numbered(_contexts(document), state)).numpy()
        return pooled

    return vector


def _numbered(contexts: Array, known: Arrays) -> Tensor:
    tables = known["known-tokens"], known["known-paths"], known["known-tokens"]
    return torch.from_numpy(np.stack([numbered(contexts[..., n], each) for n, each in enumerate(tables)], -1))


def _contexts(document: Document) -> Array:
    """Hashes of start, path and end, the same ones on every run."""
    key = document.version + document.path.rpartition(".")[2]
    if key not in _drawn:
        tree, chance = tree_of(document), random.Random(0)
        leaves = [node for node, text in enumerate(tree.texts) if text]
        found: dict[tuple[str, str, str], None] = {}
        for _ in range(3 * CONTEXTS if len(leaves) > 1 else 0):
            first = chance.randrange(len(leaves) - 1)
            start, end = leaves[first], leaves[min(first + chance.randint(1, 6), len(leaves) - 1)]
            if len(found) < CONTEXTS and (path := _path(tree, start, end)):
                found[tree.texts[start], path, tree.texts[end]] = None
        _drawn[key] = np.resize(hashed(part for context in found for part in context), (CONTEXTS, 3))
    return _drawn[key]


def _path(tree: Tree, start: int, end: int) -> str | None:
    up, down = [start], [end]
    while tree.parents[up[-1]] != tree.parents[down[-1]]:
        lower = up if tree.parents[up[-1]] > tree.parents[down[-1]] else down
        lower.append(tree.parents[lower[-1]])
        if len(up) + len(down) > MAX_LENGTH:
            return None
    if abs(tree.ranks[up[-1]] - tree.ranks[down[-1]]) > MAX_WIDTH:
        return None
    up.append(tree.parents[up[-1]])
    return "^".join(tree.kinds[node] for node in up) + "".join(f"/{tree.kinds[node]}" for node in down[::-1])
