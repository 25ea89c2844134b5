"""What typedefs, enumerations and prototypes say, read from their text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from defectbot.core.types import TypeKind
from defectbot.syntax.heads import without_template_arguments
from defectbot.syntax.tokens import integer

_QUALIFIERS = frozenset({"typedef", "const", "volatile", "typename", "restrict", "__extension__"})
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\(.*?\)\)\)*", re.DOTALL)
_USING = re.compile(r"\busing\s+(\w+)\s*=(.*)", re.DOTALL)
_FUNCTION_POINTER = re.compile(r"\*\s*(\w+)\s*\)\s*\(")


def aliases(declaration: str) -> Iterator[tuple[str, TypeKind | str]]:
    """Each name that a typedef or `using` declares, with its kind or the name it stands for."""
    if using := _USING.search(declaration):
        declaration = f"typedef {using[2]} {using[1]}"
    start = declaration.find("typedef")
    if start < 0:
        return
    plain = without_template_arguments(_ATTRIBUTE.sub("", declaration[start:]))
    if "(" in plain:
        if pointer := _FUNCTION_POINTER.search(plain):
            yield pointer[1], TypeKind.POINTER
        return
    base: TypeKind | str = TypeKind.UNKNOWN
    for number, declarator in enumerate(plain.split(",")):
        names = [name for name in re.findall(r"\w+", declarator.partition("[")[0]) if name not in _QUALIFIERS]
        if not names:
            return
        if number == 0 and len(names) > 1:
            base = TypeKind.CLASS if "<" in declaration else _base_kind(names[:-1])
        if "[" in declarator:
            yield names[-1], TypeKind.ARRAY
        elif "&" in declarator:
            yield names[-1], TypeKind.REFERENCE
        else:
            yield names[-1], TypeKind.POINTER if "*" in declarator else base


def _base_kind(names: list[str]) -> TypeKind | str:
    if names[0] == "enum":
        return TypeKind.SCALAR
    return TypeKind.CLASS if names[0] in ("struct", "union", "class") else names[-1]


def enumerators(body: str) -> Iterator[tuple[str, int | None]]:
    """Each enumerator with its value, where that is a plain number or follows one."""
    value: int | None = -1
    for entry in body.split(","):
        name, assigned, expression = (part.strip() for part in entry.partition("="))
        if assigned:
            value = integer(expression.strip("() "))
        elif value is not None:
            value += 1
        if name.isidentifier():
            yield name, value
        elif name:
            value = None


class Prototype(NamedTuple):
    before: str
    """The return type and whatever stands with it."""
    parameters: list[str]
    after: str


def prototype(declaration: str, name: str) -> Prototype | None:
    match = re.search(rf"(?<![\w.>]){re.escape(name)}\s*\(", declaration)
    if not match or "=" in without_template_arguments(declaration[: match.start()]):
        return None
    rest = without_template_arguments(declaration[match.end() :])
    parameters: list[str] = []
    depth = start = 0
    for mark in re.finditer(r"[(){},]", rest):
        if mark[0] in "({":
            depth += 1
        elif depth:
            depth -= mark[0] != ","
        else:
            parameters.append(rest[start : mark.start()].partition("=")[0].strip())
            start = mark.end()
            if mark[0] != ",":
                declared = [parameter for parameter in parameters if parameter not in ("", "void")]
                return Prototype(declaration[: match.start()], declared, rest[start:])
    return None
