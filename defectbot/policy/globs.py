"""Sets of paths, written as in a .gitignore file."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

_ANY_FOLDERS = "**"


@dataclass(frozen=True)
class Glob:
    parts: tuple[str, ...]
    """One fnmatch pattern for each name in a path."""
    negated: bool
    folders_only: bool

    @classmethod
    def parse(cls, text: str) -> Glob:
        pattern = text.removeprefix("!")
        parts = [_as_fnmatch(part) for part in _names(pattern)]
        if parts[-1:] == [_ANY_FOLDERS]:
            parts.append("*")  # `a/**` is what lies inside `a`, and not `a` itself.
        if "/" not in pattern.rstrip("/"):
            parts.insert(0, _ANY_FOLDERS)
        return cls(tuple(parts), negated=text.startswith("!"), folders_only=pattern.endswith("/"))

    def matched_depths(self, names: list[str]) -> set[int]:
        """Every n for which the first n names match. Tracking them together avoids backtracking."""
        depths = {0}
        for part in self.parts:
            if part == _ANY_FOLDERS:
                depths = set(range(min(depths), len(names) + 1))
            else:
                depths = {n + 1 for n in depths if n < len(names) and fnmatchcase(names[n], part)}
            if not depths:
                break
        return depths - {0, len(names)} if self.folders_only else depths - {0}


@dataclass(frozen=True)
class PathSet:
    globs: tuple[Glob, ...]

    def __contains__(self, path: object) -> bool:
        # The last glob that matches a file or folder decides it, and a folder takes all its content along.
        names = _names(str(path))
        selected = {depth: not glob.negated for glob in self.globs for depth in glob.matched_depths(names)}
        return any(selected.values())


def _names(path: str) -> list[str]:
    return [name for name in path.split("/") if name not in ("", ".")]


def _as_fnmatch(part: str) -> str:
    """fnmatch has neither backslash escapes nor `[^...]`."""

    def translate(match: re.Match[str]) -> str:
        escaped = match[1]
        if escaped is None:
            return "[!"
        return f"[{escaped}]" if escaped in "*?[" else escaped

    return re.sub(r"\\(.)|\[\^", translate, part)
