"""Separates preprocessor lines from code, and drops the arms that no configuration compiles."""

from __future__ import annotations

import re
from typing import NamedTuple

OPENERS = frozenset({"if", "ifdef", "ifndef"})
ALTERNATIVES = frozenset({"elif", "elifdef", "elifndef", "else"})

_DIRECTIVE = re.compile(r"\n[ \t\f\v]*+#[ \t]*(\w*)([^\n]*)")
_CONSTANT = re.compile(r"[\s(]*(?:(0|false|FALSE)[\s)]*(?:&&[^|]*)?|(1|true)[\s)]*)")


class Directive(NamedTuple):
    name: str
    argument: str
    start: int
    end: int


class Separated(NamedTuple):
    code: str
    """As long as the file, with every directive and dead arm blank."""
    directives: list[Directive]
    disabled: list[tuple[int, int]]
    """The extents of `#if 0` arms and their like."""


def separate(masked: str) -> Separated:
    directives: list[Directive] = []
    disabled: list[tuple[int, int]] = []
    pieces: list[str] = []
    copied = 0
    # For each open group: whether an earlier arm always holds.
    settled: list[bool] = []
    dead_depth = dead_start = 0
    for match in _DIRECTIVE.finditer("\n" + masked):
        directive = Directive(match[1], match[2], match.start(), match.end() - 1)
        name = directive.name
        if dead_depth:
            if len(settled) > dead_depth or not (name in ALTERNATIVES or name == "endif"):
                if name in OPENERS:
                    settled.append(False)
                elif name == "endif":
                    settled.pop()
                continue
            disabled.append((dead_start, directive.start))
            dead_depth = 0
        else:
            pieces.append(masked[copied : directive.start])
            copied = directive.start
        pieces.append(" " * (directive.end - copied))
        copied = directive.end

        if name in OPENERS:
            settled.append(False)
        if name == "endif" and settled:
            settled.pop()
        elif (name in OPENERS or name in ALTERNATIVES) and settled:
            constant = _CONSTANT.fullmatch(directive.argument) if name in ("if", "elif") else None
            if settled[-1] or (constant and constant[1]):
                dead_depth, dead_start = len(settled), directive.end
                directive = directive._replace(name="if" if name in OPENERS else "elif", argument="0")
            elif constant:
                settled[-1] = True
        directives.append(directive)
    # An `#if 0` that is never closed hides nothing: its code is still analysed.
    pieces.append(masked[copied:])
    return Separated("".join(pieces), directives, disabled)
