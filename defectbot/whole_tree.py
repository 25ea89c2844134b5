"""Analyses many whole files on several cores."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Sequence
from functools import partial

from defectbot.analysis import Analysed, Analysis
from defectbot.change import Change
from defectbot.core.findings import Skip
from defectbot.core.settings import Settings
from defectbot.project import Cache
from defectbot.workers import Death, in_workers

FUNCTIONS_BETWEEN_FRESH_STARTS = 30_000
"""What a worker has learnt of callees would otherwise grow with the tree."""


def analyse_in_workers(
    change: Change, settings: Settings, paths: Sequence[str], jobs: int
) -> Iterator[Analysed]:
    for path, result in in_workers(partial(_Files, change, settings), paths, jobs, "file"):
        yield Analysed(skipped=[Skip(path, None, result.reason)]) if isinstance(result, Death) else result


class _Files:
    def __init__(self, change: Change, settings: Settings) -> None:
        self._change = change
        self._settings = settings
        self._analysis: Analysis | None = None
        self._functions = 0

    def __call__(self, path: str) -> Analysed:
        if self._analysis is None or self._functions > FUNCTIONS_BETWEEN_FRESH_STARTS:
            self._analysis, self._functions = None, 0
            gc.collect()
            self._analysis = Analysis(self._change, self._settings, Cache(self._change.git_dir))
        result = self._analysis.of([path])
        self._functions += result.functions
        return result
