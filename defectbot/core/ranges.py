"""Sets of integers as sorted, disjoint, closed intervals."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

Range = tuple[tuple[int, int], ...]

INFINITY = 1 << 200
ANYTHING: Range = ((-INFINITY, INFINITY),)
NOTHING: Range = ()
ZERO: Range = ((0, 0),)
NOT_ZERO: Range = ((-INFINITY, -1), (1, INFINITY))


def exactly(number: int) -> Range:
    return ((number, number),)


def single(numbers: Range) -> int | None:
    return numbers[0][0] if len(numbers) == 1 and numbers[0][0] == numbers[0][1] else None


def satisfying(operator: str, bound: int) -> Range:
    """Every `x` for which `x operator bound` holds."""
    if operator in ("==", "!="):
        return exactly(bound) if operator == "==" else complement(exactly(bound))
    if operator in ("<", "<="):
        return ((-INFINITY, bound - (operator == "<")),)
    return ((bound + (operator == ">"), INFINITY),)


def merged(intervals: Iterable[tuple[int, int]]) -> Range:
    result: list[tuple[int, int]] = []
    for low, high in sorted(intervals):
        if result and low <= result[-1][1] + 1:
            result[-1] = result[-1][0], max(high, result[-1][1])
        else:
            result.append((low, high))
    return tuple(result)


@lru_cache(maxsize=4096)
def complement(numbers: Range) -> Range:
    lows = [-INFINITY, *(high + 1 for _, high in numbers)]
    highs = [*(low - 1 for low, _ in numbers), INFINITY]
    return tuple((low, high) for low, high in zip(lows, highs, strict=True) if low <= high)


@lru_cache(maxsize=4096)
def union(left: Range, right: Range) -> Range:
    return merged(left + right)


@lru_cache(maxsize=4096)
def intersection(left: Range, right: Range) -> Range:
    return complement(union(complement(left), complement(right)))


def difference(left: Range, right: Range) -> Range:
    return intersection(left, complement(right))
