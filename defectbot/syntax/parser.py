"""Runs tree-sitter on a function's tokens, within a repeatable bound on its work."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from tree_sitter import Language, Node, Parser, Point

from defectbot.core.errors import Unanalysable
from defectbot.syntax.tokens import Token

# tree-sitter reports progress once in 100 operations, and real code takes about 5 for each token.
_TOKENS_PER_REPORT = 2
_SPARE_REPORTS = 500
_CHUNK_BYTES = 2**16
MAX_OPEN_ANGLES = 300
"""Each may open a template. The parser keeps both readings, in memory that its progress does not show."""


@cache
def _parser(cpp: bool) -> Parser:
    if cpp:
        from tree_sitter_cpp import language
    else:
        from tree_sitter_c import language
    return Parser(Language(language()))


def parse(tokens: Sequence[Token], cpp: bool) -> Node:
    """Each token goes on a line of its own, so a node's row is the index of its first token."""
    source = "\n".join([text for text, _ in tokens]).replace("\ufffd", "_").encode()
    if cpp and source.count(b"<") > MAX_OPEN_ANGLES and _most_open_angles(tokens) > MAX_OPEN_ANGLES:
        raise Unanalysable(f"a statement has more than the limit of {MAX_OPEN_ANGLES} unclosed `<`")
    reports_left = _SPARE_REPORTS + len(tokens) // _TOKENS_PER_REPORT

    def read(offset: int, _: Point) -> bytes:
        return source[offset : offset + _CHUNK_BYTES]

    def past_bound(_offset: int, _has_error: bool) -> bool:
        nonlocal reports_left
        reports_left -= 1
        return reports_left < 0

    parser = _parser(cpp)
    try:
        return parser.parse(read, progress_callback=past_bound).root_node
    except ValueError:
        parser.reset()  # or the next parse would resume this one
        raise Unanalysable("parsing it takes more work than the limit allows") from None


def _most_open_angles(tokens: Sequence[Token]) -> int:
    most = depth = 0
    for text, _ in tokens:
        depth = 0 if text in (";", "{", "}") else max(depth + (text == "<") - text.count(">"), 0)
        most = max(most, depth)
    return most


def first_token(node: Node) -> int:
    return node.start_point[0]


def last_token(node: Node) -> int:
    return node.end_point[0]


def errors(root: Node) -> list[Node]:
    """The innermost nodes that did not parse, in source order."""
    found = []
    pending = [root]
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error or child.is_missing]
        if not faulty:
            found.append(node)
        pending += reversed(faulty)
    return found
