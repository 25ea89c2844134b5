"""A C or C++ file's syntax tree as flat lists, which need no recursion however deep it is."""

from __future__ import annotations

from typing import NamedTuple

from defectbot.core.errors import Unanalysable
from defectbot.core.tree import SOURCE_SUFFIXES
from defectbot.risk.sources import Document
from defectbot.syntax.outline import Outline
from defectbot.syntax.parser import first_token, parse
from defectbot.syntax.tokens import tokenise


class Tree(NamedTuple):
    """Its named nodes, each after its parent. The first is the root, and its own parent."""

    kinds: list[str]
    texts: list[str]
    """Empty except in leaves."""
    parents: list[int]
    children: list[list[int]]
    ranks: list[int]
    """Each node's place among its siblings."""


def tree_of(document: Document) -> Tree:
    if not document.path.endswith(SOURCE_SUFFIXES):
        raise Unanalysable("the `paths` and `tree` encoders read only C and C++")
    code = Outline(document.text()).code
    tokens = tokenise(code, 0, len(code))
    tree = Tree(["file"], [""], [0], [[]], [0])
    top = parse(tokens, cpp=not document.path.endswith(".c")).named_children if tokens else []
    pending = [(node, 0) for node in reversed(top)]
    while pending:
        node, parent = pending.pop()
        below = [] if node.type == "string_literal" else node.named_children
        operator = node.child_by_field_name("operator") if below else None
        number = len(tree.kinds)
        tree.kinds.append(node.type + (operator.type if operator else ""))
        tree.texts.append("" if below else tokens[min(first_token(node), len(tokens) - 1)][0].lower())
        tree.parents.append(parent)
        tree.children.append([])
        tree.ranks.append(len(tree.children[parent]))
        tree.children[parent].append(number)
        pending += [(child, number) for child in reversed(below)]
    return tree
