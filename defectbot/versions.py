"""One side of a change, analysed on demand. A failure is kept as a reason instead of being raised."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

from defectbot.core.errors import Unanalysable
from defectbot.core.findings import Site
from defectbot.core.summary import FunctionHints
from defectbot.core.tree import SourceTree
from defectbot.project import Cache, Project
from defectbot.rules import find_sites


@dataclass(frozen=True, eq=False)
class Function:
    path: str
    index: int
    """Its position among the file's functions. Names repeat, in overloads and `#if` arms."""
    name: str
    first_line: int
    lines: Sequence[str]
    digest: Hashable


@dataclass(frozen=True)
class Gap:
    """Lines in which functions could not be told apart."""

    first_line: int
    lines: Sequence[str]
    reason: str

    @property
    def place(self) -> str:
        first, last = self.first_line, self.first_line + len(self.lines) - 1
        return f"line {first}" if first == last else f"lines {first} to {last}"


@dataclass(frozen=True)
class SourceFile:
    text: str = ""
    functions: Sequence[Function] = ()
    gaps: Sequence[Gap] = ()
    failure: str | None = None


@dataclass(frozen=True, eq=False)
class Candidate:
    """A site in the function where it was found."""

    site: Site
    function: Function

    @property
    def offset(self) -> int:
        return self.site.line - self.function.first_line


@dataclass(frozen=True)
class Analysis:
    candidates: Sequence[Candidate] = ()
    failure: str | None = None


def reason_for(error: Exception) -> str:
    if isinstance(error, Unanalysable):
        return str(error)
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return f"internal error ({type(error).__name__}: {error})"


class Version:
    def __init__(self, tree: SourceTree, hints: FunctionHints, cache: Cache) -> None:
        self.tree = tree
        self.unit = Project(tree, hints, cache).unit
        self._files: dict[str, SourceFile] = {}
        self._analyses: dict[Function, Analysis] = {}

    def file(self, path: str) -> SourceFile:
        if path not in self._files:
            try:
                self._files[path] = self._parse(path)
            except Exception as error:
                self._files[path] = SourceFile(failure=reason_for(error))
        return self._files[path]

    def analyse(self, function: Function) -> Analysis:
        if function not in self._analyses:
            self._analyses[function] = self.analyse_caller(function, ())
        return self._analyses[function]

    def analyse_caller(self, function: Function, newly_nullable: Collection[str]) -> Analysis:
        try:
            unit = self.unit(function.path)
            sites = find_sites(unit, unit.functions[function.index], newly_nullable)
            return Analysis([Candidate(site, function) for site in sites])
        except Exception as error:
            return Analysis(failure=reason_for(error))

    def forget(self) -> None:
        """Frees what only the files analysed so far needed."""
        self._files.clear()
        self._analyses.clear()

    def macros_using(self, path: str, name: str) -> list[str]:
        macros = {} if self.file(path).failure else self.unit(path).outline.macros
        word = re.compile(rf"\b{re.escape(name)}\b")
        return [
            macro
            for macro, lines in macros.items()
            if macro != name and any(word.search(each.argument) for each in lines)
        ]

    def _parse(self, path: str) -> SourceFile:
        unit = self.unit(path)
        lines = unit.text.split("\n")
        functions = [
            Function(
                path,
                index,
                span.name,
                span.first_line,
                lines[span.first_line - 1 : span.last_line],
                unit.digest(span),
            )
            for index, span in enumerate(unit.functions)
        ]
        gaps = [
            Gap(gap.first_line, lines[gap.first_line - 1 : gap.last_line], gap.reason) for gap in unit.gaps
        ]
        return SourceFile(unit.text, functions, gaps)
