"""Where the comments and statements of a source file lie. It needs no parse, so any text will do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

# Every alternative also accepts an unterminated form, so no text is scanned twice.
_TOKEN = re.compile(
    r"""
      //(?:[^\n\\]|\\\n?)*+
    | /\*.*?(?:\*/|\Z)
    | (?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]{0,16})\(.*?(?:\)(?P=delimiter)"|\Z)
    | "(?:[^"\\\n]|\\.)*+"?
    | '(?:[^'\\\n]|\\.)*+'?
    | \d(?:'?\w|\.)*+  # A digit separator does not open a character literal.
    | \w++ | :: | \\\n | \n | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_HEADS = frozenset({"if", "for", "while", "switch", "catch"})


class Token(NamedTuple):
    text: str
    line: int
    last_line: int
    column: int
    in_directive: bool

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(("//", "/*"))


class Comment(NamedTuple):
    text: str
    line: int
    subject: int | None
    """The line of code that it shares, or else the next one."""
    detached: bool
    """A blank line lies between it and its subject."""


class Layout:
    def __init__(self, text: str) -> None:
        tokens = list(_tokens(text))
        code = [token for token in tokens if not token.is_comment]
        self.code: dict[int, list[str]] = {}
        """The tokens that start or end on each line."""
        for token in code:
            for line in {token.line, token.last_line}:
                self.code.setdefault(line, []).append(token.text)
        self.comments = self._attach_comments(tokens)
        self._continued: dict[int, tuple[int, int]] = {}
        for statement in _statements([token for token in code if not token.in_directive]):
            first_line = statement[0].line
            for token in statement:
                if token.line > first_line:
                    self._continued[token.line] = (first_line, token.column + len(token.text))

    def first_line_of_statement(self, line: int, column: int) -> int:
        first_line, end_column = self._continued.get(line, (line, 0))
        return first_line if column < end_column else line

    def _attach_comments(self, tokens: list[Token]) -> list[Comment]:
        comments = []
        next_code: int | None = None
        next_line, detached = 0, False
        for token in reversed(tokens):
            if not token.is_comment:
                next_code, detached = token.line, False
            elif token.line in self.code:
                comments.append(Comment(token.text, token.line, token.line, detached=False))
            else:
                detached = detached or next_line > token.last_line + 1
                comments.append(Comment(token.text, token.line, next_code, detached))
            next_line = token.line
        return comments[::-1]


def _tokens(text: str) -> Iterator[Token]:
    line, line_start, in_directive = 1, 0, False
    for match in _TOKEN.finditer(text):
        token = match[0]
        breaks = token.count("\n")
        if token == "\n":
            in_directive = False
        elif token != "\\\n":
            in_directive = in_directive or token == "#"
            yield Token(token, line, line + breaks, match.start() - line_start + 1, in_directive)
        if breaks:
            line += breaks
            line_start = match.start() + token.rindex("\n") + 1


def _statements(code: list[Token]) -> Iterator[list[Token]]:
    """Splits code into simple statements. A label and the head of an `if` or a loop each count as one."""
    blocks = _braces_around_statements(code)
    statement: list[Token] = []
    depth = 0
    for index, token in enumerate(code):
        statement.append(token)
        if token.text in ("(", "[", "{"):
            depth += 1
        elif token.text in (")", "]", "}"):
            depth -= 1
        if index in blocks or _is_complete(statement, depth):
            yield statement
            statement, depth = [], 0
    if statement:
        yield statement


def _is_complete(statement: list[Token], depth: int) -> bool:
    first, last = statement[0].text, statement[-1].text
    if last == ";":
        return first != "for" or depth <= 0
    if depth > 0:
        return False
    if last == ":":
        return first == "case" or len(statement) == 2
    return last in ("}", "else", "do") or (last == ")" and first in _HEADS)


def _braces_around_statements(code: list[Token]) -> set[int]:
    """The indices of the opening braces that have a `;` inside, which sets a block apart from a list."""
    blocks: set[int] = set()
    undecided: list[int] = []
    for index, token in enumerate(code):
        if token.text == "{":
            undecided.append(index)
        elif token.text == "}" and undecided:
            undecided.pop()
        elif token.text == ";":
            blocks.update(undecided)
            undecided.clear()
    return blocks
