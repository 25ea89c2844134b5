"""Labelled releases: chosen from the tags, or read from a CSV file."""

from __future__ import annotations

import csv
import io
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from defectbot.change import CommitTree
from defectbot.change.plumbing import Plumbing
from defectbot.core.errors import UsageError
from defectbot.core.files import read_file
from defectbot.risk.arrays import Array
from defectbot.risk.log import SECONDS_A_DAY, Log
from defectbot.risk.sources import PROGRAM_SUFFIXES, Snapshot, Sources

MIN_COMMITS = 30
DAYS_BETWEEN_RELEASES = 120
_COLUMNS = ("revision", "path", "defective")
_TRUTHS = {"0": False, "1": True, "false": False, "true": True}


class Release(NamedTuple):
    snapshot: Snapshot
    defective: Array
    """For each of its documents."""

    @classmethod
    def of(cls, snapshot: Snapshot, defective_paths: Collection[str]) -> Release:
        return cls(snapshot, np.array([path in defective_paths for path in snapshot.paths], dtype=bool))

    def defective_paths(self) -> set[str]:
        return {path for path, label in zip(self.snapshot.paths, self.defective, strict=True) if label}


def chosen_snapshots(sources: Sources, log: Log, head: str, count: int) -> list[Snapshot]:
    """The latest tags, some months apart and the oldest first. With too few of them, plain commits."""
    commits = log.ancestry(head)
    if len(commits) < MIN_COMMITS:
        raise UsageError(f"too little history: {len(commits)} commits, and labelling needs {MIN_COMMITS}")
    git = sources.repository.git
    tags = {}
    listing = git.run("for-each-ref", "--format=%(*objectname) %(objectname) %(refname:strip=2)", "refs/tags")
    for target, *_, name in map(str.split, listing.decode(errors="replace").splitlines()):
        tags[target] = name
    mainline = git.run("rev-list", "--first-parent", head, "--").decode().split()
    now = commits[head].time
    gap = min(DAYS_BETWEEN_RELEASES * SECONDS_A_DAY, (now - commits[mainline[-1]].time) // (count + 1))

    def spaced(candidates: Iterable[str]) -> list[str]:
        # The first lies a gap before the head too, since its defects need time to be fixed.
        taken = [head]
        for commit in candidates:
            if commits[commit].time <= commits[taken[-1]].time - gap:
                taken.append(commit)
        return taken[1 : count + 1]

    tagged = [commit for commit in commits if commit in tags and commit != head]
    evenly = mainline[1 :: max(len(mainline) // (count + 1), 1)][:count]
    # Dates cannot part a history that was made, imported or rebased in a burst or two.
    choices = spaced(tagged), spaced(mainline[1:] if gap > 0 else ()), tagged[:count]
    chosen = next((each for each in choices if len(each) >= min(count, 3)), evenly)
    trees = [CommitTree(git, commit) for commit in reversed(chosen)]
    snapshots = [
        sources.snapshot(
            tags.get(tree.commit, tree.commit[:12]), tree, sources.own_code(tree, PROGRAM_SUFFIXES)
        )
        for tree in trees
    ]
    if not any(snapshot.documents for snapshot in snapshots):
        raise UsageError("too little history: no earlier revision holds source files outside tests")
    return [snapshot for snapshot in snapshots if snapshot.documents]


def listed_releases(sources: Sources, file: Path) -> list[Release]:
    """The oldest first, whatever the order of the rows."""
    repository = sources.repository
    trees: dict[str, CommitTree] = {}
    labels: dict[str, dict[str, bool]] = {}
    for place, revision, path, defective in _rows(file):
        if revision not in trees:
            try:
                trees[revision] = repository.commit_tree(revision)
            except UsageError as error:
                raise UsageError(f"{place}: unknown revision: {error}") from error
        if path not in trees[revision].paths():
            raise UsageError(f'{place}: "{revision}" has no file "{path}"')
        if labels.setdefault(trees[revision].commit, {}).setdefault(path, defective) != defective:
            raise UsageError(f'{place}: an earlier row gives "{path}" the other label in this revision')
    if not labels:
        raise UsageError(f"{file}: it has no rows")

    names = {tree.commit: revision for revision, tree in reversed(trees.items())}
    return [
        Release.of(
            sources.snapshot(names[commit], trees[names[commit]], labels[commit]),
            {path for path, defective in labels[commit].items() if defective},
        )
        for commit in _oldest_first(repository.git, labels)
    ]


def _oldest_first(git: Plumbing, commits: Collection[str]) -> list[str]:
    """None comes before its ancestor. Of branches with the same date, the shorter comes first."""
    listing = git.run("rev-list", "--date-order", "--reverse", "--timestamp", *commits, "--").decode()
    latest, places = 0, []
    for time, commit in map(str.split, listing.splitlines()):
        if commit in commits:
            latest = max(latest, int(time))
            places.append((latest, int(git.run("rev-list", "--count", commit, "--")), commit))
    return [commit for *_, commit in sorted(places)]


def _rows(file: Path) -> Iterable[tuple[str, str, str, bool]]:
    reader = csv.reader(io.StringIO(read_file(file).decode("utf-8-sig", "surrogateescape"), newline=""))
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        if missing := [name for name in _COLUMNS if name not in header]:
            problem = f"the header lacks {', '.join(missing)}"
            raise UsageError(f"{file}:1: {problem}; expected {','.join(_COLUMNS)}, with commas and in UTF-8")
        for row in reader:
            place = f"{file}:{reader.line_num}"
            if not "".join(row).strip():
                continue
            if len(row) != len(header) or "\0" in "".join(row):
                raise UsageError(f"{place}: expected {len(header)} fields of text, as in the header")
            revision, path, label = (row[header.index(name)].strip() for name in _COLUMNS)
            if label.lower() not in _TRUTHS:
                raise UsageError(f'{place}: defective must be 0 or 1, not "{label[:40]}"')
            yield place, revision, path, _TRUTHS[label.lower()]
    except csv.Error as error:
        raise UsageError(f"{file}:{reader.line_num}: not valid CSV: {error}") from error
