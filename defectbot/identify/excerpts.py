"""The parts of a file that each stage reads."""

from __future__ import annotations

import codecs

from defectbot.syntax.cpp_marks import unconditional_code
from defectbot.syntax.text import as_text

BYTES_READ = 2**20
"""Of a file, from its start."""
WINDOW_BYTES = 4096
_PRINTABLE = bytes([*b"\t\n\f\r\x1b", *range(0x20, 0x7F), *range(0x80, 0x100)])
_MAX_SHARE_UNPRINTABLE = 0.2


def is_text(content: bytes) -> bool:
    start = content[: 2 * WINDOW_BYTES]
    unprintable = len(start.translate(None, _PRINTABLE))
    return b"\0" not in start and unprintable <= _MAX_SHARE_UNPRINTABLE * len(start)


def plain(content: bytes) -> bytes:
    """The start, the middle and the end, as they would be saved with LF and no BOM."""
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if len(content) <= 4 * WINDOW_BYTES:
        return content
    middle = content[len(content) // 2 + WINDOW_BYTES // 2 :][:WINDOW_BYTES]
    return b"\n".join([content[: 2 * WINDOW_BYTES], middle, content[-WINDOW_BYTES:]])


def inner_lines(content: bytes) -> bytes:
    """Without the first and last line, where shebangs and modelines are, unless they are most of it."""
    text = plain(content).strip()
    inner = text[text.find(b"\n") : text.rfind(b"\n") + 1]
    return inner if 4 * len(inner) >= len(text) else text


def c_family_code(content: bytes) -> bytes:
    """Without comments, strings and what only C++ compiles, since C files hold C++ in all three."""
    text = as_text(content[: 64 * WINDOW_BYTES])
    return plain(" ".join(unconditional_code(text).split()).encode())
