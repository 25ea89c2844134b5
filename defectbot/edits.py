"""Which functions a change edited, added, removed or merely moved, seen from one parent."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from defectbot.change import Parent
from defectbot.core.errors import Unanalysable
from defectbot.core.tree import SourceTree
from defectbot.versions import Function, Gap, SourceFile, Version


def identifiers(text: str) -> list[str]:
    return re.findall(r"[A-Za-z_]\w*", text, re.ASCII)


def squeezed(lines: Iterable[str]) -> tuple[str, ...]:
    """Lines without their layout."""
    return tuple("".join(line.split()) for line in lines)


def _raw_text(tree: SourceTree, path: str) -> str | None:
    """A file that may not be parseable, or None if it cannot even be read."""
    try:
        return tree.read(path).decode(errors="replace")
    except Unanalysable:
        return None


@dataclass(frozen=True)
class FileEdit:
    """What is on one side of a file only. An edited function is among both the old and the new."""

    old_functions: Sequence[Function]
    new_functions: Sequence[Function]
    old_gaps: Sequence[Gap]
    new_gaps: Sequence[Gap]
    lasting_names: frozenset[str]


class _Mentions:
    """Finds files by identifier, which spares parsing those that cannot matter."""

    def __init__(self, tree: SourceTree, paths: Collection[str]) -> None:
        self._paths: defaultdict[str, list[str]] = defaultdict(list)
        for path in paths:
            for word in set(identifiers(_raw_text(tree, path) or "")):
                self._paths[word].append(path)

    def of(self, words: Iterable[str]) -> set[str]:
        return {path for word in words for path in self._paths.get(word, ())}


class Edits:
    def __init__(self, parent: Parent, before: Version, after: Version) -> None:
        self.before = before
        self.after = after
        self._parent = parent
        self._edits: dict[str, FileEdit] = {}

    def of_file(self, path: str) -> FileEdit:
        if path not in self._edits:
            old = self._old_file(path)
            new = self.after.file(path) if path in self._parent.new_paths else SourceFile()
            self._edits[path] = FileEdit(
                old_functions=_functions_not_in(old, new),
                new_functions=_functions_not_in(new, old),
                old_gaps=_gaps_not_in(old, new),
                new_gaps=_gaps_not_in(new, old),
                lasting_names=frozenset(f.name for f in old.functions) & {f.name for f in new.functions},
            )
        return self._edits[path]

    def changed_functions(self, path: str) -> list[Function]:
        return [function for function in self.of_file(path).new_functions if not self.only_moved(function)]

    def only_moved(self, function: Function) -> bool:
        """It left one file and reached another as it was. Where it also multiplied, its sites decide."""
        if self.stayed(function):
            return False
        name = identifiers(function.name)[-1:]
        old = (f for path in self.old_files_with(name) for f in self.of_file(path).old_functions)
        departures = sum(f.digest == function.digest for f in old)
        if not departures:
            return False
        new = (f for path in self.new_files_with(name) for f in self.of_file(path).new_functions)
        return departures == sum(f.digest == function.digest for f in new)

    def stayed(self, function: Function) -> bool:
        """Its file has a function of this name on both sides."""
        return function.name in self.of_file(function.path).lasting_names

    def old_version_is_missing(self, path: str) -> bool:
        return self._old_file(path).failure is not None

    def old_files_with(self, words: Iterable[str]) -> set[str]:
        return self._old_mentions.of(words)

    def deleted_files(self) -> set[str]:
        return {path for path in self._parent.old_paths if path not in self.after.tree.paths()}

    def new_files_with(self, words: Iterable[str]) -> set[str]:
        return self._new_mentions.of(words)

    def _old_file(self, path: str) -> SourceFile:
        """One that can be read but not parsed is a single gap."""
        if path not in self._parent.old_paths:
            return SourceFile()
        file = self.before.file(path)
        if file.failure is None or (text := _raw_text(self.before.tree, path)) is None:
            return file
        return SourceFile(text, gaps=[Gap(1, text.split("\n"), file.failure)])

    @cached_property
    def _old_mentions(self) -> _Mentions:
        return _Mentions(self.before.tree, self._parent.old_paths)

    @cached_property
    def _new_mentions(self) -> _Mentions:
        return _Mentions(self.after.tree, self._parent.new_paths)


def _functions_not_in(file: SourceFile, other: SourceFile) -> list[Function]:
    twins = Counter(function.digest for function in other.functions)
    unmatched = []
    for function in file.functions:
        if twins[function.digest]:
            twins[function.digest] -= 1
        else:
            unmatched.append(function)
    return unmatched


def _gaps_not_in(file: SourceFile, other: SourceFile) -> list[Gap]:
    twins = {squeezed(gap.lines) for gap in other.gaps}
    return [gap for gap in file.gaps if squeezed(gap.lines) not in twins]


def changed_against_all(edits_by_parent: Sequence[Edits], after: Version, path: str) -> list[Function]:
    """A merge answers only for the functions that differ from every parent's."""
    changed = [set(edits.changed_functions(path)) for edits in edits_by_parent]
    return [function for function in after.file(path).functions if all(function in each for each in changed)]
