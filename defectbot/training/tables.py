"""Figures as Markdown."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

Z_95 = 1.96


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    centre = (hits + Z_95**2 / 2) / (total + Z_95**2)
    radius = Z_95 * math.sqrt(hits * (total - hits) / total + Z_95**2 / 4) / (total + Z_95**2)
    return max(centre - radius, 0.0), min(centre + radius, 1.0)


def share(hits: int, total: int) -> str:
    """A proportion with its counts and its 95% interval."""
    if not total:
        return "n/a"
    low, high = wilson_interval(hits, total)
    return f"{hits / total:.0%} ({hits}/{total}; {low * 100:.0f}-{high:.0%})"
