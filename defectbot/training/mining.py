"""Labels from history: a site that a fix removes is a defect, and one that stands for years is clean."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path, PurePosixPath

from defectbot.core.findings import Site
from defectbot.project import FunctionSpan, Unit
from defectbot.training.corpus import SECONDS_A_YEAR, Clone
from defectbot.training.fixes import Fix, Hunk, fix_store, list_fixes
from defectbot.training.labels import Label, Source, count_table, replace_mined
from defectbot.training.names import DEAD_STORE, DOUBLE_FREE, MEMORY_LEAK, RESOURCE_LEAK, RULES
from defectbot.training.revisions import History, Observation, Revision, lines_of, mentions
from defectbot.training.workspace import Jobs, Stamp, Store, engine_version

CLEAN_AFTER_YEARS = 3
MAX_CLEAN_SITES_A_FILE = 8
MAX_FUNCTION_LINES = 400
"""The few longer functions would take most of the time."""
CURED_BY_DELETION = (DEAD_STORE, DOUBLE_FREE)

Mined = list[tuple[Observation, Source]]


def mine_store(work: Path) -> Store[Mined]:
    return Store(work, "mine")


def mine(
    clones: Sequence[Clone], work: Path, labels_folder: Path, max_commits: int, seconds: float, jobs: Jobs
) -> None:
    """Replaces this step's rows of these projects in the list of mined labels."""
    list_fixes(clones, work, jobs)
    store = mine_store(work)
    compute = partial(_mine_project, work=work, max_commits=max_commits, seconds=seconds)
    store.fill(
        clones, compute, lambda clone: Stamp(clone.commit, engine_version(), (max_commits, seconds)), jobs
    )

    labels = [
        Label(observation.place, source is Source.FIX, source)
        for clone in clones
        for observation, source in store.load(clone)
    ]
    replace_mined(labels_folder, store.step, clones, labels)
    print(count_table(clones, labels))


def most_promising(fixes: Sequence[Fix], limit: int) -> list[Fix]:
    """Each rule in turn takes its next fix, those named in the subject first. A limit of 0 takes all."""
    ranked = sorted(fixes, key=lambda fix: not fix.named_in_subject)
    queues = [iter([fix for fix in ranked if rule in fix.rules]) for rule in RULES]
    taken: dict[str, Fix] = {}
    while queues:
        queue = queues.pop(0)
        # A fix that names two rules is in two queues, and must not use up the turns of both.
        if fix := next((each for each in queue if each.commit not in taken), None):
            taken[fix.commit] = fix
            queues.append(queue)
    return list(taken.values())[: limit or None]


def _mine_project(clone: Clone, work: Path, max_commits: int, seconds: float) -> Mined:
    started = time.process_time()
    old_enough = clone.listed_time() - CLEAN_AFTER_YEARS * SECONDS_A_YEAR
    defects: dict[tuple[str, ...], Observation] = {}
    clean: list[Observation] = []
    with closing(History(clone)) as history:
        survivors = _Survivors(history.at(clone.commit))
        for fix in most_promising(fix_store(work).load(clone), max_commits):
            if seconds and time.process_time() - started > seconds:
                break
            before, after = history.at(fix.parent), history.at(fix.commit)
            for path in fix.hunks:
                if (unit := before.unit(path)) is None:
                    continue
                fixed = list(_fixed_sites(fix, path, unit, before, after))
                defects |= {observation.identity: observation for observation in fixed}
                if fixed and fix.time <= old_enough:
                    clean += survivors.claim(before, path, unit)
    suspect = {subject_of(observation) for observation in defects.values()}
    return [(observation, Source.FIX) for observation in defects.values()] + [
        (observation, Source.LONG_LIVED) for observation in clean if subject_of(observation) not in suspect
    ]


def affordable(unit: Unit) -> list[FunctionSpan]:
    return [function for function in unit.functions if len(lines_of(function)) <= MAX_FUNCTION_LINES]


def subject_of(observation: Observation) -> tuple[str, str, str]:
    return (observation.site.function, observation.site.rule, observation.site.variable)


def _fixed_sites(fix: Fix, path: str, unit: Unit, before: Revision, after: Revision) -> Iterator[Observation]:
    """The first site of each variable that the fix cures."""
    hunks = fix.hunks[path]
    candidates = [
        (function, named)
        for function in affordable(unit)
        if any(_touches(hunk, function) for hunk in hunks)
        and (named := [each for each in before.observe(unit, function) or () if each.site.rule in fix.rules])
    ]
    if not candidates or (fixed_unit := after.unit(path)) is None:
        return
    old_text, new_text = before.lines(path), after.lines(path)
    for function, observations in candidates:
        successor = _successor(function, unit, fixed_unit)
        if successor is None or (remaining := after.observe(fixed_unit, successor)) is None:
            continue
        old_sites, new_sites = [each.site for each in observations], [each.site for each in remaining]
        cured: dict[tuple[str, str, str], Observation] = {}
        for observation in observations:
            site = observation.site
            lines, edited = _lines_after(site.line, hunks)
            if edited:  # The fix may have moved the line.
                lines += [
                    n for n in lines_of(successor) if new_text[n].strip() == old_text[site.line].strip()
                ]
            # A leak sits at an exit, which need not name the variable and may itself become a `goto`.
            uses = lines_of(successor) if site.rule in (MEMORY_LEAK, RESOURCE_LEAK) else lines
            use_survives = not edited or any(mentions(new_text[n], site.variable) for n in uses)
            if (use_survives or site.rule in CURED_BY_DELETION) and _vanished(
                site, lines, old_sites, new_sites
            ):
                cured.setdefault(subject_of(observation), observation)
        yield from cured.values()


def _touches(hunk: Hunk, function: FunctionSpan) -> bool:
    return hunk.before.start <= function.last_line and hunk.before.stop > function.first_line


def _successor(function: FunctionSpan, unit: Unit, fixed_unit: Unit) -> FunctionSpan | None:
    """Overloads and `#if` arms share a name, so namesakes are paired in order."""
    old, new = (
        [each for each in side.functions if each.name == function.name] for side in (unit, fixed_unit)
    )
    return new[old.index(function)] if len(old) == len(new) else None


def _lines_after(line: int, hunks: Sequence[Hunk]) -> tuple[list[int], bool]:
    """What became of a line, and whether the change edited it."""
    for hunk in hunks:
        if line in hunk.before:
            return list(hunk.after), True
    return [line + sum(len(h.after) - len(h.before) for h in hunks if h.before.stop <= line)], False


def _vanished(site: Site, lines: Sequence[int], old: Sequence[Site], new: Sequence[Site]) -> bool:
    def of_its_variable(other: Site) -> bool:
        return (other.rule, other.variable) == (site.rule, site.variable)

    def renamed(other: Site) -> bool:
        return (other.rule, other.shape) == (site.rule, site.shape) and all(
            other.variable != earlier.variable for earlier in old
        )

    still_there = any(other.line in lines and (of_its_variable(other) or renamed(other)) for other in new)
    return not still_there and sum(map(of_its_variable, new)) < sum(map(of_its_variable, old))


class _Survivors:
    """The sites that stand at the listed commit. Each vouches for one earlier occurrence."""

    def __init__(self, latest: Revision) -> None:
        self._latest = latest
        self._unclaimed: dict[str, dict[tuple[str, ...], str]] = {}

    def claim(self, revision: Revision, path: str, unit: Unit) -> list[Observation]:
        standing = self._standing(path)
        names = set(standing.values())
        claimed: list[Observation] = []
        for function in affordable(unit):
            if function.name in names and len(claimed) < MAX_CLEAN_SITES_A_FILE:
                observations = revision.observe(unit, function) or ()
                claimed += [each for each in observations if standing.pop(each.identity, None)]
        return claimed[:MAX_CLEAN_SITES_A_FILE]

    def _standing(self, path: str) -> dict[tuple[str, ...], str]:
        """The unclaimed sites of the file, wherever it now lies, each with the name of its function."""
        paths = self._latest.tree.paths()
        if path not in paths:
            moved = [other for other in paths if other.rpartition("/")[2] == PurePosixPath(path).name]
            if len(moved) != 1:
                return {}
            path = moved[0]
        if path not in self._unclaimed:
            self._unclaimed[path] = {}
            if unit := self._latest.unit(path):
                for function in affordable(unit):
                    for observation in self._latest.observe(unit, function) or ():
                        self._unclaimed[path][observation.identity] = function.name
        return self._unclaimed[path]
