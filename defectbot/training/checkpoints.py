"""Lets a network's training go on where it was interrupted."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn
from tqdm import tqdm

from defectbot.core.files import write_atomically


def resumed(
    path: Path,
    data: object,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    epochs: int,
    run_epoch: Callable[[int], None],
) -> None:
    """Runs the epochs that a checkpoint lacks, if it is of the same data and of the same package's code."""
    package = Path(run_epoch.__code__.co_filename).parent
    code = b"".join(file.read_bytes() for file in sorted(package.glob("*.py")))
    stamp, done = hashlib.sha256(ascii(data).encode() + code).hexdigest(), 0
    if path.exists() and (state := torch.load(path, "cpu"))["stamp"] == stamp:
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        torch.set_rng_state(state["random"])
        done = state["epochs"]
    for epoch in tqdm(range(done, epochs), desc="fit", unit="epoch", initial=done, total=epochs):
        run_epoch(epoch)
        state = {"stamp": stamp, "epochs": epoch + 1, "random": torch.get_rng_state()}
        save(path, state | {"network": network.state_dict(), "optimiser": optimiser.state_dict()})


def save(path: Path, state: object) -> None:
    buffer = io.BytesIO()
    torch.save(state, buffer)
    write_atomically(path, buffer.getvalue())
