"""SZZ: a file is defective in a release that holds a line which a later fix had to change."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from defectbot.core.errors import UsageError
from defectbot.risk.arrays import digest
from defectbot.risk.log import PLAIN_DIFFS, Commit, Edit, Log
from defectbot.risk.progress import progress
from defectbot.risk.releases import Release
from defectbot.risk.sources import Snapshot, Sources

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? ", re.MULTILINE)
_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ \d+.*\n(?:[^\t].*\n)*\t(.*)", re.MULTILINE)
_NOT_CODE = re.compile(rb"\s*(?:$|//|/\*|\*(?:\s|/|$)|#(?:\s|$|include)|import\s)")


class Defect(NamedTuple):
    fix: str
    path: str
    """As it is named in the release."""


class Szz:
    def __init__(self, sources: Sources, log: Log, snapshots: Sequence[Snapshot]) -> None:
        self._sources = sources
        self._snapshots = snapshots
        self._log = log
        before = log.ancestry(snapshots[0].commit)
        # Blame stops at the oldest release, unless a later one has branched off before it.
        is_root = all(snapshots[0].commit in log.ancestry(each.commit) for each in snapshots)
        self._limit = [f"^{snapshots[0].commit}"] if is_root else []
        later = [commit for commit in log.commits.values() if commit.id not in before]
        self._renames: defaultdict[str, list[tuple[int, str, str]]] = defaultdict(list)
        for age, commit in enumerate(later):
            for edit in (each for each in commit.edits if each.old_path != each.path):
                self._renames[edit.path].append((age, commit.id, edit.old_path))

        paths = {path for snapshot in snapshots for path in snapshot.paths}
        suffixes = {Path(path).suffix for path in paths}
        repairs = [
            (age, commit, edit)
            for age, commit in enumerate(later)
            for edit in (commit.edits if commit.is_fix and commit.parents else ())
            if Path(edit.path).suffix in suffixes
            and (edit.old_path in paths or edit.old_path in self._renames)
        ]
        self._defects: dict[str, list[Defect]] = defaultdict(list)
        contained = {snapshot.commit: log.ancestry(snapshot.commit).keys() for snapshot in snapshots}
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            blamed = pool.map(lambda repair: self._origins(*repair[1:]), repairs)
            for (age, fix, edit), origins in progress(
                zip(repairs, blamed, strict=True), "fixes", len(repairs)
            ):
                for release, commits in contained.items():
                    if fix.id not in commits and any(origin in commits for origin in origins):
                        self._defects[release].append(
                            Defect(fix.id, self._named(edit.old_path, age, commits))
                        )
        finally:
            pool.shutdown(cancel_futures=True)

    def releases(self, known_at: str | None = None) -> list[Release]:
        """Labelled by all the fixes, or by those that one commit already holds."""
        known = self._log.ancestry(known_at) if known_at else self._log.commits
        return [
            Release.of(snapshot, {each.path for each in self._defects[snapshot.commit] if each.fix in known})
            for snapshot in self._snapshots
        ]

    def _named(self, path: str, age: int, release: Collection[str]) -> str:
        """Undoes the renames between the release and the fix."""
        while renames := [each for each in self._renames.get(path, ()) if each[0] > age]:
            age, commit, old_path = renames[0]
            if commit in release:
                break
            path = old_path
        return path

    def _origins(self, fix: Commit, edit: Edit) -> list[str]:
        key = f"blame/{digest([fix.id, edit.path, *self._limit])}"
        try:
            origins: list[str] = json.loads(self._sources.cache.made(key, partial(self._blame, fix, edit)))
        except UsageError as error:
            self._sources.skipped[f"commit {fix.id[:12]}"] = (
                f"its fix of {edit.path} cannot be traced: {error}"
            )
            return []
        return origins

    def _blame(self, fix: Commit, edit: Edit) -> bytes:
        git, parent = self._sources.repository.git, fix.parents[0]
        options = (
            "--unified=0",
            "--inter-hunk-context=0",
            "-w",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
        )
        # A file that the fix adds or deletes has no such pair, and nothing to blame.
        pair = f"{parent}:{edit.old_path}", f"{fix.id}:{edit.path}"
        ranges = list(_ranges(git.attempt(*PLAIN_DIFFS, "diff", *options, *pair).output))
        if not ranges:
            return b"[]"
        options = ("--porcelain", "-w", "--no-textconv", "--no-ignore-revs-file", "--root", "--no-progress")
        output = git.run(*PLAIN_DIFFS, "blame", *options, *ranges, *self._limit, parent, "--", edit.old_path)
        origins = {commit.decode() for commit, line in _BLAMED.findall(output) if not _NOT_CODE.match(line)}
        return json.dumps(sorted(origins)).encode()


def _ranges(diff: bytes) -> Iterator[str]:
    """Where a fix only adds lines, as a missing check does, the line above them is blamed."""
    for start, count in _HUNK.findall(diff):
        if int(start):
            yield f"-L{int(start)},+{max(int(count or 1), 1)}"
