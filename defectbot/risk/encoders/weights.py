"""A torch network's weights as plain arrays, and back."""

from __future__ import annotations

from typing import TypeVar

import torch
from torch import nn

from defectbot.risk.arrays import Arrays

Network = TypeVar("Network", bound=nn.Module)


def arrays_of(network: nn.Module) -> Arrays:
    return {name: weights.cpu().half().numpy() for name, weights in network.state_dict().items()}


def with_arrays(network: Network, arrays: Arrays) -> Network:
    network.load_state_dict({name: torch.tensor(arrays[name]) for name in network.state_dict()})
    return network.requires_grad_(False)
