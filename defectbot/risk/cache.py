"""Results that are slow to make, a file each. A damaged or read-only folder only costs time."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from defectbot.core.errors import UsageError
from defectbot.core.files import write_atomically

LAYOUT = "1"
"""Raise it when an encoder would make something else of the same input."""


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / LAYOUT

    def get(self, key: str) -> bytes | None:
        with suppress(OSError):
            stored = (self._folder / key).read_bytes()
            if stored[:4] == crc32(stored[4:]).to_bytes(4):
                return stored[4:]
        return None

    def put(self, key: str, content: bytes) -> None:
        with suppress(UsageError):
            write_atomically(self._folder / key, crc32(content).to_bytes(4) + content)

    def made(self, key: str, make: Callable[[], bytes]) -> bytes:
        content = self.get(key)
        if content is None:
            self.put(key, content := make())
        return content
