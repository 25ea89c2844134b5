"""One version of a project, read lazily."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from zlib import crc32

from defectbot.core.summary import FunctionHints
from defectbot.core.tree import SourceTree
from defectbot.project.answers import Answers
from defectbot.project.definers import Definers
from defectbot.project.dependencies import Ledger
from defectbot.project.files import Files, OutlineCache
from defectbot.project.store import Store
from defectbot.project.unit import Unit

CACHE_FOLDER = "defectbot"
# A syntax tree is some twenty times the size of its source, so a large run cannot keep them all.
_UNITS_KEPT = 128
_FUNCTIONS_KEPT = 1500


class Cache:
    """What the versions of a project share, and with a git directory, what runs share."""

    def __init__(self, git_dir: Path | None = None) -> None:
        self.outlines = OutlineCache()
        self.store = Store(git_dir and git_dir / CACHE_FOLDER)


class Project:
    def __init__(
        self,
        tree: SourceTree,
        hints: FunctionHints,
        cache: Cache,
        file_identity: Callable[[str], Hashable] | None = None,
    ) -> None:
        self.files = Files(tree, cache.outlines)
        self.hints = hints
        self.cache = cache
        self.settings_digest = crc32(hints.canonical().encode())
        self.definers = Definers(tree, cache.store, file_identity or tree.version)
        self.ledger = Ledger(self)
        self.answers = Answers(self)
        self.unit: Callable[[str], Unit] = lru_cache(_UNITS_KEPT)(lambda path: Unit(self, path))
        self.lowered = lru_cache(_FUNCTIONS_KEPT)(lambda path, region: self.unit(path).lower(region))
