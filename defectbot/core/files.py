"""Reads and writes the files that a user names, with errors that say which."""

from __future__ import annotations

import os
from pathlib import Path

from defectbot.core.errors import UsageError


def read_file(path: Path, name: str | None = None) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"{name or path}: cannot be read: {error.strerror}") from error


def write_atomically(path: Path, content: bytes) -> None:
    """An interrupted write leaves the old file whole. A symlink in its place is replaced, not followed."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must stay what it is
            path.write_bytes(content)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            if path.is_file():
                partial.chmod(path.stat().st_mode)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from error
