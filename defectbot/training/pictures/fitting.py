"""Fine-tunes the reader, the head first and then all layers, each over one cycle, and exports it."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from defectbot.core.errors import UsageError
from defectbot.core.files import write_atomically
from defectbot.identify.reader import NETWORK_FILE
from defectbot.identify.strips import HEIGHT
from defectbot.torch_device import has_fast_bfloat16
from defectbot.training.checkpoints import resumed, save
from defectbot.training.export import OPSET, quantised, require_shippable
from defectbot.training.pictures.crops import WIDTH, Crop, Crops
from defectbot.training.pictures.network import LineNetwork

FITTED_FILE = "pictures/fitted.pt"
BATCH_SIZE = 32
LEARNING_RATE = 3e-3
SHARE_FOR_THE_HEAD = 0.04
_WARM_UP = 0.15


def fit(crops: Crops, pretrained: str, work: Path, rounds: int, steps: int, device: torch.device) -> None:
    """Each round draws new pictures, and ends in a checkpoint."""
    torch.manual_seed(0)
    network = LineNetwork(pretrained).to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.train().parameters(), LEARNING_RATE, weight_decay=0.02, fused=True)

    def run_round(number: int) -> None:
        drawn, losses = crops.drawn(steps * BATCH_SIZE, Random(number)), []
        for step in range(steps):
            progress = (number * steps + step + 0.5) / (rounds * steps)
            rest = (progress - SHARE_FOR_THE_HEAD) / (1 - SHARE_FOR_THE_HEAD)
            network.trunk.requires_grad_(rest > 0)
            optimiser.param_groups[0]["lr"] = _one_cycle(rest if rest > 0 else progress / SHARE_FOR_THE_HEAD)
            optimiser.zero_grad()
            loss = _loss(network, drawn[step * BATCH_SIZE : (step + 1) * BATCH_SIZE], device)
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), 20)
            optimiser.step()
            losses.append(loss.item())
        tqdm.write(f"round {number + 1}: loss {np.mean(losses):.3f}")

    resumed(work / "pictures/round.pt", (pretrained, rounds, steps), network, optimiser, rounds, run_round)
    save(work / FITTED_FILE, {"pretrained": pretrained, "network": network.cpu().state_dict()})


def export(work: Path, folder: Path) -> None:
    if not (work / FITTED_FILE).exists():
        raise UsageError(f"{work / FITTED_FILE} is missing; run `defectbot train-pictures fit`")
    fitted = torch.load(work / FITTED_FILE, "cpu")
    network = LineNetwork(fitted["pretrained"])
    network.load_state_dict(fitted["network"])
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 1, HEIGHT, WIDTH),),
            content,  # type: ignore[arg-type]
            input_names=["strips"],
            output_names=["outputs"],
            dynamic_axes={"strips": {3: "width"}, "outputs": {2: "frames"}},
            opset_version=OPSET,
            dynamo=False,
        )
    model = quantised(content.getvalue())
    require_shippable(model)
    write_atomically(folder / NETWORK_FILE, model)
    print(f"{folder / NETWORK_FILE}: {len(model):,} bytes")


def _one_cycle(progress: float) -> float:
    height = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
    return LEARNING_RATE * (0.002 + (1 - math.cos(math.pi * height)) / 2)


def _loss(network: LineNetwork, crops: Sequence[Crop], device: torch.device) -> Tensor:
    strips = torch.from_numpy(np.stack([crop.ink for crop in crops]))[:, None].float().to(device)
    with torch.autocast(device.type, torch.bfloat16, has_fast_bfloat16(device)):
        outputs = network(strips)
    characters, monospace = outputs[:, :-1].float().log_softmax(1), outputs[:, -1].float()
    targets = torch.tensor(
        [each for crop in crops for each in crop.characters], dtype=torch.long, device=device
    )
    lengths = torch.tensor([len(crop.characters) for crop in crops], device=device)
    frames = torch.full_like(lengths, outputs.shape[2])
    reading = nn.functional.ctc_loss(
        characters.permute(2, 0, 1), targets, frames, lengths, reduction="sum", zero_infinity=True
    )
    # The font counts only in the frames that hold a character.
    truths = torch.tensor([float(crop.is_monospaced) for crop in crops], device=device)[:, None].expand_as(
        monospace
    )
    held = (1 - characters[:, 0].exp().detach()) * lengths.bool()[:, None]
    font = nn.functional.binary_cross_entropy_with_logits(monospace, truths, held, reduction="sum")
    return (reading + 0.3 * font) / len(crops)
