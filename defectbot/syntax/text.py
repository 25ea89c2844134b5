"""Source text, and a copy of it in which comments and literals cannot be mistaken for code."""

from __future__ import annotations

import re
from bisect import bisect_right

from defectbot.core.errors import Unanalysable

MAX_FILE_BYTES = 32 * 2**20

_NOT_CODE = re.compile(
    r"""/(?:\*.*?(?:\*/|\Z)|/(?:[^\n\\]|\\.?)*+)
      | "(?:(?<=R")([^\s()\\"]{0,16})\(.*?(?:\)\1"|\Z)|(?:[^"\\\n]|\\.)*+"?)
      | '(?:(?<!\d')|(?<=u8'))(?:[^'\\\n]|\\.){1,10}'
      | \\[ \t]*\n""",
    re.DOTALL | re.VERBOSE,
)
# Punctuation in a character literal moves up by 128, where no scanner sees it but its value survives.
_HIDDEN_PUNCTUATION = {ord(mark): ord(mark) + 128 for mark in '{}()[]<>;,:=#"&*\n'}


def decode(content: bytes) -> str:
    """Text with LF line ends. A stray byte becomes one character, so columns stay right."""
    if len(content) > MAX_FILE_BYTES:
        raise Unanalysable(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    if b"\0" in content:
        raise Unanalysable("holds NUL bytes, so it is binary or UTF-16; save it as UTF-8")
    if content.startswith(b"version https://git-lfs"):
        raise Unanalysable("is a Git LFS pointer, not source")
    return as_text(content)


def as_text(content: bytes) -> str:
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    # git counts only LF, so a stray CR must not move the lines below it.
    return text.replace("\r", "\n" if text.count("\r") > text.count("\n") else " ")


def mask(text: str) -> str:
    """`text` at the same length, without comments, line continuations or the content of strings."""
    return _NOT_CODE.sub(_blank, text)


def _blank(match: re.Match[str]) -> str:
    found = match[0]
    if found[0] == "'":
        return found.translate(_HIDDEN_PUNCTUATION)
    if found[0] == '"' and len(found) > 1:
        return '"' + " " * (len(found) - 2) + '"'
    return " " * len(found)


class Lines:
    """Turns offsets into lines and columns, both counted from 1."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def line(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def text_of(self, text: str, line: int) -> str:
        start = self._starts[line - 1]
        return text[start : self._starts[line] - 1] if line < len(self._starts) else text[start:]

    def position(self, offset: int) -> tuple[int, int]:
        line = self.line(offset)
        return line, offset - self._starts[line - 1] + 1
