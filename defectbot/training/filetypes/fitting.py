"""Fits the language classifier, its second stage, and the published configuration."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from defectbot.core.errors import UsageError
from defectbot.identify.catalogue import CPP, OTHER
from defectbot.identify.tokens import Hashes
from defectbot.training.checkpoints import resumed, save
from defectbot.training.filetypes import bags
from defectbot.training.filetypes.bags import Bag, Batch
from defectbot.training.filetypes.samples import Sample, Splits

VOCABULARY_SIZE = 60_000
WIDTHS = (64, 256)
ENTRY_DROPOUT = (0.3, 0.85)
"""The least and the most. Another project's files share only some of their entries with these."""
LEARNING_RATE = 1e-2
BATCH_SIZE = 256
PUBLISHED_WIDTHS = (1000, 800, 700)
PUBLISHED_EPOCHS = 8
PUBLISHED_FILES_OF_A_LANGUAGE = 300


class Network(nn.Module):
    """An MLP whose first layer is a sum of embeddings, since few of its inputs are not zero."""

    def __init__(self, entries: int, widths: Sequence[int], classes: int, dropout: float) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(entries, widths[0], mode="sum")
        nn.init.normal_(self.table.weight, std=0.02)
        self.bias = nn.Parameter(torch.zeros(widths[0]))
        self.layers = nn.ModuleList(map(nn.Linear, widths, [*widths[1:], classes]))
        self.dropout = nn.Dropout(dropout)
        # A narrow first layer cannot afford to lose the half of its values that a ReLU takes.
        self._is_narrow = widths[0] < widths[1]

    def forward(self, batch: Batch) -> Tensor:
        hidden: Tensor = self.table(*batch) + self.bias
        for index, layer in enumerate(self.layers):
            hidden = layer(hidden if index == 0 and self._is_narrow else self.dropout(hidden.relu()))
        return hidden


def fit(splits: Splits, work: Path, epochs: int, device: torch.device) -> None:
    torch.manual_seed(0)
    vocabulary = bags.common_vocabulary(splits.train, VOCABULARY_SIZE)
    inputs = bags.bags([sample.text for sample in splits.train], vocabulary)
    network = Network(len(vocabulary), WIDTHS, len(splits.languages) + 1, 0.2).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    targets, chances = targets_of(splits.train, splits).to(device), bags.balance(splits.train)
    steps = -(-len(inputs) // BATCH_SIZE)

    def run_epoch(epoch: int) -> None:
        for step in range(steps):
            progress = (epoch * steps + step + 1) / (epochs * steps)
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(20 * progress, 1.02 - progress)
            chosen = torch.multinomial(chances, BATCH_SIZE, replacement=True)
            batch = Batch.of([_thinned(inputs[index]) for index in chosen.tolist()], device)
            _step(optimiser, nn.functional.cross_entropy(network(batch), targets[chosen]))

    resumed(work / "filetypes/fit/epoch.pt", (splits.train, epochs), network, optimiser, epochs, run_epoch)
    network.cpu().eval()
    validation = bags.bags([sample.text for sample in splits.validation], vocabulary)
    fitted = {
        "vocabulary": torch.from_numpy(vocabulary.astype("int64")),
        "network": network.state_dict(),
        "validation": _logits(network, validation),
        "second stage": _second_stage([each for each in splits.train if each.code], vocabulary),
    }
    save(work / "filetypes/fit/fitted.pt", fitted)


def load_fitted(work: Path) -> dict[str, Any]:
    path = work / "filetypes/fit/fitted.pt"
    if not path.exists():
        raise UsageError(f"{path} is missing; run `defectbot train-filetypes fit`")
    fitted: dict[str, Any] = torch.load(path, "cpu")
    return fitted


def published_answers(splits: Splits, work: Path, device: torch.device) -> list[str]:
    """Fits the published configuration, and gives its answer for each test file."""
    torch.manual_seed(0)
    taken: Counter[str] = Counter()
    train = []
    for index in torch.randperm(len(splits.train)).tolist():
        sample = splits.train[index]
        taken[sample.language] += 1
        if taken[sample.language] <= PUBLISHED_FILES_OF_A_LANGUAGE:
            train.append(sample)
    vocabulary = bags.published_vocabulary(train)
    inputs = bags.published_bags([sample.text for sample in train], vocabulary)
    network = Network(len(vocabulary) + 2, PUBLISHED_WIDTHS, len(splits.languages) + 1, 0.5).to(device)
    optimiser = torch.optim.Adam(network.parameters(), 1e-4, fused=True)
    targets = targets_of(train, splits).to(device)

    def run_epoch(_: int) -> None:
        for chosen in torch.split(torch.randperm(len(train)), 32):
            batch = Batch.of([inputs[index] for index in chosen.tolist()], device)
            _step(optimiser, nn.functional.cross_entropy(network(batch), targets[chosen]))

    resumed(work / "filetypes/fit/published.pt", train, network, optimiser, PUBLISHED_EPOCHS, run_epoch)
    print(f"The published configuration has {len(vocabulary) + 2:,} features here.")
    logits = _logits(
        network.cpu().eval(), bags.published_bags([each.text for each in splits.test], vocabulary)
    )
    return [[*splits.languages, OTHER][index] for index in logits.argmax(1).tolist()]


def targets_of(samples: Sequence[Sample], splits: Splits) -> Tensor:
    numbers = {language: number for number, language in enumerate([*splits.languages, OTHER])}
    return torch.tensor([numbers[sample.language] for sample in samples])


def _thinned(bag: Bag) -> Bag:
    """Without a random part of its entries, and again of unit length."""
    entries, weights = bag
    draws = torch.rand(len(entries) + 1).numpy()
    kept = draws[1:] >= ENTRY_DROPOUT[0] + draws[0] * (ENTRY_DROPOUT[1] - ENTRY_DROPOUT[0])
    return entries[kept], weights[kept] / max(float(weights[kept] @ weights[kept]) ** 0.5, 1e-6)


def _second_stage(samples: Sequence[Sample], vocabulary: Hashes) -> Tensor:
    """Logistic regression of C++ against C: a weight for each entry, and last the bias."""
    batch = Batch.of(bags.bags([sample.code for sample in samples], vocabulary), torch.device("cpu"))
    is_cpp = torch.tensor([float(sample.language == CPP) for sample in samples])
    weights = torch.zeros(len(vocabulary) + 1, 1, requires_grad=True)
    optimiser = torch.optim.Adam([weights], 0.1)
    for _ in range(150):
        sums = nn.functional.embedding_bag(
            batch.entries, weights, batch.offsets, mode="sum", per_sample_weights=batch.weights
        )
        loss = nn.functional.binary_cross_entropy_with_logits((sums + weights[-1]).squeeze(1), is_cpp)
        _step(optimiser, loss + 1e-6 * weights.square().sum() + 2e-6 * weights.abs().sum())
    return weights.detach().squeeze(1)


def _step(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()


def _logits(network: Network, inputs: Sequence[Bag]) -> Tensor:
    with torch.no_grad():
        logits: Tensor = network(Batch.of(inputs, torch.device("cpu")))
    return logits
