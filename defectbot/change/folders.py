"""The files on disk, in a work tree or outside git."""

from __future__ import annotations

import hashlib
import os
import re
import stat
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from defectbot.change.attributes import marked
from defectbot.change.plumbing import split_names
from defectbot.change.repository import Repository
from defectbot.core.errors import Unanalysable
from defectbot.core.findings import Skip
from defectbot.core.tree import SOURCE_SUFFIXES

# Outside git nothing marks where a project ends, and the folder around a file may be a whole disk.
_MOST_NEIGHBOURS = 20_000


def tree_path(path: str) -> str:
    return os.path.normpath(path).replace(os.sep, "/")


def is_plain_file(path: str) -> bool:
    """Not a symlink, whose target is checked under its own name or is no part of the project."""
    try:
        return stat.S_ISREG(os.lstat(path).st_mode)
    except PermissionError:
        return True  # Reading it fails in turn, which makes it a named skip.
    except OSError:
        return False


def walk(root: Path, folder: str, unreadable: list[Skip]) -> Iterator[str]:
    """The files under a folder of `root`, nearest first, without symlinks and hidden folders."""
    pending = deque([folder])
    while pending:
        current = pending.popleft()
        try:
            entries = sorted(os.scandir(root / current), key=lambda entry: entry.name)
        except OSError as error:
            unreadable.append(Skip(current, None, f"it cannot be read: {error.strerror}"))
            continue
        for entry in entries:
            path = tree_path(os.path.join(current, entry.name))
            if entry.is_file(follow_symlinks=False):
                yield path
            elif entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                pending.append(path)


class _DiskTree:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._versions: dict[str, str] = {}

    def read(self, path: str) -> bytes:
        return self.start_of(path, -1)

    def start_of(self, path: str, size: int) -> bytes:
        try:
            with (self._root / path).open("rb") as file:
                return file.read(size)
        except OSError as error:
            raise Unanalysable(f"it cannot be read: {error.strerror}") from error

    def version(self, path: str) -> str:
        if path not in self._versions:
            try:
                self._versions[path] = hashlib.sha256(self.read(path)).hexdigest()
            except Unanalysable:
                return f"unreadable {path}"
        return self._versions[path]


class WorkTree(_DiskTree):
    """What git tracks or would track, and the chosen files even if it ignores them."""

    def __init__(self, repository: Repository, listed: Collection[str], chosen: Collection[str]) -> None:
        super().__init__(repository.root)
        self._git = repository.git
        self._listed = listed
        self._chosen = chosen

    def paths(self) -> Collection[str]:
        return self._paths

    def search(self, words: Collection[str]) -> Collection[str]:
        return [path for path in self._git.grep(words, "--untracked") if path in self._paths]

    def marked(self, paths: Collection[str], attributes: Collection[str]) -> set[str]:
        return marked(self._git, paths, attributes, cached=False)

    @cached_property
    def _paths(self) -> Collection[str]:
        present = (path for path in self._listed if is_plain_file(f"{self._root}/{path}"))
        return dict.fromkeys([*present, *sorted(self._chosen)])


def list_work_tree(repository: Repository) -> list[str]:
    """Includes symlinks, submodules, and tracked files that are not on disk."""
    return split_names(repository.git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard"))


class LooseTree(_DiskTree):
    """Files outside git, named as the user gave them, with their neighbours to serve as headers."""

    def __init__(self, chosen: Collection[str], surroundings: Sequence[str]) -> None:
        super().__init__(Path.cwd())
        self._chosen = chosen
        self._surroundings = surroundings

    def paths(self) -> Collection[str]:
        return self._paths

    def search(self, words: Collection[str]) -> Collection[str]:
        if not words:
            return []
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b".encode())
        matches = []
        for path in self._paths:
            with suppress(Unanalysable):
                if path.endswith(SOURCE_SUFFIXES) and pattern.search(self.read(path)):
                    matches.append(path)
        return matches

    def marked(self, paths: Collection[str], attributes: Collection[str]) -> set[str]:
        return set()

    @cached_property
    def _paths(self) -> Collection[str]:
        nearby = (path for folder in self._surroundings for path in walk(self._root, folder, []))
        return dict.fromkeys([*sorted(self._chosen), *islice(nearby, _MOST_NEIGHBOURS)])
