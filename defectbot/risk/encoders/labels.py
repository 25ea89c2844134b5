"""What the previous labelled release said of a file, and what was done to the file since."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from defectbot.risk.arrays import Array
from defectbot.risk.encoders.history import Touch
from defectbot.risk.log import Log
from defectbot.risk.releases import Release
from defectbot.risk.sources import Snapshot

FACTS = (
    "defective in the last labelled release",
    "earlier releases in which it was defective",
    "fixes since it was last defective",
    "commits since it was last defective",
    "lines changed since it was last defective",
)


class Earlier(NamedTuple):
    commit: str
    latest: list[str]
    """The paths that were defective there."""
    counts: dict[str, int]

    @classmethod
    def of(cls, releases: Sequence[Release]) -> Earlier:
        counts: dict[str, int] = {}
        for release in releases:
            counts |= {path: counts.get(path, 0) + 1 for path in sorted(release.defective_paths())}
        return cls(releases[-1].snapshot.commit, sorted(releases[-1].defective_paths()), counts)


def facts(log: Log, snapshot: Snapshot, past: dict[str, list[Touch]], earlier: Earlier) -> Array:
    before, latest = log.ancestry(earlier.commit), set(earlier.latest)
    rows = [
        (path in latest, earlier.counts.get(path, 0), *_since(past[path] if path in latest else (), before))
        for path in snapshot.paths
    ]
    return np.array(rows, dtype=np.float32).reshape(-1, len(FACTS))


def _since(past: Sequence[Touch], before: Collection[str]) -> tuple[int, int, int]:
    recent = [touch for touch in past if touch.commit not in before]
    return sum(touch.is_fix for touch in recent), len(recent), sum(touch.lines for touch in recent)
