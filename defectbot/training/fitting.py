"""Fits a network to the train split, and keeps the epoch that does best on the validation split."""

from __future__ import annotations

import copy
import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from defectbot.core.device import Device
from defectbot.core.errors import UsageError
from defectbot.scoring.config import CLEAN, ModelConfig
from defectbot.scoring.features import Vocabulary, encode
from defectbot.torch_device import torch_device
from defectbot.training.calibration import platt
from defectbot.training.checkpoints import save
from defectbot.training.labels import Source
from defectbot.training.names import DEAD_STORE, RULES, Variant
from defectbot.training.network import SIZES, Network
from defectbot.training.rows import Row

MAX_CONTEXTS = 200
MAX_TOKENS = 1500
MAX_PATHS = 4000
MIN_PROJECTS_OF_AN_ENTRY = 4
"""What only a few projects write would teach the model to recognise projects."""

BATCH_SIZE = 64
LEARNING_RATE = 2e-3
LINEAR_LEARNING_RATE = 2e-2
WEIGHT_DECAY = 0.1
FACT_WEIGHT_VARIANCE = 0.5
SOURCE_WEIGHTS = {
    Source.AUDIT: 1.0,
    Source.FIX: 0.4,
    Source.LONG_LIVED: 0.25,
    Source.ANALYSERS: 0.15,
    Source.INJECTED: 0.15,
}
LONG_LIVED_DEAD_STORE_WEIGHT = 0.05
"""A real dead store breaks nothing, so it too can stand for years."""


@dataclass(frozen=True)
class Fitted:
    network: Network
    vocabulary: Vocabulary
    config: ModelConfig


@dataclass(frozen=True)
class Batch:
    contexts: Tensor
    facts: Tensor
    rule: Tensor
    target: Tensor
    weight: Tensor

    @classmethod
    def of(cls, rows: Sequence[Row], vocabulary: Vocabulary, config: ModelConfig) -> Batch:
        arrays = encode([row.site for row in rows], vocabulary, config)
        return cls(
            **{name: torch.from_numpy(array) for name, array in arrays.items()},
            target=torch.tensor(
                [config.labels.index(row.site.rule if row.defect else CLEAN) for row in rows]
            ),
            weight=torch.tensor([_weight(row) for row in rows]),
        )

    def to(self, device: torch.device) -> Batch:
        return Batch(*(tensor.to(device) for tensor in vars(self).values()))

    def __getitem__(self, indices: Tensor) -> Batch:
        return Batch(*(tensor[indices] for tensor in vars(self).values()))


class Trainee(nn.Module):
    """A network with what only its training needs."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def loss(self, batch: Batch) -> Tensor:
        """Weighted cross-entropy, summed over the sites."""
        opinions = self.network.opinions(batch.contexts, batch.facts, batch.rule)
        losses = -opinions.log_softmax(2).mean(0).gather(1, batch.target.unsqueeze(1)).squeeze(1)
        return (losses * batch.weight).sum()

    def optimiser(self) -> torch.optim.Optimizer:
        linear = [self.network.prior, self.network.fact_weights]
        groups: list[dict[str, object]] = [
            {"params": linear, "lr": LINEAR_LEARNING_RATE, "weight_decay": 0.0},
            {"params": list(self.network.members.parameters())},
        ]
        return torch.optim.AdamW(groups, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)


def fit(
    rows: Sequence[Row], variant: Variant, work: Path, epochs: int, seed: int, wanted: Device = Device.CPU
) -> None:
    device = torch_device(wanted)
    train = [row for row in rows if row.split == "train"]
    validation = [
        r for r in rows if r.split == "validation" and r.source is Source.AUDIT and not r.site.proved
    ]
    if not train or not validation:
        raise UsageError(
            "fitting needs labelled sites in the train split, and audited ones in the validation split"
        )
    vocabulary, config = _inputs(train, variant)
    training_set, validation_set = (
        Batch.of(train, vocabulary, config),
        Batch.of(validation, vocabulary, config),
    )
    torch.manual_seed(seed)
    trainee = Trainee(Network(config, vocabulary)).to(device)
    optimiser = trainee.optimiser()

    path = _checkpoint_path(work, variant)
    stamp = _stamp(training_set, validation_set, (vocabulary.to_json(), config.to_json(), seed))
    training_set, validation_set = training_set.to(device), validation_set.to(device)
    if path.exists() and (state := torch.load(path, "cpu"))["stamp"] == stamp and state["epoch"] <= epochs:
        trainee.load_state_dict(state["trainee"])
        optimiser.load_state_dict(state["optimiser"])
        torch.set_rng_state(state["random"])
    else:
        state = {"stamp": stamp, "epoch": 0, "best_loss": math.inf}
        state |= {"vocabulary": vocabulary.to_json(), "config": config.to_json()}

    remaining = range(state["epoch"] + 1, epochs + 1)
    progress = tqdm(remaining, desc=f"fit {variant}", unit="epoch", initial=state["epoch"], total=epochs)
    for epoch in progress:
        _train_epoch(trainee, optimiser, training_set)
        loss = _calibrated_loss(trainee.network, validation_set)
        progress.set_postfix(validation=f"{loss:.4f}")
        if loss < state["best_loss"]:
            state |= {
                "best": copy.deepcopy(trainee.network.state_dict()),
                "best_loss": loss,
                "best_epoch": epoch,
            }
        state |= {"epoch": epoch, "random": torch.get_rng_state()}
        state |= {"trainee": trainee.state_dict(), "optimiser": optimiser.state_dict()}
        save(path, state)
    print(
        f"{variant}: {len(train)} rows on {device}; kept epoch {state['best_epoch']} of {epochs}, "
        f"with a validation loss of {state['best_loss']:.4f}"
    )


def load_fitted(work: Path, variant: Variant) -> Fitted:
    path = _checkpoint_path(work, variant)
    if not path.exists():
        raise UsageError(f"{path} is missing; run `defectbot train fit`")
    state = torch.load(path, "cpu")
    vocabulary, config = Vocabulary.from_json(state["vocabulary"]), ModelConfig.from_json(state["config"])
    network = Network(config, vocabulary)
    network.load_state_dict(state["best"])
    return Fitted(network.eval(), vocabulary, config)


def _train_epoch(trainee: Trainee, optimiser: torch.optim.Optimizer, data: Batch) -> None:
    trainee.train()
    for indices in torch.split(torch.randperm(len(data.rule)), BATCH_SIZE):
        penalty = trainee.network.fact_weights.square().sum() / (2 * FACT_WEIGHT_VARIANCE)
        loss = trainee.loss(data[indices]) / BATCH_SIZE + penalty / len(data.rule)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()


def _calibrated_loss(network: Network, data: Batch) -> float:
    """Mining sets its own share of defects, so an epoch is judged after calibration, as in export."""
    with torch.no_grad():
        logits = network.eval()(data.contexts, data.facts, data.rule)
    margins = logits.gather(1, data.rule.unsqueeze(1)).squeeze(1) - logits[:, 0]
    total = 0.0
    for rule in set(data.rule.tolist()):
        own, defects = margins[data.rule == rule], data.target[data.rule == rule] != 0
        slope, intercept = platt(list(zip(own.tolist(), defects.tolist(), strict=True)))
        total += float(nn.functional.softplus((slope * own + intercept) * (1 - 2 * defects.float())).sum())
    return total / len(data.rule)


def _weight(row: Row) -> float:
    if row.source is Source.LONG_LIVED and row.site.rule == DEAD_STORE:
        return LONG_LIVED_DEAD_STORE_WEIGHT
    return SOURCE_WEIGHTS[row.source] * row.votes


def _inputs(train: Sequence[Row], variant: Variant) -> tuple[Vocabulary, ModelConfig]:
    """A variant is the one network with some of its inputs withheld."""
    facts = (
        ()
        if variant is Variant.CONTEXTS
        else tuple(sorted({name for row in train for name in row.site.facts}))
    )
    if variant is Variant.LOGISTIC:
        return Vocabulary((), ()), ModelConfig((CLEAN, *RULES), facts, 0, {"members": 0}, {})
    contexts = {(row.project, context) for row in train for context in row.site.contexts[:MAX_CONTEXTS]}
    tokens = _widespread(
        ((project, leaf) for project, c in contexts for leaf in (c.start, c.end)), MAX_TOKENS
    )
    paths = _widespread(((project, context.path) for project, context in contexts), MAX_PATHS)
    return Vocabulary(tokens, paths), ModelConfig((CLEAN, *RULES), facts, MAX_CONTEXTS, SIZES, {})


def _widespread(uses: Iterable[tuple[str, str]], limit: int) -> list[str]:
    """Of (project, entry) pairs, the entries that the most projects use."""
    projects = Counter(entry for _, entry in set(uses))
    ranked = sorted(projects, key=lambda entry: (-projects[entry], entry))
    return [entry for entry in ranked[:limit] if projects[entry] >= MIN_PROJECTS_OF_AN_ENTRY]


def _stamp(training_set: Batch, validation_set: Batch, settings: tuple[object, ...]) -> str:
    """A checkpoint is resumed only with the data, settings and code that began it."""
    digest = hashlib.sha256(repr(settings).encode())
    for source in (Path(__file__), Path(__file__).with_name("network.py")):
        digest.update(source.read_bytes())
    for tensor in (*vars(training_set).values(), *vars(validation_set).values()):
        digest.update(tensor.numpy().tobytes())
    return digest.hexdigest()


def _checkpoint_path(work: Path, variant: Variant) -> Path:
    return work / "fit" / f"{variant}.pt"
