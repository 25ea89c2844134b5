"""The data members of a struct or class, read from its text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from defectbot.core.types import TypeKind
from defectbot.syntax.directives import OPENERS, Directive
from defectbot.syntax.heads import without_template_arguments

_ACCESS = re.compile(r"\b(?:public|private|protected|signals|Q_SIGNALS)(?:\s+\w+)?\s*:(?!:)|\bQ_OBJECT\b")
_NO_DATA = re.compile(r"\b(?:static|typedef|using|friend|template|operator|constexpr)\b")
_FUNCTION_POINTER = re.compile(r"[^(]*\(\s*\*\s*(\w+)\s*\)\s*\(")
_QUALIFIERS = frozenset({"const", "volatile", "mutable", "signed"})


class RecordText(NamedTuple):
    head: str
    code: str
    start: int
    end: int
    directives: Sequence[Directive]
    """Those of its whole file."""

    @property
    def body(self) -> str:
        return self.code[self.start : self.end]

    @property
    def body_in_every_build(self) -> str:
        pieces, depth, start = [], 0, self.start
        for directive in self.directives:
            if self.start <= directive.start < self.end:
                pieces.append("" if depth > 0 else self.code[start : directive.start])
                depth += (directive.name in OPENERS) - (directive.name == "endif")
                start = directive.end
        return "".join(pieces) + self.code[start : self.end]


class Declared(NamedTuple):
    name: str
    meaning: TypeKind | str
    """Its kind, or the name of its type."""
    has_default: bool


def data_members(body: str) -> Iterator[Declared]:
    """Members of nested records, and those that a macro declares, are left out."""
    for statement in _statements(_ACCESS.sub("", body)):
        if (pointer := _FUNCTION_POINTER.match(statement)) and not _NO_DATA.search(statement):
            yield Declared(pointer[1], TypeKind.POINTER, "=" in statement)
            continue
        plain = without_template_arguments(statement)
        declared = re.split(r"[={]", plain)[0]
        if (
            "(" in declared
            or _NO_DATA.search(declared)
            or re.match(r"\s*(struct|union|class|enum)[\w\s:]*(\{|$)(?<!\w)", plain)
        ):
            continue
        base: TypeKind | str | None = None
        for declarator in re.sub(r"\([^()]*\)", "", plain).split(","):
            head = re.split(r"[={\[]|(?<!:):(?!:)", declarator)[0]
            names = [name for name in re.findall(r"[\w:]+", head) if name not in _QUALIFIERS]
            if base is None:
                if len(names) < 2 or (len(names) == 2 and names[0] in ("struct", "union", "class", "enum")):
                    break
                base = _base(names[:-1], is_template=plain != statement)
            if names:
                yield Declared(
                    names[-1], _derived(declarator, head) or base, "=" in declarator or "{" in declarator
                )


def _base(names: list[str], is_template: bool) -> TypeKind | str:
    if is_template or names[0] in ("struct", "union", "class"):
        return TypeKind.CLASS
    return TypeKind.SCALAR if names[0] == "enum" else names[-1]


def _derived(declarator: str, head: str) -> TypeKind | None:
    if declarator.startswith("[", len(head)):
        return TypeKind.ARRAY
    return TypeKind.REFERENCE if "&" in head else TypeKind.POINTER if "*" in head else None


def _statements(body: str) -> Iterator[str]:
    """With what braces hold left out. A method's body ends a statement as a semicolon does."""
    depth = start = 0
    text = ""
    for mark in re.finditer(r"[{};]", body):
        if not depth:
            text += body[start : mark.start()]
        depth += (mark[0] == "{") - (mark[0] == "}")
        start = mark.end()
        if not depth and mark[0] == "}":
            text += "{}"
        if not depth and (mark[0] == ";" or "(" in text.partition("=")[0]):
            yield text
            text = ""
