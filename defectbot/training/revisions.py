"""The engine, run over many revisions of one project."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from defectbot.change import Repository
from defectbot.change.attributes import VENDORED_OR_GENERATED
from defectbot.core.errors import Unanalysable
from defectbot.core.findings import Site
from defectbot.core.summary import FunctionHints
from defectbot.core.tree import SourceTree
from defectbot.project import Cache, FunctionSpan, Project, Unit
from defectbot.rules import find_sites
from defectbot.training.corpus import SECONDS_A_YEAR, Clone
from defectbot.training.labels import Place
from defectbot.training.names import RULES

YEARS_AN_INDEX_SERVES = 4


@dataclass(frozen=True)
class Observation:
    """A site at one revision of a project."""

    project: str
    commit: str
    site: Site
    function_lines: range
    function_digest: str

    @property
    def place(self) -> Place:
        site = self.site
        return Place(self.project, self.commit, site.path, site.line, site.rule, site.function, site.variable)

    @property
    def identity(self) -> tuple[str, ...]:
        """Equal for the same site at another revision, even if its file has moved to another folder."""
        site = self.site
        name = PurePosixPath(site.path).name
        return (self.project, name, site.function, site.rule, site.variable, site.statement)


class EditedTree:
    def __init__(self, tree: SourceTree, edits: Mapping[str, bytes]) -> None:
        self._tree = tree
        self._edits = edits

    def paths(self) -> Collection[str]:
        return self._tree.paths()

    def read(self, path: str) -> bytes:
        return self._edits[path] if path in self._edits else self._tree.read(path)

    def version(self, path: str) -> Hashable:
        return (
            hashlib.sha256(self._edits[path]).hexdigest() if path in self._edits else self._tree.version(path)
        )

    def search(self, words: Collection[str]) -> Collection[str]:
        return self._tree.search(words)


class History:
    """What the revisions of a project share."""

    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._repository = Repository.open_bare(clone.git_dir)
        self._cache = Cache()
        self._listing = lru_cache(4)(self._list)

    def at(self, commit: str, edits: Mapping[str, bytes] | None = None) -> Revision:
        """`edits` replaces the content of some files."""
        stored, era = self._listing(commit)
        tree = EditedTree(stored, edits) if edits else stored
        # Indexing every version of every file would take most of the time, and functions seldom move.
        project = Project(tree, FunctionHints(), self._cache, file_identity=lambda path: (era, path))
        return Revision(self._clone.name, commit, tree, project)

    def _list(self, commit: str) -> tuple[SourceTree, int]:
        time = int(self._clone.git("log", "-1", "--format=%ct", commit))
        return self._repository.commit_tree(commit), time // (YEARS_AN_INDEX_SERVES * SECONDS_A_YEAR)

    def vendored_or_generated(self, commit: str, paths: Collection[str]) -> set[str]:
        return self._repository.commit_tree(commit).marked(paths, VENDORED_OR_GENERATED)

    def close(self) -> None:
        self._repository.close()


class Revision:
    def __init__(self, name: str, commit: str, tree: SourceTree, project: Project) -> None:
        self.commit = commit
        self.tree = tree
        self.skipped_files: Counter[str] = Counter()
        self.skipped_functions: Counter[str] = Counter()
        self._name = name
        self._project = project

    def unit(self, path: str) -> Unit | None:
        """None, with the reason counted, for a file that cannot be analysed. A gap counts as one function."""
        try:
            unit = self._project.unit(path)
            self.skipped_functions.update(gap.reason for gap in unit.gaps)
            return unit
        except Exception as error:  # As in the hook, one file's failure is a skip.
            self.skipped_files[_reason(error)] += 1
            return None

    def observe(self, unit: Unit, function: FunctionSpan) -> list[Observation] | None:
        """None, with the reason counted, for a function that cannot be analysed."""
        try:
            sites = find_sites(unit, function)
        except Exception as error:
            self.skipped_functions[_reason(error)] += 1
            return None
        return [
            Observation(self._name, self.commit, site, lines_of(function), _digest(unit, function))
            for site in sites
            if site.rule in RULES
        ]

    def lines(self, path: str) -> list[str]:
        """The file's text, in which line 1 is at index 1."""
        return ["", *self.tree.read(path).decode(errors="replace").split("\n")]


def lines_of(function: FunctionSpan) -> range:
    return range(function.first_line, function.last_line + 1)


def mentions(text: str, variable: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(variable)}(?!\w)", text) is not None


def _digest(unit: Unit, function: FunctionSpan) -> str:
    return hashlib.sha256(repr(unit.digest(function)).encode()).hexdigest()


def _reason(error: Exception) -> str:
    if isinstance(error, Unanalysable):
        return re.sub(r"\d+", "N", str(error))  # So that reasons which differ by a line number add up.
    return f"internal failure: {type(error).__name__}"
