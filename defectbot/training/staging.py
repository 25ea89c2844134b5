"""Puts one file and the headers it includes on disk, where a compiler can read them without a build."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from defectbot.core.errors import Unanalysable
from defectbot.core.tree import SourceTree

SOURCES = "sources"
STAND_INS = "stand-ins"
MAX_HEADERS = 400

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([\w./+-]+)[">]', re.MULTILINE)


class Staged(NamedTuple):
    folder: Path
    """Where a tool runs. The other paths are relative to it."""
    file: str
    include_folders: list[str]


def stage(tree: SourceTree, path: str, folder: Path) -> Staged:
    """A header that the tree lacks, such as a generated one, gets an empty stand-in."""
    by_name = defaultdict(list)
    for each in tree.paths():
        by_name[posixpath.basename(each)].append(each)
    roots: dict[str, None] = {}
    wanted = [path]
    for current in wanted:  # It grows as includes are found.
        try:
            content = tree.read(current)
        except Unanalysable:
            content = b""
        _write(folder / SOURCES, current, content)
        for name in map(bytes.decode, _INCLUDE.findall(content)):
            header = posixpath.normpath(posixpath.join(posixpath.dirname(current), name))
            if header not in tree.paths():
                matches = [p for p in by_name[posixpath.basename(name)] if f"/{p}".endswith(f"/{name}")]
                if not matches:
                    _write(folder / STAND_INS, name, b"")
                    continue
                header = max(matches, key=lambda match: len(posixpath.commonprefix([match, path])))
            if f"/{header}".endswith(f"/{name}"):
                roots[posixpath.normpath(f"{SOURCES}/{header.removesuffix(name)}")] = None
            if header not in wanted and len(wanted) <= MAX_HEADERS:
                wanted.append(header)
    return Staged(folder, f"{SOURCES}/{path}", list(roots))


def _write(root: Path, path: str, content: bytes) -> None:
    """The names come from fetched code, so none may lead out of the folder."""
    if path.startswith("/") or ".." in PurePosixPath(path).parts:
        return
    with suppress(OSError):  # One include may name as a file what another names as a folder.
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
