"""A change, as the pipeline sees it whatever its origin."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import splitext
from typing import Protocol
from zlib import crc32

from defectbot.change.attributes import LANGUAGE, VENDORED_OR_GENERATED
from defectbot.core.findings import Skip
from defectbot.core.tree import SOURCE_SUFFIXES, SourceTree

OBJECTIVE_C_SUFFIXES = (".m", ".mm")
CODE_SUFFIXES = SOURCE_SUFFIXES + OBJECTIVE_C_SUFFIXES
"""Files that a user could expect to be checked: each is either analysed or a named skip."""


class CheckedTree(SourceTree, Protocol):
    def start_of(self, path: str, size: int) -> bytes:
        """Like `read`, but of at most so many bytes."""

    def marked(self, paths: Collection[str], attributes: Collection[str]) -> set[str]:
        """Those of the paths for which this version sets one of the attributes."""


@dataclass(frozen=True)
class Parent:
    """A version that the change starts from. Files that only moved are in neither set."""

    tree: CheckedTree
    old_paths: frozenset[str]
    """The code files of `tree` that were edited or deleted."""
    new_paths: frozenset[str]
    """The code files that were edited or added."""
    old_files: frozenset[str]
    """The files of any kind that were edited, moved or deleted."""

    def with_code(self, paths: Collection[str]) -> Parent:
        suffixes = {splitext(path)[1] for path in paths}
        old = {path for path in self.old_files if splitext(path)[1] in suffixes}
        return replace(self, old_paths=self.old_paths | old, new_paths=self.new_paths.union(paths))


@dataclass(frozen=True)
class Change:
    root: Path
    after: CheckedTree
    paths: frozenset[str]
    """The files to look for defects in."""
    files: frozenset[str]
    """The files of any kind that were added, moved or edited."""
    parents: tuple[Parent, ...] = ()
    """One as a rule, several for a merge, and none when all the code counts as new."""
    touched: frozenset[str] = frozenset()
    """Every path, of any kind, that differs from some parent."""
    named: frozenset[str] = frozenset()
    """Files that the user asked for by name, which no exclusion applies to."""
    skipped: tuple[Skip, ...] = ()
    git_dir: Path | None = None
    attributes: CheckedTree | None = None
    """The version whose `.gitattributes` count, if not `after`."""
    folders: tuple[str, ...] = ()
    """Those that the user asked for whole."""

    def covers(self, path: str) -> bool:
        return any(folder == "." or path.startswith(f"{folder}/") for folder in self.folders)

    def shard(self, number: int, count: int) -> Change:
        """Its share of the files, which depends on nothing but their paths. They still see all the others."""
        own = {path for path in self.files if crc32(path.encode(errors="replace")) % count == number - 1}
        skipped = self.skipped if number == 1 else ()
        return replace(self.restricted_to(own), named=self.named & own, skipped=skipped)

    def vendored_or_generated(self, paths: Collection[str]) -> set[str]:
        return self._marked(paths, VENDORED_OR_GENERATED)

    def with_stated_language(self, paths: Collection[str]) -> set[str]:
        return self._marked(paths, LANGUAGE)

    def _marked(self, paths: Collection[str], attributes: Collection[str]) -> set[str]:
        return (self.attributes or self.after).marked(paths, attributes) if paths else set()

    def restricted_to(self, names: Collection[str]) -> Change:
        """Reports on these files only. The rest of the change still tells where their code came from."""
        return replace(self, paths=self.paths.intersection(names), files=self.files.intersection(names))

    def with_code(self, paths: Collection[str]) -> Change:
        """Takes these files for C or C++, whatever their extensions."""
        parents = tuple(parent.with_code(paths) for parent in self.parents)
        return replace(self, paths=self.paths.union(paths), parents=parents)
