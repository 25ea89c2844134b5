"""Text as hashes of its tokens, of their pairs, of its words in lower case, and of runs of shapes."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

_NOT_ASCII = 128
_PLACES_IN_A_WORD = 16
_SHAPE_RUNS = (3, 5)


class Kind(IntEnum):
    """The last two bits of a hash."""

    TOKEN = 0
    PAIR = 1
    SHAPES = 2
    ANY_CASE = 3


def _mixed(numbers: Hashes) -> Hashes:
    numbers = (numbers ^ (numbers >> 16)) * np.uint32(0x7FEB352D)
    numbers = (numbers ^ (numbers >> 15)) * np.uint32(0x846CA68B)
    return numbers ^ (numbers >> np.uint32(16))


def _shape_of(byte: int) -> int:
    character = chr(min(byte, _NOT_ASCII))
    is_word = character.isalnum() or character == "_"
    return ord("0" if character.isdigit() else "A" if character.isupper() else "a" if is_word else character)


_SHAPES = np.array([_shape_of(byte) for byte in range(256)], np.uint32)
_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_IS_WORD = np.isin(_SHAPES, list(b"0Aa"))
_BYTE_HASHES = _mixed(np.arange(1, 256 * _PLACES_IN_A_WORD + 1, dtype=np.uint32))
_ONE_SYMBOL = bytes(min(byte, _NOT_ASCII) for byte in range(256))
_UNCOUNTED = bytes(range(0x80, 0xC0)) + b"\r"
"""The bytes that continue a character of UTF-8, and the CR of a line's end."""


def hashes(content: bytes, with_layout: bool = True) -> Hashes:
    """A token is a word or one mark. With layout, so is a line's end, and the other kinds count too."""
    text = np.frombuffer(content.translate(_ONE_SYMBOL, _UNCOUNTED), np.uint8)
    is_space = (text <= ord(" ")) & ~((text == ord("\n")) & with_layout)
    is_word = _IS_WORD[text]
    is_start = ~is_space
    is_start[1:] &= ~(is_word[1:] & is_word[:-1])
    starts = np.flatnonzero(is_start)
    if not starts.size:
        return np.zeros(0, np.uint32)
    positions = np.arange(text.size)
    places = (positions - np.maximum.accumulate(positions * is_start)) % _PLACES_IN_A_WORD

    def tokens_of(letters: NDArray[np.uint8]) -> Hashes:
        sums: Hashes = np.add.reduceat(
            _BYTE_HASHES[places * 256 + letters] * ~is_space, starts, dtype=np.uint32
        )
        return sums

    tokens = tokens_of(text)
    found = [(Kind.TOKEN, tokens), (Kind.PAIR, _runs(tokens, 2))]
    if with_layout:
        spaced_shapes = _mixed(_SHAPES[text[starts]] * 2 + (is_space[starts - 1] & (starts > 0)))
        found += [(Kind.SHAPES, _runs(spaced_shapes, length)) for length in _SHAPE_RUNS]
        found.append((Kind.ANY_CASE, tokens_of(_LOWER_CASE[text])[_IS_WORD[text[starts]]]))
    return np.concatenate([_mixed(each) << 2 | np.uint32(kind) for kind, each in found])


def _runs(tokens: Hashes, length: int) -> Hashes:
    runs = tokens
    for offset in range(1, length):
        runs = _mixed(runs[:-1]) + tokens[offset:]
    return runs


def entries_of(found: Hashes, vocabulary: Hashes) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The places in a sorted vocabulary of the hashes that it holds, and how often each occurs."""
    distinct, counts = np.unique(found, return_counts=True)
    places = np.searchsorted(vocabulary, distinct) % len(vocabulary)
    is_known = vocabulary[places] == distinct
    return places[is_known].astype(np.int64), counts[is_known].astype(np.float32)


def weights_of(counts: NDArray[np.float32]) -> NDArray[np.float32]:
    """Of unit length, and damped so that a table of numbers does not drown the code around it."""
    damped = np.log1p(counts)
    damped /= max(float(np.linalg.norm(damped)), 1.0)
    return damped
