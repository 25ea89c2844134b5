"""Labels from other analysers: a site that they report too is a defect. Their silence means nothing."""

from __future__ import annotations

import math
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from defectbot.core.errors import UsageError
from defectbot.training.corpus import Clone
from defectbot.training.fixes import fix_store, list_fixes
from defectbot.training.labels import Label, Place, Source, count_table, read_mined, replace_analysed
from defectbot.training.mining import affordable, most_promising
from defectbot.training.revisions import History, Observation, Revision
from defectbot.training.staging import stage
from defectbot.training.tools import TOOLS, Report, run_tool
from defectbot.training.workspace import Jobs, Stamp, Store, engine_version

NEAR_LINES = 3


class File(NamedTuple):
    commit: str
    path: str


class Confirmed(NamedTuple):
    observation: Observation
    votes: int


Reports = dict[tuple[File, str], list[Report]]
"""By file and tool."""


@dataclass(frozen=True)
class _Plan:
    tools: tuple[str, ...]
    project_seconds: float
    file_seconds: float


def analysed_store(work: Path) -> Store[list[Confirmed]]:
    return Store(work, "analysers")


def consult_analysers(
    clones: Sequence[Clone], work: Path, labels_folder: Path, seconds: float, file_seconds: float, jobs: Jobs
) -> None:
    """Replaces these projects' rows in the list of the analysers' labels."""
    plan = _Plan(_installed_tools(), seconds / len(clones) or math.inf, file_seconds)
    list_fixes(clones, work, jobs)
    places = [label.place for label in read_mined(labels_folder) if label.source is Source.FIX]
    fixed = {clone.name: tuple(place for place in places if place.project == clone.name) for clone in clones}
    store = analysed_store(work)
    compute = partial(_analyse_project, work=work, fixed=fixed, plan=plan)
    store.fill(
        clones, compute, lambda clone: Stamp(clone.commit, engine_version(), (plan, fixed[clone.name])), jobs
    )
    labels = [
        Label(observation.place, True, Source.ANALYSERS, votes)
        for clone in clones
        for observation, votes in store.load(clone)
    ]
    replace_analysed(labels_folder, clones, labels)
    print(count_table(clones, labels))
    agreement = sorted(Counter(label.votes for label in labels).items())
    print(f"{len(labels)} labels", *(f"{n} from {votes} of the tools" for votes, n in agreement), sep="; ")


def confirmed(observations: Sequence[Observation], by_tool: Iterable[Sequence[Report]]) -> list[Confirmed]:
    """A tool has one vote for a site, however often it reports it."""
    votes: Counter[int | None] = Counter()
    for reports in by_tool:
        votes.update({_meant(report, observations) for report in reports})
    return [Confirmed(each, votes[index]) for index, each in enumerate(observations) if votes[index]]


def _meant(report: Report, observations: Sequence[Observation]) -> int | None:
    """The index of the one site that a report is about: of its variable if possible, and the nearest."""
    matches = []
    for index, each in enumerate(observations):
        is_named, distance = each.site.variable in report.variables, abs(each.site.line - report.line)
        is_close = is_named or distance <= NEAR_LINES
        if is_close and each.site.rule == report.rule and report.line in each.function_lines:
            matches.append((not is_named, distance, index))
    return min(matches)[2] if matches else None


def _installed_tools() -> tuple[str, ...]:
    tools = tuple(filter(shutil.which, TOOLS))
    if not tools:
        raise UsageError(f"no analyser is on the PATH; install one of {', '.join(TOOLS)}")
    if missing := [tool for tool in TOOLS if tool not in tools]:
        print(f"Passing over the analysers that are not on the PATH: {', '.join(missing)}")
    return tools


def _analyse_project(
    clone: Clone, work: Path, fixed: Mapping[str, Sequence[Place]], plan: _Plan
) -> list[Confirmed]:
    deadline = time.monotonic() + plan.project_seconds
    # What the tools said does not depend on the engine, so it is kept apart.
    store: Store[Reports] = Store(work, "analyser-reports")
    stamp = Stamp(clone.commit, settings=(plan.file_seconds,))
    reports = store.load(clone) if store.stamp(clone) == stamp else {}
    fixes = most_promising(fix_store(work).load(clone), 0)
    first = [File(place.commit, place.path) for place in fixed[clone.name]]
    touched = [File(fix.parent, path) for fix in fixes for path in fix.hunks]
    asked: set[tuple[str, ...]] = set()
    found: dict[tuple[str, ...], Confirmed] = {}
    with closing(History(clone)) as history:
        for file in dict.fromkeys(first + touched):
            if time.monotonic() >= deadline:
                break
            revision = history.at(file.commit)
            observations = _sites_of(revision, file.path)
            asked.update(each.identity for each in observations if each.place in fixed[clone.name])
            # A fix outweighs the tools. And most revisions of a file have the same sites.
            if asked.issuperset(each.identity for each in observations):
                continue
            asked.update(each.identity for each in observations)
            by_tool = _ask_tools(revision, file, reports, plan, deadline)
            store.save(clone, stamp, reports)
            for each in confirmed(observations, by_tool):
                if each.votes > found.setdefault(each.observation.identity, each).votes:
                    found[each.observation.identity] = each
    return list(found.values())


def _sites_of(revision: Revision, path: str) -> list[Observation]:
    if (unit := revision.unit(path)) is None:
        return []
    return [each for function in affordable(unit) for each in revision.observe(unit, function) or ()]


def _ask_tools(
    revision: Revision, file: File, known: Reports, plan: _Plan, deadline: float
) -> list[list[Report]]:
    """Adds to `known` each answer that the project's deadline did not cut short."""
    by_tool = [known[file, tool] for tool in plan.tools if (file, tool) in known]
    if unasked := [tool for tool in plan.tools if (file, tool) not in known]:
        with tempfile.TemporaryDirectory(prefix="defectbot-") as scratch:
            staged = stage(revision.tree, file.path, Path(scratch))
            for tool in unasked:
                if (left := deadline - time.monotonic()) > 0:
                    by_tool.append(run_tool(tool, staged, min(plan.file_seconds, left)))
                if time.monotonic() < deadline:
                    known[file, tool] = by_tool[-1]
    return by_tool
