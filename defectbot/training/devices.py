"""Where a network is fitted."""

import torch

from defectbot.core.device import Device
from defectbot.core.errors import UsageError


def torch_device(wanted: Device) -> torch.device:
    has_cuda = wanted is not Device.CPU and torch.cuda.is_available()
    if wanted is Device.CUDA and not has_cuda:
        raise UsageError("--device cuda: torch finds no GPU; `--device auto` falls back to the CPU")
    return torch.device("cuda" if has_cuda else "cpu")
