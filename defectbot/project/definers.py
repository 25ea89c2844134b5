"""Which files may define a function, or give a function pointer its target."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property

from defectbot.core.errors import Unanalysable
from defectbot.core.tree import SOURCE_SUFFIXES, SourceTree
from defectbot.project.store import Store

MAX_FILES_INDEXED = 6000
"""In a larger tree, a search for each name is quicker than a first index."""

# These run on raw bytes, to be fast. Finding too much is harmless, since the outline has the last word.
_HEAD = re.compile(
    rb"\n(?![ \t]{5}|\t\t)([^\n;(){}=#]*+)\((?=[^;{}]{0,2000}+\{|[\w\s,]{0,400}+\)\s*\n[ \t]*\w)"
)
_POINTER_WITH_A_TARGET = re.compile(rb"\(\s*\*\s*(\w+)\s*\)\s*\([^;=(){}]*+\)\s*=")
_HOOK = re.compile(rb"(?:lloc|ree|elease|oom|atal)\w*+[ \t]*+=[ \t]*+[A-Za-z_&(]")
_TABLE = re.compile(rb"\n(\w[\w \t]*+)=\s*\{")
_LAST_WORD = re.compile(rb"\w+")


def defined_names(content: bytes) -> str:
    """With a space on either side of each."""
    text = b"\n" + content.removeprefix(b"\xef\xbb\xbf")
    heads = [*_HEAD.findall(text), *_POINTER_WITH_A_TARGET.findall(text), *_TABLE.findall(text)]
    heads += [
        text[max(hook.start() - 60, 0) : hook.end()].rpartition(b"=")[0] for hook in _HOOK.finditer(text)
    ]
    names = {word[0][::-1] for head in heads if (word := _LAST_WORD.search(head[::-1]))}
    return f" {b' '.join(sorted(names)).decode()} "


class Definers:
    def __init__(self, tree: SourceTree, store: Store, identity: Callable[[str], Hashable]) -> None:
        """Files with the same `identity` are taken to define the same names."""
        self._tree = tree
        self._store = store
        self._identity = identity
        self._found: dict[str, list[str]] = {}

    def of(self, name: str) -> list[str]:
        if name not in self._found:
            is_small = len(self._sources) <= MAX_FILES_INDEXED
            index = self._whole_index if is_small else self._index(sorted(self._tree.search([name])))
            word = f" {name} "
            self._found[name] = [path for path, names in index if word in names]
        return self._found[name]

    @cached_property
    def _sources(self) -> list[str]:
        return sorted(path for path in self._tree.paths() if path.endswith(SOURCE_SUFFIXES))

    @cached_property
    def _whole_index(self) -> list[tuple[str, str]]:
        return self._index(self._sources)

    def _index(self, paths: list[str]) -> list[tuple[str, str]]:
        keys = [f"defines {self._identity(path)}" for path in paths]
        self._store.load(keys)
        for path, key in zip(paths, keys, strict=True):
            if self._store.get(key) is None:
                with suppress(Unanalysable):
                    self._store.put(key, defined_names(self._tree.read(path)))
        return [(path, self._store.get(key) or "") for path, key in zip(paths, keys, strict=True)]
