"""Intermediate files. Each is written whole or not at all, so that an interrupted step can go on."""

from __future__ import annotations

import hashlib
import multiprocessing
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Generic, TypeVar, cast

from tqdm import tqdm

from defectbot.core.errors import UsageError
from defectbot.core.files import write_atomically
from defectbot.training.corpus import Clone, ListedProject

Content = TypeVar("Content")

ENGINE_PACKAGES = ("core", "syntax", "ir", "flow", "inference", "project", "rules")
GRAMMARS = ("tree-sitter-c", "tree-sitter-cpp")
RECURSION_LIMIT = 20_000


@cache
def engine_version() -> str:
    """A hash of everything that decides which sites there are, and their features."""
    digest = hashlib.sha256(" ".join(map(version, GRAMMARS)).encode())
    for package in ENGINE_PACKAGES:
        for path in sorted((Path(__file__).parent.parent / package).rglob("*")):
            if path.suffix in (".py", ".toml"):
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Stamp:
    """What a stored result was made from. The step runs again when any of it differs."""

    commit: str
    engine: str = ""
    settings: tuple[object, ...] = ()


@dataclass(frozen=True)
class Store(Generic[Content]):
    """One step's results, a file for each project."""

    work: Path
    step: str

    def stamp(self, project: ListedProject) -> Stamp | None:
        if not self._path(project).exists():
            return None
        with self._path(project).open("rb") as file:
            return cast(Stamp, pickle.load(file))

    def is_of_this_engine(self, project: ListedProject) -> bool:
        stamp = self.stamp(project)
        return stamp is not None and stamp.engine == engine_version()

    def finished(self, projects: Sequence[ListedProject]) -> list[ListedProject]:
        """Those of the projects that the step has a result for. There must be some."""
        finished = [project for project in projects if self._path(project).exists()]
        if not finished:
            raise UsageError(f"{self.work} has nothing on these projects; run its step, `{self.step}`, first")
        return finished

    def load(self, project: ListedProject) -> Content:
        with self._path(project).open("rb") as file:
            pickle.load(file)  # The stamp comes first, so that it can be read alone.
            return cast(Content, pickle.load(file))

    def save(self, project: ListedProject, stamp: Stamp, content: Content) -> None:
        write_atomically(self._path(project), pickle.dumps(stamp) + pickle.dumps(content))

    def fill(
        self,
        clones: Sequence[Clone],
        compute: Callable[[Clone], Content],
        stamp_of: Callable[[Clone], Stamp],
        jobs: int,
    ) -> None:
        """Computes and saves the result of each project that has no current one."""
        pending = [clone for clone in clones if self.stamp(clone) != stamp_of(clone)]
        done = len(clones) - len(pending)
        with tqdm(desc=self.step, unit="project", total=len(clones), initial=done) as progress:
            if jobs == 1:
                sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
                for clone in pending:
                    self._compute_and_save(clone, compute, stamp_of(clone))
                    progress.update()
                return
            pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _prepare_worker)
            try:
                tasks = [pool.submit(self._compute_and_save, c, compute, stamp_of(c)) for c in pending]
                for task in as_completed(tasks):
                    task.result()
                    progress.update()
            finally:
                pool.shutdown(cancel_futures=True)

    def _compute_and_save(self, clone: Clone, compute: Callable[[Clone], Content], stamp: Stamp) -> None:
        self.save(clone, stamp, compute(clone))

    def _path(self, project: ListedProject) -> Path:
        return self.work / self.step / f"{project.name.replace('/', '+')}.pickle"


def _prepare_worker() -> None:
    sys.setrecursionlimit(RECURSION_LIMIT)
    # A worker that caught Ctrl-C would go on to its next project.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
