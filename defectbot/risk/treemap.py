"""A ranking as one HTML page with no script and no outside resource: area is lines, colour is risk."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from defectbot.report import printable
from defectbot.risk.ranking import Ranked

WIDTH, HEIGHT, TITLE_HEIGHT = 1200, 700, 15
CHARACTER_WIDTH = 6.7

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Defect risk</title>
<style>
body {{ font: 15px system-ui, sans-serif; max-width: 1200px; margin: 1em auto; padding: 0 1em }}
svg {{ width: 100%; font: 11px monospace }}
rect {{ stroke: white }}
a:hover rect, a:focus rect {{ stroke: black }}
table {{ border-collapse: collapse; margin-top: 1em }}
td, th {{ padding: 2px 10px; text-align: left }}
td:nth-child(2) {{ overflow-wrap: anywhere; width: 45% }}
tr:target {{ background: #ffe9a8 }}
</style>
<h1>Defect risk</h1>
<p>Area is lines of code. Colour runs from pale at 0% to dark red at {highest:.0%}.
Click a box for its reasons.</p>
<svg viewBox="0 0 {width} {height}" aria-label="Treemap of the table below">
{boxes}
</svg>
<table>
<tr><th>Risk<th>Where<th>Lines<th>Why
{rows}
</table>
{skips}
</html>
"""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


_Item = tuple[tuple[str, ...], int]
"""The names that lead to an entry, and its place in the ranking."""


def place_of(entry: Ranked) -> str:
    return f"{entry.path}:{entry.line} {entry.function}" if entry.function else entry.path


def page(ranking: Sequence[Ranked], skipped: Mapping[str, str]) -> str:
    items = [
        ((*each.path.split("/"), *([f"{each.function}:{each.line}"] if each.function else [])), number)
        for number, each in enumerate(ranking)
    ]
    rows = (
        f'<tr id="r{number}"><td>{each.probability:.1%}<td>{_text(place_of(each))}<td>{each.lines}'
        f"<td>{_text('; '.join(each.reasons))}"
        for number, each in enumerate(ranking)
    )
    return _PAGE.format(
        highest=ranking[0].probability if ranking else 1,
        width=WIDTH,
        height=HEIGHT,
        boxes="\n".join(_drawn(ranking, items, Box(0, 0, WIDTH, HEIGHT))),
        rows="\n".join(rows),
        skips="\n".join(f"<p>Skipped {_text(f'{path}: {why}')}</p>" for path, why in sorted(skipped.items())),
    )


def squarified(sizes: Sequence[int], box: Box) -> Iterator[Box]:
    """Bruls, Huizing and van Wijk: a strip grows while that makes it squarer. The largest come first."""
    start, left = 0, sum(sizes)
    while start < len(sizes):
        x, y, width, height = box
        short, long = sorted((width, height))
        end, total, worst = start, 0, float("inf")
        while end < len(sizes):
            grown = total + sizes[end]
            shape = long * grown**2 / (short * left)
            if (ratio := max(shape / sizes[end], sizes[start] / shape)) > worst:
                break
            end, total, worst = end + 1, grown, ratio
        thickness, offset = long * total / left, 0.0
        for size in sizes[start:end]:
            length = short * size / total
            yield (
                Box(x, y + offset, thickness, length)
                if width >= height
                else Box(x + offset, y, length, thickness)
            )
            offset += length
        if width >= height:
            box = Box(x + thickness, y, width - thickness, height)
        else:
            box = Box(x, y + thickness, width, height - thickness)
        start, left = end, left - total


def _drawn(ranking: Sequence[Ranked], items: Sequence[_Item], box: Box) -> Iterator[str]:
    groups = defaultdict(list)
    for names, number in items:
        groups[names[0], number if len(names) == 1 else None].append((names[1:], number))
    sizes = {key: sum(ranking[number].lines for _, number in group) for key, group in groups.items()}
    keys = sorted(groups, key=lambda key: -sizes[key])
    for key, own in zip(keys, squarified([sizes[key] for key in keys], box), strict=True):
        (name, leaf), inside = key, groups[key]
        if leaf is not None:
            yield _leaf(ranking, leaf, name, own)
            continue
        while all(len(names) > 1 and names[0] == inside[0][0][0] for names, _ in inside):
            name, inside = f"{name}/{inside[0][0][0]}", [(names[1:], number) for names, number in inside]
        if min(own.width, own.height) > 3 * TITLE_HEIGHT:
            yield _labelled(own, "#4a5160", "white", name)
            own = Box(own.x + 2, own.y + TITLE_HEIGHT, own.width - 4, own.height - TITLE_HEIGHT - 2)
        yield from _drawn(ranking, inside, own)


def _leaf(ranking: Sequence[Ranked], number: int, name: str, box: Box) -> str:
    entry = ranking[number]
    heat = entry.probability / (ranking[0].probability or 1)
    colour = f"hsl({45 - 45 * heat:.0f} 85% {93 - 55 * heat:.0f}%)"
    title = "\n".join(map(_text, [f"{place_of(entry)}: {entry.probability:.1%}", *entry.reasons]))
    shape = _labelled(box, colour, "white" if heat > 0.75 else "black", name)
    return f'<a href="#r{number}"><title>{title}</title>{shape}</a>'


def _labelled(box: Box, fill: str, ink: str, name: str) -> str:
    x, y, width, height = (f"{each:.1f}" for each in box)
    shape = f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>'
    room = int((box.width - 4) / CHARACTER_WIDTH)
    if room < 4 or box.height < TITLE_HEIGHT:
        return shape
    label = name if len(name) <= room else name[: room - 1] + "…"
    return f'{shape}<text x="{x}" y="{y}" dx="3" dy="11" fill="{ink}">{_text(label)}</text>'


def _text(text: str) -> str:
    return escape(printable(text))
