"""Which of a project's files a budget of megabytes is spent on."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from defectbot.adoption.folders import BANNER_BYTES, FOREIGN_FOLDER, GENERATED_BANNER
from defectbot.core.errors import Unanalysable
from defectbot.core.tree import SOURCE_SUFFIXES
from defectbot.training.revisions import History, Revision

FILES_A_RUN = 10
"""Neighbours call the same functions, so a run of them pays for each summary once."""

_TEST_INPUTS = re.compile(
    r"(?i)(^|/)([^/]*fuzz[^/]*|crash(es|ers|[_-]?tests?)?|corpus|corpora|test[_-]?(data|cases))/"
)


def is_own_code(path: str) -> bool:
    return not (FOREIGN_FOLDER.search(path) or _TEST_INPUTS.search(path))


def sample_of_files(history: History, revision: Revision, megabytes: float, seed: int) -> Iterator[str]:
    """The project's own files in random runs of neighbours, until the budget is spent."""
    return _within_budget(revision, shuffled_runs(_own_files(history, revision), seed), megabytes)


def sample_of_earlier_files(
    history: History, revision: Revision, latest: Revision, megabytes: float, seed: int
) -> Iterator[str]:
    """All that exist of the files sampled at `latest`, then others if the budget allows."""
    own = _own_files(history, revision)
    order = shuffled_runs(_own_files(history, latest), seed)
    earlier = _earlier_paths(order, own)
    required = {earlier[path] for path in _within_budget(latest, order, megabytes) if path in earlier}
    since_deleted = shuffled_runs(own - set(earlier.values()), seed)
    return _within_budget(revision, [*earlier.values(), *since_deleted], megabytes, required)


def shuffled_runs(paths: Collection[str], seed: int) -> list[str]:
    by_folder = sorted(paths, key=lambda path: (PurePosixPath(path).parent.parts, path))
    runs = [by_folder[start : start + FILES_A_RUN] for start in range(0, len(by_folder), FILES_A_RUN)]
    random.Random(f"{seed} {len(paths)}").shuffle(runs)
    return [path for run in runs for path in run]


def _own_files(history: History, revision: Revision) -> set[str]:
    sources = {path for path in revision.tree.paths() if path.endswith(SOURCE_SUFFIXES)}
    sources -= history.vendored_or_generated(revision.commit, sources)
    return set(filter(is_own_code, sources))


def _earlier_paths(later: Collection[str], earlier: set[str]) -> dict[str, str]:
    """By later path, in its order. A file has moved if only it has left and only it has come by that name."""
    gone = {_name(path): path for path in earlier.difference(later)}
    changes = Counter(map(_name, earlier.symmetric_difference(later)))
    return {
        path: path if path in earlier else gone[_name(path)]
        for path in later
        if path in earlier or (_name(path) in gone and changes[_name(path)] == 2)
    }


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _within_budget(
    revision: Revision, paths: Iterable[str], megabytes: float, required: Collection[str] = ()
) -> Iterator[str]:
    spent = 0
    for path in paths:
        if megabytes and spent >= megabytes * 1e6 and path not in required:
            continue
        try:
            content = revision.tree.read(path)
        except Unanalysable:
            revision.skipped_files["absent from the clone"] += 1
            continue
        if not GENERATED_BANNER.search(content[:BANNER_BYTES]):
            spent += len(content)
            yield path
