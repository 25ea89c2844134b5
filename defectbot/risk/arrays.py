"""Everything that is learnt is a set of named arrays, so that storing it needs no pickle."""

from __future__ import annotations

import hashlib
import io
import zipfile
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]

MAX_UNPACKED_BYTES = 512 * 2**20


def packed(arrays: Arrays) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, **arrays)
    return content.getvalue()


def unpacked(content: bytes) -> Arrays:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MiB")
    with np.load(io.BytesIO(content), allow_pickle=False) as stored:
        return dict(stored)


def nested(name: str, arrays: Arrays) -> Arrays:
    return {f"{name}.{key}": array for key, array in arrays.items()}


def part(name: str, arrays: Arrays) -> Arrays:
    return {key.removeprefix(f"{name}."): each for key, each in arrays.items() if key.startswith(f"{name}.")}


def digest(parts: Iterable[str | Array]) -> str:
    total = hashlib.sha256()
    for each in parts:
        total.update(ascii(each).encode() if isinstance(each, str) else each.tobytes())
    return total.hexdigest()[:32]


def sigmoid(scores: Array) -> Array:
    shares: Array = 1 / (1 + np.exp(-np.clip(scores, -30, 30)))
    return shares
