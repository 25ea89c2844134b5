"""Size, churn, age, authors and earlier fixes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from defectbot.risk.arrays import Array
from defectbot.risk.log import MAX_FILES_OF_AN_EDIT, SECONDS_A_DAY, Log
from defectbot.risk.sources import Snapshot

FACTS = (
    "lines",
    "commits",
    "commits in the last year",
    "lines changed",
    "lines changed in the last year",
    "fixes",
    "fixes in the last year",
    "authors",
    "days old",
    "days since its last edit",
)


class Touch(NamedTuple):
    commit: str
    days_ago: float
    author: str
    lines: int
    is_fix: bool
    is_sweep: bool


def touches(log: Log, snapshot: Snapshot) -> dict[str, list[Touch]]:
    """What each file has been through, also under its earlier names."""
    commits = log.ancestry(snapshot.commit)
    now = commits[snapshot.commit].time
    later_names = {path: path for path in snapshot.paths}
    found: dict[str, list[Touch]] = defaultdict(list)
    unplaced = defaultdict(list)
    descends = cache(lambda child, ancestor: ancestor in log.ancestry(child))
    for commit in commits.values():
        days, is_sweep = max(now - commit.time, 0) / SECONDS_A_DAY, len(commit.edits) > MAX_FILES_OF_AN_EDIT
        edits = [(edit, later_names.get(edit.path)) for edit in commit.edits]
        for edit, path in edits:
            lines = edit.added + edit.deleted
            touch = Touch(commit.id, days, commit.author, lines, commit.is_fix, is_sweep)
            if path is None:
                unplaced[edit.path].append(touch)
                continue
            # A branch that is merged after a rename has gone on using the old name.
            beside = (
                each for each in unplaced.pop(edit.old_path, ()) if not descends(each.commit, commit.id)
            )
            found[path] += [*beside, touch]
            later_names[edit.old_path] = path
    return found


def facts(snapshot: Snapshot, past: dict[str, list[Touch]]) -> Array:
    rows = [(document.lines, *_facts(past[document.path])) for document in snapshot.documents]
    return np.array(rows, dtype=np.float32).reshape(-1, len(FACTS))


def _facts(past: Sequence[Touch]) -> list[float]:
    ever = [touch for touch in past if not touch.is_sweep]
    year = [touch for touch in ever if touch.days_ago <= 365]
    age = max((touch.days_ago for touch in past), default=0)
    return [
        *map(len, (ever, year)),
        *(sum(touch.lines for touch in period) for period in (ever, year)),
        *(sum(touch.is_fix for touch in period) for period in (ever, year)),
        len({touch.author for touch in ever}),
        age,
        min((touch.days_ago for touch in ever), default=age),
    ]
