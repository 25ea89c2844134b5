"""One version of a project, read lazily."""

from __future__ import annotations

from defectbot.core.summary import FunctionHints
from defectbot.core.tree import SourceTree
from defectbot.project.exits import Exits
from defectbot.project.files import Files, OutlineCache
from defectbot.project.unit import Unit


class Project:
    def __init__(self, tree: SourceTree, hints: FunctionHints, outlines: OutlineCache) -> None:
        self.files = Files(tree, outlines)
        self.hints = hints
        self.exits = Exits(self)

    def unit(self, path: str) -> Unit:
        return Unit(self, path)
