"""The interpreter as an analysis needs it: room for deep recursion, and few collections."""

from __future__ import annotations

import atexit
import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_Result = TypeVar("_Result")

# A chain of 1,500 `else if` is 3,000 syntax nodes deep, and each takes a few frames.
_RECURSION_LIMIT = 50_000
# The main thread's stack would overflow, and so kill the process, before that limit is reached.
_STACK_BYTES = 200 * 2**20


def prefer_time_to_memory() -> None:
    """A run makes many objects and little garbage, so frequent collections and a last one only cost time."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def with_deep_stack(work: Callable[[], _Result]) -> _Result:
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    usual_size = threading.stack_size(_STACK_BYTES)
    # As a daemon it does not keep the process alive after Ctrl-C.
    threading.Thread(target=run, daemon=True).start()
    threading.stack_size(usual_size)
    return future.result()
