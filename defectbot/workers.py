"""Runs tasks in processes of their own. The standard pools lose every task when one process dies."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, NamedTuple, TypeVar

from tqdm import tqdm

from defectbot.core.errors import UsageError
from defectbot.stack import prefer_time_to_memory, with_deep_stack

Result = TypeVar("Result")
Start = Callable[[], Callable[[str], Result]]
"""Can be pickled, and makes in each process the function that does the tasks."""
_MOST_ON_WINDOWS = 61
"""Before Python 3.13, `wait` takes hardly more connections there."""


class Death(NamedTuple):
    reason: str


class _Worker(Generic[Result]):
    def __init__(self, start: Start[Result], tasks: deque[str]) -> None:
        context = multiprocessing.get_context("spawn")
        self.tasks = tasks
        self.task = ""
        self.connection, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,), daemon=True)
        with _as_a_worker_should_start():
            self.process.start()
        far_end.close()
        self._unsent: list[object] = [start]

    def give(self, task: str) -> None:
        self.task = task
        messages, self._unsent = [*self._unsent, task], []
        with suppress(OSError):  # it is dead, which the answer will show
            for message in messages:
                self.connection.send(message)

    def answer(self) -> Result | Death:
        try:
            answer: Result | Exception = self.connection.recv()
        except (EOFError, OSError):
            self.stop()
            status = self.process.exitcode or 0
            return Death(f"its worker died ({f'signal {-status}' if status < 0 else f'status {status}'})")
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        self.connection.close()
        self.process.kill()
        self.process.join()


def in_workers(
    start: Start[Result], tasks: Sequence[str], jobs: int, unit: str
) -> Iterator[tuple[str, Result | Death]]:
    """In no fixed order. Each process gets a run of neighbours, which need much the same knowledge."""
    jobs = min(jobs, len(tasks), _MOST_ON_WINDOWS if sys.platform == "win32" else jobs)
    queues = [deque(tasks[n * len(tasks) // jobs : (n + 1) * len(tasks) // jobs]) for n in range(jobs)]
    workers: list[_Worker[Result]] = []
    try:
        workers += (_Worker(start, queue) for queue in queues)
        for worker in workers:
            worker.give(worker.tasks.popleft())
        with tqdm(total=len(tasks), unit=unit, leave=False, disable=not sys.stderr.isatty()) as progress:
            while workers:
                ready = wait([worker.connection for worker in workers])
                for worker in [each for each in workers if each.connection in ready]:
                    task, answer = worker.task, worker.answer()
                    _go_on(worker, workers, queues, start if isinstance(answer, Death) else None)
                    progress.update()
                    yield task, answer
    finally:
        for worker in workers:
            worker.stop()


def _go_on(
    worker: _Worker[Result],
    workers: list[_Worker[Result]],
    queues: list[deque[str]],
    restart: Start[Result] | None,
) -> None:
    if not worker.tasks:
        longest = max(queues, key=len)
        worker.tasks.extendleft([longest.pop() for _ in range((len(longest) + 1) // 2)])
    if restart or not worker.tasks:
        worker.stop()
        workers.remove(worker)
    if restart and worker.tasks:
        worker = _Worker(restart, worker.tasks)
        workers.append(worker)
    if worker.tasks:
        worker.give(worker.tasks.popleft())


@contextmanager
def _as_a_worker_should_start() -> Iterator[None]:
    """Deaf to Ctrl-C, which its parent handles, and blind to a `pickle.py` in the folder being checked."""
    was_safe = bool(os.environ.get("PYTHONSAFEPATH"))
    os.environ["PYTHONSAFEPATH"] = "1"
    is_main = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN) if is_main else None
    try:
        yield
    finally:
        if not was_safe:
            del os.environ["PYTHONSAFEPATH"]
        if is_main:
            signal.signal(signal.SIGINT, handler)


def _serve(connection: Connection[Any, Any]) -> None:
    def serve() -> None:
        work = connection.recv()()
        while True:
            task = connection.recv()
            try:
                answer = work(task)
            except UsageError as error:
                answer = error
            connection.send(answer)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    prefer_time_to_memory()
    with suppress(EOFError, ConnectionError):  # its parent is gone
        with_deep_stack(serve)
