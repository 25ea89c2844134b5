"""Tokens that remember where they were written."""

from __future__ import annotations

import re
from collections.abc import Sequence

Token = tuple[str, int]
"""Its text and its offset in the file. A token from a macro's body has `~offset` of the macro's use."""

STRING = '""'
KEYWORDS = frozenset(
    """auto bool break case catch char class co_await co_return co_yield const constexpr continue default
    delete do double else enum extern float for goto if inline int long new operator register return short
    signed sizeof static struct switch template this throw try typedef typename union unsigned using void
    volatile while""".split()  # noqa: SIM905
)

_TOKEN = re.compile(
    r"""(?:u8|[uUL])?(?:R?"\ *"|'(?:[^'\\\n]|\\.){1,10}')
      | \.?\d(?:[eEpP][+-]|'?[\w.])*
      | [\w$\ufffd]+
      | \.\.\.|<=>|<<=|>>=|->\*?|\+\+|--|<<|>>|&&|\|\||::|\#\#|[-+*/%&|^!=<>]=|\S""",
    re.VERBOSE,
)
_ESCAPES = {"0": 0, "a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "e": 27}
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")


def tokenise(code: str, start: int, end: int) -> list[Token]:
    """The tokens of masked code. Every string is `""` and every character literal is its number."""
    return [
        (text if (text := match[0])[-1] not in "\"'" else _literal(text), match.start())
        for match in _TOKEN.finditer(code, start, end)
    ]


def words(code: str) -> list[str]:
    """The texts alone, with literals as they stand in the masked code."""
    return [STRING if text[-1] == '"' else text for text in _TOKEN.findall(code)]


def token_length(code: str, offset: int) -> int:
    match = _TOKEN.match(code, offset)
    return len(match[0]) if match else 1


def _literal(text: str) -> str:
    if text[-1] == '"':
        return STRING
    content = text[text.index("'") + 1 : -1]
    if len(content) == 1:
        return str(ord(content) % 128 if ord(content) < 256 else ord(content))
    if number := re.fullmatch(r"\\(?:x([\da-fA-F]+)|([0-7]+))", content):
        return str(int(number[1], 16) if number[1] else int(number[2], 8))
    if len(content) == 2 and content[0] == "\\":
        return str(_ESCAPES.get(content[1], ord(content[1]) % 128))
    return str(int.from_bytes(content.encode()))


def is_name(text: str) -> bool:
    return text.isidentifier() and text not in KEYWORDS


def written_at(token: Token) -> int:
    """The offset of the token, or of the macro use that produced it."""
    offset = token[1]
    return offset if offset >= 0 else ~offset


def closer(tokens: Sequence[Token], opening: int) -> int:
    """The index of the bracket that closes the one at `opening`, or the last index if none does."""
    depth = 0
    for index in range(opening, len(tokens)):
        text = tokens[index][0]
        if text in _OPENING:
            depth += 1
        elif text in _CLOSING:
            depth -= 1
            if depth == 0:
                return index
    return len(tokens) - 1


def integer(text: str) -> int | None:
    """The value of an integer literal, or of a floating one that is whole."""
    match = re.fullmatch(r"([-+]?)\s*(0[xX][\da-fA-F']+|0[bB][01']+|\d[\d']*)(?:\.0*[fF]?)?[uUlLzZ]*", text)
    if not match or len(text) > 80:
        return None
    digits = match[2].replace("'", "")
    value = int(digits, 8) if re.fullmatch("0[0-7]+", digits) else int(digits, 10 if digits.isdigit() else 0)
    return -value if match[1] == "-" else value
