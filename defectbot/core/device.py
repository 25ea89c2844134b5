"""Where a model runs."""

from enum import StrEnum


class Device(StrEnum):
    AUTO = "auto"
    """CUDA where it works, and otherwise the CPU."""
    CPU = "cpu"
    CUDA = "cuda"
