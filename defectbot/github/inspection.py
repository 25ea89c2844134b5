"""Checks a change under the base branch's rules, so that it cannot switch its own check off."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from defectbot.change import Change, CommitTree, Repository, commit_change
from defectbot.check import Options, check
from defectbot.core.device import Device
from defectbot.core.errors import Unanalysable, UsageError
from defectbot.core.files import read_file
from defectbot.core.outcome import Outcome
from defectbot.core.tree import SourceTree
from defectbot.github.history import Ends, History
from defectbot.github.results import AddedSuppression, Results, remarks_on, tally
from defectbot.policy import BASELINE_FILE, CONFIGURATION_FILE, Baseline, load_settings
from defectbot.policy.directives import MARKERS, silences
from defectbot.policy.layout import Layout
from defectbot.policy.severity import digest
from defectbot.report.order import ordered_skips
from defectbot.syntax.text import decode


def inspect(
    repository: Repository, history: History, ends: Ends, chosen: Path | None, device: Device
) -> tuple[Outcome, Results]:
    base = CommitTree(repository.git, ends.base)
    change = replace(commit_change(repository, ends.merge_bases, ends.head), attributes=base)
    name = chosen.as_posix() if chosen else CONFIGURATION_FILE
    configuration = read_file(chosen) if chosen and chosen.is_absolute() else base.read_through_links(name)
    if chosen and configuration is None and name not in change.touched:
        raise UsageError(f"{name}: the base branch has no such file")
    recorded = base.read_through_links(BASELINE_FILE)
    baseline = None if recorded is None else Baseline.parse(recorded, BASELINE_FILE)
    settings = load_settings(configuration, name)
    outcome = check(change, settings, Options(device, baseline))
    deferred = [
        path
        for path in sorted(change.touched)
        if path in (name, BASELINE_FILE, settings.risk_model) or Path(path).name == ".gitattributes"
    ]
    results = Results(
        ends.head,
        remarks_on(outcome),
        ordered_skips(outcome),
        list(_added_suppressions(change)),
        deferred,
        tally(outcome),
        sorted(map(digest, change.files)),
    )
    if settings.risk_model:
        from defectbot.github.priorities import priorities

        first, unranked = priorities(
            repository, change, settings, device, lambda: history.complete(ends.head)
        )
        results = replace(results, priorities=first, unranked=unranked)
    return outcome, results


def _added_suppressions(change: Change) -> Iterator[AddedSuppression]:
    """Old ones are known by the code that they cover, so one that only moves is not listed."""
    old: Counter[tuple[str, str]] = Counter()
    for parent in change.parents:
        old |= Counter((each.rule, code) for each, code in _suppressions(parent.tree, parent.old_paths))
    for suppression, code in _suppressions(change.after, change.paths):
        old[suppression.rule, code] -= 1
        if old[suppression.rule, code] < 0:
            yield suppression


def _suppressions(tree: SourceTree, paths: Collection[str]) -> Iterator[tuple[AddedSuppression, str]]:
    for path in sorted(paths):
        with suppress(Unanalysable):  # the check names that file as skipped
            text = decode(tree.read(path))
            layout = Layout(text if any(marker in text for marker in MARKERS) else "")
            for each in sorted(set(silences(layout)), key=lambda each: (each.first_line, each.rule)):
                code = " ".join(layout.code.get(each.first_line, ()))
                yield AddedSuppression(path, each.first_line, each.rule), code
