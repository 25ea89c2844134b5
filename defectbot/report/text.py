"""Text as a terminal shows it: harmless, measured and coloured."""

import re
import unicodedata
from enum import StrEnum

# Controls, format characters (the bidirectional ones among them), surrogates and line separators.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
_WORKFLOW_COMMAND = re.compile(r"^[^\S\n]*::|##\[", re.MULTILINE)


class Style(StrEnum):
    BOLD = "1"
    RED = "1;31"
    YELLOW = "1;33"
    BLUE = "1;34"
    CYAN = "1;36"


def printable(text: str) -> str:
    """One line in which whatever could steer a terminal or mislead a reader is spelt out, as in `\\x1b`."""
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in _UNSAFE_CATEGORIES else character
        for character in text
    )


def inert(lines: str) -> str:
    """GitHub's runner obeys a line that starts with `::`, and `##[` anywhere in one."""
    return _WORKFLOW_COMMAND.sub(lambda match: match[0][:-1] + "\\" + match[0][-1], lines)


def plural(count: int, one: str, several: str = "") -> str:
    return f"{count} {one if count == 1 else several or f'{one}s'}"


def paint(text: str, style: Style, colour: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if colour else text


def width(text: str) -> int:
    """The number of cells that printable text fills."""
    return sum(
        2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me")
    )
