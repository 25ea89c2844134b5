"""One version of a project's files."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import Protocol

C_SUFFIXES = (".c",)
CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C", ".cppm", ".ixx", ".CC", ".CPP", ".CXX")
HEADER_SUFFIXES: tuple[str, ...] = (
    ".h",
    ".hh",
    ".hpp",
    ".hxx",
    ".h++",
    ".H",
    ".inl",
    ".ipp",
    ".tcc",
    ".tpp",
    ".txx",
)
HEADER_SUFFIXES += (".HH", ".HPP", ".HXX", ".INL")
SOURCE_SUFFIXES = C_SUFFIXES + CPP_SUFFIXES + HEADER_SUFFIXES


class SourceTree(Protocol):
    """A commit, the index or a folder. Paths are relative to its root and use `/`."""

    def paths(self) -> Collection[str]:
        """Every regular file, of any extension. Membership tests are cheap."""

    def read(self, path: str) -> bytes:
        """The content of one of `paths()`. Raises `Unanalysable` if it cannot be had."""

    def version(self, path: str) -> Hashable:
        """Equal for two files, in any two trees, only if their content is equal: a blob id."""

    def search(self, words: Collection[str]) -> Collection[str]:
        """The files with one of `SOURCE_SUFFIXES` that hold any of these identifiers as a whole word."""
