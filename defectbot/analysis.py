"""The sites that a change introduces in some of its files, and in the callers that it breaks."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from defectbot.callers import Callers
from defectbot.change import Change
from defectbot.change.comparison import OBJECTIVE_C_SUFFIXES
from defectbot.core.findings import Site, Skip
from defectbot.core.settings import Settings
from defectbot.edits import Edits, changed_against_all
from defectbot.novelty import introduced
from defectbot.project import Cache
from defectbot.versions import Candidate, Function, Version


@dataclass
class Analysed:
    sites: list[Site] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    functions: int = 0


class Analysis:
    def __init__(self, change: Change, settings: Settings, cache: Cache) -> None:
        self._change = change
        self._settings = settings
        self._cache = cache
        self._after = Version(change.after, settings.hints, cache)
        self._edits_by_parent = [
            Edits(parent, Version(parent.tree, settings.hints, cache), self._after)
            for parent in change.parents
        ]
        self._result = Analysed()

    def of(self, paths: Sequence[str]) -> Analysed:
        self._result = Analysed()
        changed = [function for path in paths for function in self._changed_functions(path)]
        candidates = [candidate for function in changed for candidate in self._candidates(function)]
        # A merge answers only for what none of its parents had.
        for edits in self._edits_by_parent:
            candidates = introduced(candidates, edits)
        sites = [each.site for each in (*candidates, *self._in_broken_callers(changed))]
        self._result.sites = [site for site in sites if not self._settings.is_off(site.rule, site.path)]
        self._after.forget()
        self._cache.store.save()
        return self._result

    def _changed_functions(self, path: str) -> list[Function]:
        if reason := self._reason_to_skip(path):
            self._result.skipped.append(Skip(path, None, reason))
            return []
        file = self._after.file(path)
        for gap in file.gaps:
            if all(gap in edits.of_file(path).new_gaps for edits in self._edits_by_parent):
                self._result.skipped.append(Skip(path, None, f"{gap.place}: {gap.reason}"))
        return changed_against_all(self._edits_by_parent, self._after, path)

    def _reason_to_skip(self, path: str) -> str | None:
        if path.endswith(OBJECTIVE_C_SUFFIXES):
            return "Objective-C is not analysed"
        if failure := self._after.file(path).failure:
            return failure
        if any(edits.old_version_is_missing(path) for edits in self._edits_by_parent):
            return "its earlier version is missing from this clone, so old code cannot be told from new"
        return None

    def _candidates(self, function: Function) -> list[Candidate]:
        analysis = self._after.analyse(function)
        if analysis.failure is not None:
            self._result.skipped.append(Skip(function.path, function.name, analysis.failure))
            return []
        self._result.functions += 1
        return [c for c in analysis.candidates if not self._settings.is_off(c.site.rule, function.path)]

    def _in_broken_callers(self, changed: Sequence[Function]) -> list[Candidate]:
        searches = [Callers(edits, self._not_excluded) for edits in self._edits_by_parent]
        found = [search.broken_by(changed) for search in searches]
        if not searches:
            return []
        self._result.skipped += [skip for skip in searches[0].skipped if skip not in self._result.skipped]
        self._result.functions += len(searches[0].analysed)
        places = [{(each.function, each.site.rule, each.site.line) for each in broken} for broken in found]
        return [
            each
            for each in found[0]
            if all((each.function, each.site.rule, each.site.line) in place for place in places)
        ]

    def _not_excluded(self, paths: Collection[str]) -> list[str]:
        found = {path for path in paths if not self._settings.excludes(path)}
        return sorted(found - self._change.vendored_or_generated(found))
