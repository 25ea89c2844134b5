"""Injected defects: a site that appears when a check, an initialiser or a release is tampered with."""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from defectbot.core.errors import Unanalysable
from defectbot.training.corpus import Clone
from defectbot.training.edits import RULES_OF_AN_EDIT, Candidate, Edit, EditableFile, EditKind
from defectbot.training.file_sample import sample_of_files
from defectbot.training.labels import Label, Source, count_table, replace_injected
from defectbot.training.mining import affordable
from defectbot.training.revisions import History, Observation, Revision, lines_of, mentions
from defectbot.training.workspace import Jobs, Stamp, Store, engine_version

MAX_DEFECTS_OF_A_KIND_A_FILE = 2
MAX_TRIES_A_DEFECT = 6


class Injected(NamedTuple):
    observation: Observation
    edit: Edit


def injection_store(work: Path) -> Store[list[Injected]]:
    return Store(work, "inject")


def inject(
    clones: Sequence[Clone],
    work: Path,
    labels_folder: Path,
    count: int,
    seconds: float,
    seed: int,
    jobs: Jobs,
) -> None:
    """Replaces these projects' rows in the list of injected defects."""
    store = injection_store(work)
    compute = partial(_inject_project, count=count, seconds=seconds, seed=seed)
    store.fill(
        clones, compute, lambda clone: Stamp(clone.commit, engine_version(), (count, seconds, seed)), jobs
    )
    labels = [
        Label(observation.place, True, Source.INJECTED, edit=edit)
        for clone in clones
        for observation, edit in store.load(clone)
    ]
    replace_injected(labels_folder, clones, labels)
    print(count_table(clones, labels))


def observe_edited(history: History, original: Revision, path: str, edit: Edit) -> list[Observation]:
    """The sites of the edited function."""
    try:
        content = original.tree.read(path)
    except (KeyError, Unanalysable):
        return []
    revision = history.at(original.commit, edits={path: edit.apply(content)})
    return observe_around(revision, path, [content.count(b"\n", 0, edit.start) + 1])


def observe_around(revision: Revision, path: str, lines: Sequence[int]) -> list[Observation]:
    """The sites of the functions that hold these lines."""
    if (unit := revision.unit(path)) is None:
        return []
    functions = [each for each in unit.functions if any(line in lines_of(each) for line in lines)]
    return [each for function in functions for each in revision.observe(unit, function) or ()]


def _inject_project(clone: Clone, count: int, seconds: float, seed: int) -> list[Injected]:
    started = time.process_time()
    with closing(History(clone)) as history:
        injector = _Injector(history, history.at(clone.commit), count, seed)
        for _ in injector.functions():
            if seconds and time.process_time() - started > seconds:
                break
    return injector.found


class _Injector:
    def __init__(self, history: History, revision: Revision, count: int, seed: int) -> None:
        self.found: list[Injected] = []
        self._history = history
        self._revision = revision
        self._count = count
        self._seed = seed
        self._chance = random.Random(f"{seed} {revision.commit}")
        self._tries: Counter[EditKind] = Counter()

    def functions(self) -> Iterator[None]:
        """Works through the project, pausing after each function."""
        for path in sample_of_files(self._history, self._revision, 0, self._seed):
            if not any(self._wants(kind, path) for kind in EditKind):
                return
            if (unit := self._revision.unit(path)) is None:
                continue
            file = EditableFile(self._revision.tree.read(path))
            for function in affordable(unit):
                offered = [c for c in file.candidates(lines_of(function)) if self._wants(c.edit.kind, path)]
                if offered and self._revision.observe(unit, function) == []:
                    self._chance.shuffle(offered)
                    for candidate in {each.edit.kind: each for each in offered}.values():
                        self._try(path, candidate)
                yield None

    def _wants(self, kind: EditKind, path: str) -> bool:
        paths = [observation.site.path for observation, edit in self.found if edit.kind is kind]
        return (
            len(paths) < self._count
            and paths.count(path) < MAX_DEFECTS_OF_A_KIND_A_FILE
            and self._tries[kind] < self._count * MAX_TRIES_A_DEFECT
        )

    def _try(self, path: str, candidate: Candidate) -> None:
        edit = candidate.edit
        self._tries[edit.kind] += 1
        for observation in observe_edited(self._history, self._revision, path, edit):
            site = observation.site
            # A site of another variable is likelier a correlation that the flow lost than a defect.
            if site.rule in RULES_OF_AN_EDIT[edit.kind] and mentions(site.variable, candidate.variable):
                self.found.append(Injected(observation, edit))
                return
