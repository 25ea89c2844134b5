"""Ways to turn a file into numbers. `history` and `labels` give named facts, the others a vector."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple, Protocol, cast

from defectbot.core.device import Device
from defectbot.risk.arrays import Array, Arrays
from defectbot.risk.sources import Document


class Examples(NamedTuple):
    documents: Sequence[Document]
    defective: Array


class ContentEncoder(Protocol):
    """A module of this package."""

    LEARNS_FROM_LABELS: bool

    def fit(self, examples: Examples, transformer: str, device: Device) -> Arrays: ...

    def reader(self, state: Arrays, device: Device) -> Callable[[Document], Array]:
        """What it returns raises `Unanalysable` for a file that it cannot read."""


def content_encoder(name: str) -> ContentEncoder:
    """Late, because each needs another part of the `risk` extra."""
    return cast(ContentEncoder, import_module(f"defectbot.risk.encoders.{name}"))
