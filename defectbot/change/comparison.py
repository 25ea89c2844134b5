"""A change, as the pipeline sees it whatever its origin."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from defectbot.core.findings import Skip
from defectbot.core.tree import SOURCE_SUFFIXES, SourceTree

OBJECTIVE_C_SUFFIXES = (".m", ".mm")
CODE_SUFFIXES = SOURCE_SUFFIXES + OBJECTIVE_C_SUFFIXES
"""Files that a user could expect to be checked: each is either analysed or a named skip."""


class CheckedTree(SourceTree, Protocol):
    def vendored_or_generated(self, paths: Collection[str]) -> set[str]:
        """Those of the paths that this version's attributes mark as one or the other."""


@dataclass(frozen=True)
class Parent:
    """A version that the change starts from. Files that only moved are in neither set."""

    tree: SourceTree
    old_paths: frozenset[str]
    """The code files of `tree` that were edited or deleted."""
    new_paths: frozenset[str]
    """The code files that were edited or added."""


@dataclass(frozen=True)
class Change:
    root: Path
    after: CheckedTree
    paths: frozenset[str]
    """The files to report on."""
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

    def vendored_or_generated(self, paths: Collection[str]) -> set[str]:
        return (self.attributes or self.after).vendored_or_generated(paths) if paths else set()

    def restricted_to(self, names: Collection[str]) -> Change:
        """Reports on these files only. The rest of the change still tells where their code came from."""
        not_code = {name for name in names if not name.endswith(CODE_SUFFIXES)}
        return replace(self, paths=self.paths.intersection(names) | not_code)
