"""AST path contexts that start at the leaves which matter to a site."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from tree_sitter import Node

from defectbot.core.findings import PathContext
from defectbot.syntax.functions import ParsedFunction
from defectbot.syntax.parser import first_token, last_token
from defectbot.syntax.tokens import is_name

MAX_CONTEXTS = 200
MAX_CONTEXTS_PER_LEAF = 40
MAX_UP = 4
MAX_DOWN = 4
MAX_WIDTH = 2

_TRANSPARENT = frozenset({"parenthesized_expression", "condition_clause", "expression_statement"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def path_contexts(function: ParsedFunction, roles: Mapping[int, str]) -> tuple[PathContext, ...]:
    """`roles` names the starting tokens, most important first. A role stands in for its token's text."""

    def leaf(node: Node) -> str:
        index = first_token(node)
        return roles.get(index) or _normalise(function.tokens[index][0])

    found: dict[PathContext, None] = {}
    for index, role in roles.items():
        if len(found) >= MAX_CONTEXTS:
            break
        paths = islice(_paths_from(_lineage(function.node, index)), MAX_CONTEXTS_PER_LEAF)
        found.update((PathContext(role, path, leaf(end)), None) for path, end in paths)
    return tuple(found)[:MAX_CONTEXTS]


def _lineage(root: Node, index: int) -> list[Node]:
    """The token's leaf and its ancestors, innermost first. Asking a node for its parent is slow."""
    leaf = root.descendant_for_point_range((index, 0), (index, 1))
    lineage = [root]
    while leaf and (child := lineage[-1].child_with_descendant(leaf)) and lineage[-1] != leaf:
        lineage.append(child)
    return lineage[::-1]


def _paths_from(lineage: list[Node]) -> Iterator[tuple[str, Node]]:
    upward: list[str] = []
    for below, node in zip(lineage, lineage[1:], strict=False):  # noqa: RUF007
        if node.type in _TRANSPARENT:
            continue
        upward.append(_label(node))
        if len(upward) > MAX_UP:
            return
        siblings = node.named_children
        position = sum(last_token(sibling) < first_token(below) for sibling in siblings)
        for index in range(max(0, position - MAX_WIDTH), min(len(siblings), position + MAX_WIDTH + 1)):
            if siblings[index] != below:
                turn = "<" if index < position else ">"
                for downward, end in islice(_leaves(siblings[index], ()), 4):
                    yield "^".join(upward) + turn + "/".join(downward), end


def _leaves(node: Node, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Node]]:
    children = node.named_children
    if node.type not in _TRANSPARENT and children:
        path = (*path, _label(node))
    if not children or node.type == "string_literal":
        yield path, node
    elif len(path) <= MAX_DOWN:
        for child in children[: MAX_WIDTH + 1]:
            yield from _leaves(child, path)


def _label(node: Node) -> str:
    kind = node.type.removesuffix("_expression").removesuffix("_statement")
    operator = node.child_by_field_name("operator")
    return kind + operator.type if operator else kind


def _normalise(text: str) -> str:
    """A name keeps its last word, which carries over between projects as its prefix does not."""
    if text[0].isdigit():
        return text if text in ("0", "1") else "<number>"
    parts = _WORD.findall(text) if is_name(text) else []
    return parts[-1].lower() if parts else text
