"""What an answer was worked out from, so that a later run can tell whether it still holds."""

from __future__ import annotations

import hashlib
import json
import posixpath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from defectbot.project.project import Project
    from defectbot.project.unit import Unit

Dependencies = dict[str, str]
"""By kind and subject, the state of each thing that was consulted."""

_FILE, _UNIT, _DEFINERS = "f", "u", "d"


class Ledger:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._stamps: dict[str, str] = {}
        self._verdicts: dict[tuple[str, str], bool] = {}

    def on_file(self, path: str) -> Dependencies:
        return {_FILE + path: self._version(path)}

    def on_definers(self, name: str) -> Dependencies:
        """Also when there are none: a failed look-up may succeed later."""
        return {_DEFINERS + name: _digest(self._project.definers.of(name))}

    def on_unit(self, unit: Unit) -> Dependencies:
        """The file, its headers, and the files among which each `#include` chose."""
        if unit.path not in self._stamps:
            paths = [unit.path, *unit.headers]
            includes = (
                include for outline in (unit.outline, *unit.headers.values()) for include in outline.includes
            )
            names = sorted({posixpath.basename(include.name.replace("\\", "/")) for include in includes})
            stamp = self._stamps[unit.path] = self._stamp(paths, names)
            if self._project.cache.store.get(f"unit {stamp}") is None:
                self._project.cache.store.put(f"unit {stamp}", json.dumps([paths, names]))
        return {_UNIT + unit.path: self._stamps[unit.path]}

    def still_hold(self, dependencies: Dependencies) -> bool:
        return all(map(self._holds, dependencies.items()))

    def _holds(self, dependency: tuple[str, str]) -> bool:
        if dependency not in self._verdicts:
            subject, state = dependency
            if subject[0] == _UNIT:
                record = self._project.cache.store.get(f"unit {state}")
                self._verdicts[dependency] = record is not None and self._stamp(*json.loads(record)) == state
            else:
                current = self.on_file if subject[0] == _FILE else self.on_definers
                self._verdicts[dependency] = current(subject[1:])[subject] == state
        return self._verdicts[dependency]

    def _stamp(self, paths: list[str], included_names: list[str]) -> str:
        by_name = self._project.files.by_name
        return _digest(
            [paths, [self._version(path) for path in paths], [by_name.get(name) for name in included_names]]
        )

    def _version(self, path: str) -> str:
        tree = self._project.files.tree
        return str(tree.version(path)) if path in tree.paths() else ""


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]
