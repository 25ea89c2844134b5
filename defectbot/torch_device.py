"""Where a network is fitted."""

import torch

from defectbot.core.device import Device
from defectbot.core.errors import UsageError


def torch_device(wanted: Device) -> torch.device:
    has_cuda = wanted is not Device.CPU and torch.cuda.is_available()
    if wanted is Device.CUDA and not has_cuda:
        raise UsageError("--device cuda: torch finds no GPU; `--device auto` falls back to the CPU")
    return torch.device("cuda" if has_cuda else "cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    """It is several times quicker where the hardware has it, and far slower where it is emulated."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
