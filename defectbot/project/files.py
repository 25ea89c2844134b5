"""The outlines of a tree's files, and which of them an `#include` means."""

from __future__ import annotations

import posixpath
from collections import OrderedDict, defaultdict
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property

from defectbot.core.errors import Unanalysable
from defectbot.core.tree import SourceTree
from defectbot.project.library import library
from defectbot.syntax.outline import Include, Outline
from defectbot.syntax.text import decode

MAX_CACHED_CHARACTERS = 48_000_000
MAX_HEADER_CHARACTERS = 16_000_000


class OutlineCache:
    """Outlines by blob id, shared between the versions of a project."""

    def __init__(self) -> None:
        self._outlines: OrderedDict[Hashable, Outline] = OrderedDict()
        self._characters = 0

    def get(self, tree: SourceTree, path: str) -> Outline:
        version = tree.version(path)
        if version in self._outlines:
            self._outlines.move_to_end(version)
            return self._outlines[version]
        outline = self._outlines[version] = Outline(decode(tree.read(path)))
        self._characters += len(outline.text)
        while self._characters > MAX_CACHED_CHARACTERS:
            self._characters -= len(self._outlines.popitem(last=False)[1].text)
        return outline


class Files:
    def __init__(self, tree: SourceTree, outlines: OutlineCache) -> None:
        self.tree = tree
        self._outlines = outlines
        self._resolved: dict[tuple[str, Include], str | None] = {}

    def outline(self, path: str) -> Outline:
        return self._outlines.get(self.tree, path)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self.tree.paths():
            index[path.rpartition("/")[2]].append(path)
        return index

    def headers(self, path: str) -> dict[str, Outline]:
        """The project's headers that a file includes in any configuration, nearest first."""
        found = {path: self.outline(path)}
        order = [path]
        characters = 0
        for includer in order:
            folder = posixpath.dirname(includer)
            for include in found[includer].includes:
                if (folder, include) not in self._resolved:
                    self._resolved[folder, include] = self._resolve(folder, include)
                header = self._resolved[folder, include]
                if header and header not in found and characters < MAX_HEADER_CHARACTERS:
                    # A header that cannot be read is as good as a system header: its macros are unseen.
                    with suppress(Unanalysable):
                        found[header] = self.outline(header)
                        characters += len(found[header].text)
                        order.append(header)
        del found[path]
        return found

    def _resolve(self, folder: str, include: Include) -> str | None:
        """With no build to name the include folders, the nearest file that ends in the name is meant."""
        name = include.name.replace("\\", "/")
        beside = posixpath.normpath(posixpath.join(folder, name))
        if include.quoted and beside in self.tree.paths():
            return beside
        if not include.quoted and (name in library().headers or "." not in name):
            return None
        ending = "/" + posixpath.normpath(name).replace("../", "")
        namesakes = self.by_name.get(posixpath.basename(name), [])
        candidates = [path for path in namesakes if f"/{path}".endswith(ending)]
        if not candidates and len(namesakes) == 1 and not name.startswith(library().header_folders):
            candidates = namesakes  # installed under a folder that the build makes
        return min(candidates, key=lambda path: distance(folder, path), default=None)


def distance(folder: str, path: str) -> tuple[int, int, str]:
    shared = posixpath.commonprefix([folder.split("/"), path.split("/")])
    return -len(shared), path.count("/"), path
