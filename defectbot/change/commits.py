"""The versions of a project that git stores: a commit, and the index that will become one."""

from __future__ import annotations

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from functools import cached_property

from defectbot.change.attributes import marked
from defectbot.change.plumbing import Plumbing, split_names


def is_regular_file(mode: str) -> bool:
    """As opposed to a symlink, a submodule or an absent entry."""
    return mode.startswith("100")


class _StoredTree(ABC):
    """Lists its files only when asked for one that is not among `known_blobs`."""

    def __init__(self, git: Plumbing, known_blobs: Mapping[str, str] | None = None) -> None:
        self._git = git
        self._known_blobs = known_blobs or {}

    def paths(self) -> Collection[str]:
        return self._blobs.keys()

    def read(self, path: str) -> bytes:
        return self._git.read_blob(self.version(path))

    def start_of(self, path: str, size: int) -> bytes:
        return self._git.read_blob(self.version(path), size)

    def version(self, path: str) -> str:
        return self._known_blobs.get(path) or self._blobs[path]

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return self._list_blobs()

    @abstractmethod
    def _list_blobs(self) -> dict[str, str]:
        """The blob id of every regular file, by path."""


class CommitTree(_StoredTree):
    def __init__(self, git: Plumbing, commit: str, known_blobs: Mapping[str, str] | None = None) -> None:
        super().__init__(git, known_blobs)
        self.commit = commit

    def search(self, words: Collection[str]) -> Collection[str]:
        return [match.removeprefix(f"{self.commit}:") for match in self._git.grep(words, self.commit)]

    def read_through_links(self, path: str) -> bytes | None:
        """None if no file is there, or a symlink leads out of the tree."""
        request = os.fsencode(f"{self.commit}:{path}\n")
        reply = self._git.run("cat-file", "--batch", "--follow-symlinks", stdin=request)
        header, _, content = reply.partition(b"\n")
        return content[:-1] if header.split()[1:2] == [b"blob"] else None

    def marked(self, paths: Collection[str], attributes: Collection[str]) -> set[str]:
        # Before git 2.40, check-attr can read a commit only by way of an index.
        with tempfile.TemporaryDirectory(prefix="defectbot-") as scratch:
            git = self._git.with_index(os.path.join(scratch, "index"))
            # Neither a shared index file nor the project's post-index-change hook is wanted for it.
            git.run(
                "-c", "core.splitIndex=false", "-c", f"core.hooksPath={scratch}", "read-tree", self.commit
            )
            return marked(git, paths, attributes, cached=True)

    def _list_blobs(self) -> dict[str, str]:
        listing = split_names(self._git.run("ls-tree", "-r", "-z", self.commit))
        entries = (entry.partition("\t") for entry in listing if is_regular_file(entry))
        return {path: details.split()[2] for details, _, path in entries}


class IndexTree(_StoredTree):
    def search(self, words: Collection[str]) -> Collection[str]:
        return self._git.grep(words, "--cached")

    def marked(self, paths: Collection[str], attributes: Collection[str]) -> set[str]:
        return marked(self._git, paths, attributes, cached=True)

    def _list_blobs(self) -> dict[str, str]:
        listing = split_names(self._git.run("ls-files", "--stage", "-z"))
        entries = (entry.partition("\t") for entry in listing if is_regular_file(entry))
        return {path: details.split()[1] for details, _, path in entries}
