"""The fonts of this machine that can draw code or prose."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import ImageFont

from defectbot.core.errors import UsageError

HELD_OUT = re.compile(r"JetBrains Mono|Go Mono|mononoki|Inconsolata")
"""Never trained on, so that screenshots in them measure unseen fonts."""
_NOT_LETTERS = re.compile(
    r"(?i)OCR|symbol|dingbat|D050000L|Z003|math|cm[a-z]{1,3}10|STIX(Size|NonUni)|awesome|Last Resort"
)


class Family(NamedTuple):
    name: str
    files: list[str]
    """The upright, regular one first."""


class Fonts(NamedTuple):
    monospaced: list[Family]
    proportional: list[Family]

    @classmethod
    def under(cls, folder: Path) -> Fonts:
        found: defaultdict[tuple[bool, str], list[tuple[bool, str]]] = defaultdict(list)
        for file in sorted(map(str, folder.rglob("*.[ot]tf"))):
            with suppress(OSError):
                font = font_of(file, 40)
                name, style = (each or "" for each in font.getname())
                shapes = {bytes(font.getmask(each)) for each in "aeE{[~\uffff"}
                if len(shapes) == 7 and not HELD_OUT.search(name) and not _NOT_LETTERS.search(name):
                    is_monospaced = font.getlength("i") == font.getlength("W")
                    is_plain = style in ("Regular", "Book", "Medium", "Roman", "Normal")
                    found[is_monospaced, name.split()[0]].append((not is_plain, file))
        fonts = cls([], [])
        for (is_monospaced, name), files in found.items():
            fonts[not is_monospaced].append(Family(name, [file for _, file in sorted(files)]))
        if not all(fonts):
            raise UsageError(f"{folder} must hold monospaced and proportional fonts")
        return fonts


@lru_cache(64)
def font_of(file: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)
