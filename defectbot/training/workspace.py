"""Intermediate files. Each is written whole or not at all, so that an interrupted step can go on."""

from __future__ import annotations

import hashlib
import multiprocessing
import pickle
import signal
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Generic, TypeVar, cast

from tqdm import tqdm

from defectbot.core.errors import UsageError
from defectbot.core.files import write_atomically
from defectbot.stack import with_deep_stack
from defectbot.training.corpus import Clone, ListedProject

Content = TypeVar("Content")

ENGINE_PACKAGES = ("core", "syntax", "ir", "flow", "inference", "project", "rules")
GRAMMARS = ("tree-sitter-c", "tree-sitter-cpp")
SECONDS_TO_CONNECT = 10

Jobs = int | str
"""A number of local processes, or the address of a Dask scheduler."""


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
        jobs: Jobs,
    ) -> None:
        """Computes and saves the result of each project that has no current one."""
        pending = [clone for clone in clones if self.stamp(clone) != stamp_of(clone)]
        done = len(clones) - len(pending)
        with closing(_results(compute, pending, jobs)) as results:
            for clone, content in tqdm(results, self.step, len(clones), unit="project", initial=done):
                self.save(clone, stamp_of(clone), content)

    def _path(self, project: ListedProject) -> Path:
        return self.work / self.step / f"{project.name.replace('/', '+')}.pickle"


def _results(
    compute: Callable[[Clone], Content], clones: Sequence[Clone], jobs: Jobs
) -> Generator[tuple[Clone, Content]]:
    if jobs == 1:
        yield from ((clone, _deeply(compute, clone)) for clone in clones)
        return
    with ExitStack() as stack:
        pool: Executor
        if isinstance(jobs, str):
            pool = _cluster(jobs, stack)
        else:
            pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _prepare_worker)
            stack.callback(pool.shutdown, cancel_futures=True)
        tasks = {pool.submit(_deeply, compute, clone): clone for clone in clones}
        yield from ((tasks.pop(task), task.result()) for task in as_completed(tasks))


def _cluster(address: str, stack: ExitStack) -> Executor:
    from distributed import Client

    try:
        client = stack.enter_context(Client(address, timeout=SECONDS_TO_CONNECT))  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from error
    if set(client.run(engine_version).values()) - {engine_version()}:
        raise UsageError(f"a worker of {address} has another version of defectbot or of its grammars")
    return cast(Executor, client.get_executor(pure=False))


def _deeply(compute: Callable[[Clone], Content], clone: Clone) -> Content:
    return with_deep_stack(lambda: compute(clone))


def _prepare_worker() -> None:
    # A worker that caught Ctrl-C would go on to its next project.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
