"""Pictures of code, as the paper draws them and as people do, and pictures of other things."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from random import Random
from typing import NamedTuple
from zlib import crc32

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from pygments.styles import get_all_styles, get_style_by_name

from defectbot.identify.reader import NOT_ASCII
from defectbot.training.pictures.fonts import Family, font_of

SNIPPET_LINES = 32
PAPER_PIXELS, PAPER_FONT_SIZE = 399, 10
MAX_COLUMNS = 100
HELD_OUT_THEMES = (
    "dracula",
    "github-dark",
    "gruvbox-light",
    "nord",
    "one-dark",
    "solarized-light",
    "vs",
    "xcode",
)

_PIECE = re.compile(r'\w+|"[^"]*"|[^\w\s]+')


class Row(NamedTuple):
    text: str
    bounds: list[float]
    """Where each character starts, and the last one ends."""
    centre: float


class Drawing(NamedTuple):
    picture: Image.Image
    rows: list[Row]
    pitch: float
    is_monospaced: bool = True


def snippet(text: bytes, chance: Random) -> list[str]:
    lines = text.decode(errors="replace").strip("\n").split("\n")
    start = chance.randrange(max(len(lines) - SNIPPET_LINES, 0) + 1)
    cut = (line.expandtabs(4)[:MAX_COLUMNS].rstrip() for line in lines[start : start + SNIPPET_LINES])
    return ["".join(each for each in line if each.isprintable()) for line in cut]


def as_published(lines: Sequence[str], font_file: str) -> Drawing:
    """White on black, in one font."""
    picture, pitch = Image.new("RGB", (PAPER_PIXELS, PAPER_PIXELS)), PAPER_PIXELS / SNIPPET_LINES
    rows = [
        _write(picture, line, 1, (number + 0.5) * pitch, [(font_file, "white")], PAPER_FONT_SIZE)
        for number, line in enumerate(lines)
    ]
    return Drawing(picture, rows, pitch)


def as_people_do(lines: Sequence[str], family: Family, chance: Random, is_monospaced: bool = True) -> Drawing:
    background, colours = chance.choice(_themes())
    size = chance.choice([10, 11, 12, 13, 14, 15, 16, 18, 22, 28])
    pitch, usual = (
        size * chance.uniform(1.1, 1.75),
        chance.choice([family.files[0], chance.choice(family.files)]),
    )
    pens = [
        (usual if chance.random() < 0.85 else chance.choice(family.files), colour)
        for colour in chance.choices(colours, k=chance.choice([1, 6, 6]))
    ]
    first = chance.choice([1, chance.randrange(2000)]) if chance.random() < 0.25 else None
    if first:
        gap = " " * chance.randint(1, 3)
        lines = [f"{first + number:4}{gap}{line}".rstrip() for number, line in enumerate(lines)]
    margin = round(size * chance.uniform(0.3, 3))
    width = 2 * margin + round(max(map(len, lines)) * font_of(usual, size).getlength("n"))
    picture = Image.new("RGB", (width, 2 * margin + round(len(lines) * pitch)), background)
    _furnish(picture, margin, pitch, chance)
    rows = [
        _write(picture, line, margin, margin + (number + 0.5) * pitch, pens, size)
        for number, line in enumerate(lines)
    ]
    return _worn(Drawing(picture, rows, pitch, is_monospaced), chance, size)


def figure(chance: Random) -> Drawing:
    """A plot, a diagram or something like a photograph, in which there is nothing to read."""
    background, colours = chance.choice(_themes())
    width, height = chance.randint(200, 500), chance.randint(100, 300)
    picture = Image.new("RGB", (width, height), background)
    noise = np.random.default_rng(chance.getrandbits(32))
    for _ in range(chance.choice([0, 0, 1, 3])):
        grain = chance.choice([1, 2, 3, 5, 9, 30])
        cells = noise.integers(0, 256, (height // grain, width // grain, chance.choice([1, 3])), np.uint8)
        layer = Image.fromarray(cells.squeeze()).convert("RGB").resize(picture.size, chance.choice([0, 3]))
        picture = Image.blend(picture, layer, chance.uniform(0.3, 1))
    pen = ImageDraw.Draw(picture)
    for _ in range(chance.randint(2, 25)):
        (left, right), (top, bottom) = (sorted(chance.sample(range(each), 2)) for each in (width, height))
        colour, thickness, kind = chance.choice(colours), chance.randint(1, 3), chance.randrange(5)
        if kind < 2:
            shape = pen.ellipse if kind else pen.rectangle
            shape((left, top, right, bottom), chance.choice([None, None, *colours[:2]]), colour, thickness)
        elif kind == 2:
            steps = accumulate((chance.gauss(0, 6) for _ in range(width)), initial=top)
            pen.line(
                list(zip(range(0, width, chance.randint(2, 20)), steps, strict=False)), colour, thickness
            )
        else:
            pen.line((left, top, right, chance.choice([top, bottom])), colour, thickness)
    pitch = chance.uniform(8, 50)
    rows = [Row("", [0], (number + 0.5) * pitch) for number in range(int(height / pitch))]
    return _worn(Drawing(picture, rows, pitch), chance, 16)


def _write(
    picture: Image.Image, line: str, left: float, centre: float, pens: Sequence[tuple[str, str]], size: float
) -> Row:
    """A word keeps its pen, as a keyword keeps its colour."""
    font, canvas = font_of(pens[0][0], size), ImageDraw.Draw(picture)
    bounds, baseline = [left], round(centre + 0.3 * size)
    for piece in re.finditer(rf"\s+|{_PIECE.pattern}", line):
        file, colour = pens[crc32(piece[0].encode()) % len(pens)]
        if not piece[0].isspace():
            font = font_of(file, size)
            canvas.text((bounds[-1], baseline), piece[0], colour, font, "ls")
        for character in piece[0]:
            bounds.append(bounds[-1] + _advance(str(font.path), size, character))
    return Row(re.sub(r"[^ -~]", NOT_ASCII, line), bounds, centre)


@cache
def _advance(file: str, size: float, character: str) -> float:
    return font_of(file, size).getlength(character)


def _furnish(picture: Image.Image, margin: int, pitch: float, chance: Random) -> None:
    """An editor's highlighted lines, guides and frame."""
    pen, width, height = ImageDraw.Draw(picture, "RGBA"), *picture.size
    for _ in range(chance.choice([0, 0, 1, 3])):
        tint = (*(chance.randrange(256) for _ in range(3)), chance.randint(15, 50))
        x, y = chance.randrange(width), margin + pitch * chance.randrange(SNIPPET_LINES)
        pen.rectangle(chance.choice([(0, y, width, y + pitch), (0, 0, x / 4, height)]), tint)
    for _ in range(chance.choice([0, 0, 2])):
        x = chance.randrange(width)
        pen.line((x, 0, x, height), (128, 128, 128, 70))
    if chance.random() < 0.2:
        colour = tuple(chance.randrange(256) for _ in range(3))
        pen.rectangle((0, 0, width, height), None, colour, chance.randint(1, max(margin * 2 // 3, 1)))


def _worn(drawing: Drawing, chance: Random, size: float) -> Drawing:
    """Scaled, blurred and compressed, but still legible."""
    picture, scale = drawing.picture, chance.choice([1, 1, chance.uniform(max(9 / size, 0.5), 1.3)])
    picture = picture.resize(
        (round(picture.width * scale), round(picture.height * scale)), chance.choice([2, 3])
    )
    if chance.random() < 0.15:
        picture = picture.filter(ImageFilter.GaussianBlur(chance.uniform(0.2, 0.05 * size * scale)))
    if chance.random() < 0.3:
        content = io.BytesIO()
        picture.save(content, "JPEG", quality=chance.randint(40, 90))
        picture = Image.open(content).convert("RGB")
    rows = [Row(text, [x * scale for x in bounds], centre * scale) for text, bounds, centre in drawing.rows]
    return drawing._replace(picture=picture, rows=rows, pitch=drawing.pitch * scale)


@cache
def _themes() -> list[tuple[str, list[str]]]:
    """Pygments' backgrounds, light and dark, each with the colours that show on it."""
    themes = [("#000000", ["#ffffff"]), ("#ffffff", ["#000000"])]
    for name in sorted(set(get_all_styles()) - set(HELD_OUT_THEMES)):
        style = get_style_by_name(name)
        background = style.background_color or "#ffffff"
        behind = np.array(Image.new("RGB", (1, 1), background))[0, 0].astype(int)
        colours = sorted({f"#{each['color']}" for _, each in style if each["color"]})
        if visible := [each for each in colours if np.abs(list(bytes.fromhex(each[1:])) - behind).max() > 60]:
            themes += [(background, visible)] * (3 if behind.mean() < 128 else 1)
    return themes
