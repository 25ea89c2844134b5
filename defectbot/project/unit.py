"""One file with the headers it includes."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from defectbot.core.errors import Unanalysable
from defectbot.core.tree import CPP_SUFFIXES, HEADER_SUFFIXES, SOURCE_SUFFIXES
from defectbot.ir.lowering import lower
from defectbot.ir.steps import Graph
from defectbot.project.callees import UnitCallees
from defectbot.project.library import library
from defectbot.project.names import VisibleNames
from defectbot.syntax.cpp_marks import cpp_mark
from defectbot.syntax.functions import ParsedFunction, directives_in, parse_function
from defectbot.syntax.macros import MacroTable
from defectbot.syntax.outline import Outline, Region
from defectbot.syntax.tokens import words

if TYPE_CHECKING:
    from defectbot.project.project import Project

_ONLY_C = re.compile(r"(?<!operator)(?<!operator )\b(?:new|delete|class|private|template)\s*(?:[,;)=]|->)")
"""A keyword of C++ that names a variable. The C++ grammar may accept it, and then misreads it."""
_OBJECTIVE_C = re.compile(r"\n[ \t]*@(?:interface|implementation|protocol)\b")

Lowered = list[tuple[ParsedFunction, list[Graph]]]
"""Each configuration of a function, with its own graph and those of its lambdas."""


class FunctionSpan(NamedTuple):
    name: str
    first_line: int
    last_line: int
    region: Region


class Gap(NamedTuple):
    """Lines in which no function could be delimited."""

    first_line: int
    last_line: int
    reason: str


class Unit:
    def __init__(self, project: Project, path: str) -> None:
        self.project = project
        self.path = path
        self.outline = project.files.outline(path)
        self.text = self.outline.text
        self._defining: dict[str, list[str]] = {}
        if path.endswith((".m", ".mm")) or _OBJECTIVE_C.search("\n" + self.outline.code):
            raise Unanalysable("Objective-C is not analysed")

    @cached_property
    def functions(self) -> list[FunctionSpan]:
        line = self.outline.lines.line
        regions = self.outline.contents.functions
        return [FunctionSpan(each.name, line(each.start), line(each.end - 1), each) for each in regions]

    @cached_property
    def gaps(self) -> list[Gap]:
        line = self.outline.lines.line
        return [
            Gap(line(hole.start), line(hole.end - 1), hole.reason) for hole in self.outline.contents.holes
        ]

    def digest(self, function: FunctionSpan) -> Hashable:
        """Equal for two versions of a function that differ only in layout, comments and strings."""
        start = function.region.start
        parts: list[str] = []
        for directive in directives_in(self.outline, function.region):
            parts += [*words(self.outline.code[start : directive.start]), "#", directive.name]
            parts += words(directive.argument)
            start = directive.end
        return " ".join(parts + words(self.outline.code[start : function.region.end]))

    @cached_property
    def headers(self) -> dict[str, Outline]:
        return self.project.files.headers(self.path)

    @cached_property
    def names(self) -> VisibleNames:
        outlines = [self.outline, *self.headers.values()]
        return VisibleNames(outlines, self.project.hints, is_c=self._is_c)

    @cached_property
    def _is_c(self) -> bool:
        """A `.c` file may hold C++, and a file of some other extension either."""
        is_named_cpp = self.path.endswith((*CPP_SUFFIXES, *HEADER_SUFFIXES))
        return not is_named_cpp and cpp_mark(self.text, self.outline.code) is None

    @cached_property
    def callees(self) -> UnitCallees:
        return UnitCallees(self)

    def defining(self, name: str) -> list[str]:
        """Of this file and its headers, those that define a function of this name."""
        if name not in self._defining:
            visible = (self.path, self.outline), *self.headers.items()
            self._defining[name] = [path for path, outline in visible if name in outline.contents.definitions]
        return self._defining[name]

    def declaring(self, name: str) -> list[str]:
        return [path for path, outline in self.headers.items() if name in outline.contents.declarations]

    @cached_property
    def _macros(self) -> MacroTable:
        return MacroTable(
            self.outline, list(self.headers.values()), self.project.hints.names, library().knows
        )

    def lowered(self, region: Region) -> Lowered:
        return self.project.lowered(self.path, region)

    def lower(self, region: Region) -> Lowered:
        return [(function, lower(function, self.names)) for function in self._parse(region)]

    def _parse(self, region: Region) -> list[ParsedFunction]:
        """A header may be in either language. C++ comes first, since it assumes less of a call."""
        is_c = self._is_c or (
            self.path.endswith(".h") and bool(_ONLY_C.search(self.outline.code, region.start, region.end))
        )
        try:
            return parse_function(self.outline, region, self._macros, cpp=not is_c)
        except Unanalysable as error:
            if self.path.endswith(SOURCE_SUFFIXES) and (is_c or not self.path.endswith(".h")):
                raise
            try:
                return parse_function(self.outline, region, self._macros, cpp=is_c)
            except Unanalysable:
                raise error from None
