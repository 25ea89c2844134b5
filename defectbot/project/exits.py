"""Finds out which callees never return, by reading their definitions.

This reads other files, so it is asked only about calls that stand on a witness.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from defectbot.core.errors import Unanalysable
from defectbot.core.tree import C_SUFFIXES, CPP_SUFFIXES
from defectbot.flow.termination import can_return
from defectbot.ir.lowering import lower
from defectbot.project.files import distance
from defectbot.project.names import unqualified
from defectbot.project.unit import Unit
from defectbot.syntax.outline import Region

if TYPE_CHECKING:
    from defectbot.project.project import Project

MAX_CALL_DEPTH = 3
MAX_DEFINITIONS = 6

_SOUNDS_FINAL = re.compile(
    r"(?i)(^|_)(x?die|panic|fatal|fail|abort|bug|unreachable|not_?reached|throw|raise)(f|x|v|_?(err(or)?|msg|exception))?$"
    r"|^_*(die|panic|fatal|throw)|assert.*fail|fail.*assert|(^|_)(error|err|usage|and)_?exit$"
    r"|^(return|goto)_"
)
_MIGHT_BE_FINAL = re.compile(
    r"(?i)err|fail|fatal|die|exit|quit|abort|panic|usage|help|throw|raise|bug|oom|bad|mem|stop"
)
_ENDS_PROGRAM = re.compile(r"(?:exit|abort|longjmp)\s*\(|\bthrow\b")

Definition = tuple[str, Region]


class Exits:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._verdicts: dict[tuple[Definition, int, str | None], bool] = {}
        self._elsewhere: dict[str, list[Definition]] = {}

    def never_returning(self, unit: Unit, names: Collection[str]) -> set[str]:
        return {name for name in names if self._never_returns(unit, name, MAX_CALL_DEPTH)}

    def _never_returns(self, unit: Unit, name: str, depth: int) -> bool:
        summary = unit.names.summary(name)
        if summary.never_returns or summary.library or not name:
            return summary.never_returns
        definitions = self._definitions(unit, name) if depth else []
        if not definitions:
            return bool(_SOUNDS_FINAL.search(unqualified(name)))
        if len(definitions) > MAX_DEFINITIONS:
            return False
        if _SOUNDS_FINAL.search(unqualified(name)) and all(map(self._may_end, definitions)):
            return True  # `fail(status)` ends the program for every status that is passed on a failing path
        ending = [each for each in definitions if self._ends(each, depth)]
        # An overload may only forward to its namesake.
        return bool(ending) and all(each in ending or self._ends(each, depth, name) for each in definitions)

    def _may_end(self, definition: Definition) -> bool:
        path, region = definition
        return bool(_ENDS_PROGRAM.search(self._project.files.outline(path).code, region.body, region.end))

    def _ends(self, definition: Definition, depth: int, assumed: str | None = None) -> bool:
        key = definition, depth, assumed
        if key not in self._verdicts:
            self._verdicts[key] = False
            path, region = definition
            with suppress(Unanalysable):
                unit = self._project.unit(path)
                # A body that says `return` is meant to, and need not be parsed.
                if not re.search(r"\breturn\b[^}]*\}\s*\w", unit.outline.code[region.body : region.end]):
                    self._verdicts[key] = any(
                        not can_return(
                            lower(function, unit.names)[0],
                            lambda callee: callee == assumed or self._callee_ends(unit, callee, depth - 1),
                        )
                        for function in unit.parse(region)
                    )
        return self._verdicts[key]

    def _callee_ends(self, unit: Unit, name: str, depth: int) -> bool:
        if _MIGHT_BE_FINAL.search(name) or unqualified(name) in unit.outline.contents.definitions:
            return self._never_returns(unit, name, depth)
        return unit.names.summary(name).never_returns

    def _definitions(self, unit: Unit, name: str) -> list[Definition]:
        """By linkage: the file and its headers, then the source beside a declaring header, then anywhere."""
        last = unqualified(name)
        visible = {unit.path: unit.outline, **unit.headers}
        found = [
            (path, region)
            for path, outline in visible.items()
            for region in outline.contents.definitions.get(last, ())
        ]
        if found:
            return [each for each in found if each[0] == unit.path] or found
        declaring = [path for path, outline in visible.items() if last in outline.contents.declarations]
        beside = [source for header in declaring[:MAX_DEFINITIONS] for source in self._sources_of(header)]
        found = [each for path in beside for each in self._exported(path, last)]
        returns_nothing = any(
            re.search(r"\bvoid\b[^*]*$", each.before) for each in unit.names.prototypes(name)
        )
        if found or not (_MIGHT_BE_FINAL.search(last) or (returns_nothing and not name.startswith("."))):
            return found
        folder = posixpath.dirname(unit.path)
        anywhere = sorted(self._search(last), key=lambda each: distance(folder, each[0]))
        nearest = [each for each in anywhere if posixpath.dirname(each[0]) == folder]
        return nearest or anywhere

    def _sources_of(self, header: str) -> Iterator[str]:
        stem = posixpath.splitext(posixpath.basename(header))[0]
        for suffix in C_SUFFIXES + CPP_SUFFIXES:
            yield from self._project.files.by_name.get(stem + suffix, ())

    def _exported(self, path: str, name: str) -> list[Definition]:
        try:
            regions = self._project.files.outline(path).contents.definitions.get(name, ())
        except Unanalysable:
            return []
        return [(path, region) for region in regions if not re.search(r"\bstatic\b", region.prefix)]

    def _search(self, name: str) -> list[Definition]:
        if name not in self._elsewhere:
            tree = self._project.files.tree
            # Most files only call it. A definition's name starts its line, or follows a type there.
            defines = re.compile(rb"\n(?:\w[\w \t*&:]*?\b)?%b\s*\([^;{]*\{" % re.escape(name.encode()))
            self._elsewhere[name] = []
            for path in sorted(tree.search([name])):
                with suppress(Unanalysable):
                    if defines.search(b"\n" + tree.read(path)):
                        self._elsewhere[name] += self._exported(path, name)
        return self._elsewhere[name]
