"""The pipeline, from a change to what is reported about it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import groupby

from defectbot.callers import Callers
from defectbot.change import Change
from defectbot.change.comparison import OBJECTIVE_C_SUFFIXES
from defectbot.core.device import Device
from defectbot.core.errors import UsageError
from defectbot.core.findings import Finding, Skip
from defectbot.core.outcome import Outcome
from defectbot.core.settings import Settings
from defectbot.core.tree import SOURCE_SUFFIXES
from defectbot.core.verdict import Verdict
from defectbot.edits import Edits
from defectbot.extensions import Extensions
from defectbot.novelty import introduced
from defectbot.policy import Suppressions, decide, with_distinct_fingerprints
from defectbot.project import Cache
from defectbot.scoring import PROVED, device_in_use, score
from defectbot.stack import with_deep_stack
from defectbot.versions import Candidate, Function, Version, reason_for

CACHE_FOLDER = "defectbot"


def check(change: Change, settings: Settings, device: Device = Device.CPU) -> Outcome:
    if device is Device.CUDA:
        device_in_use(device)  # fails now, rather than only on the first change that needs the model

    def run() -> Outcome:
        cache = Cache(change.git_dir and change.git_dir / CACHE_FOLDER)
        with closing(cache.store):
            outcome = _Check(change, settings, cache).run(device)
            cache.store.save()
        return outcome

    return with_deep_stack(run)


class _Check:
    def __init__(self, change: Change, settings: Settings, cache: Cache) -> None:
        self._extensions = Extensions(change, settings)
        self._extensions.examine()
        if hidden := {path for path in self._extensions.hidden_code if not path.endswith(SOURCE_SUFFIXES)}:
            change = change.with_code(hidden)
        self._change = change
        self._settings = settings
        self._after = Version(change.after, settings.hints, cache)
        self._edits_by_parent = [
            Edits(parent, Version(parent.tree, settings.hints, cache), self._after)
            for parent in change.parents
        ]
        self._skipped = [*change.skipped, *self._extensions.skipped]
        self._functions_analysed = 0
        self._left_out = 0
        self._suppressed = self._extensions.suppressed

    def run(self, device: Device) -> Outcome:
        changed = [function for path in self._paths() for function in self._changed_functions(path)]
        candidates = [candidate for function in changed for candidate in self._candidates(function)]
        # A merge answers only for what none of its parents had.
        for edits in self._edits_by_parent:
            candidates = introduced(candidates, edits)
        candidates += self._in_broken_callers(changed)
        candidates.sort(key=lambda candidate: candidate.function.path)
        verdicts = self._verdicts(candidates, device)
        findings = [
            finding
            for path, in_file in groupby(verdicts.items(), key=lambda item: item[0].function.path)
            for finding in self._findings(path, dict(in_file))
        ]
        sites = [finding.site for finding in findings]
        quoted = {site.path for site in sites} | {
            step.path for site in sites for step in site.evidence if step.path
        }
        sources = {path: self._after.file(path).text for path in quoted}
        return Outcome(
            findings=with_distinct_fingerprints([*self._extensions.findings, *findings]),
            skipped=self._skipped,
            sources=self._extensions.sources | sources,
            functions_analysed=self._functions_analysed,
            left_out=self._left_out,
            suppressed=self._suppressed,
            device=None if all(each.site.proved for each in verdicts) else device_in_use(device),
        )

    def _paths(self) -> list[str]:
        named = self._change.named
        found = {path for path in self._change.paths - named if not self._settings.excludes(path)}
        left_out = self._change.vendored_or_generated(found)
        self._left_out = len(left_out)
        return sorted(named | (found - left_out))

    def _in_broken_callers(self, changed: Sequence[Function]) -> list[Candidate]:
        searches = [Callers(edits, self._not_excluded) for edits in self._edits_by_parent]
        found = [search.broken_by(changed) for search in searches]
        if not searches:
            return []
        self._skipped += [skip for skip in searches[0].skipped if skip not in self._skipped]
        self._functions_analysed += len(searches[0].analysed)
        places = [{(each.function, each.site.rule, each.site.line) for each in broken} for broken in found]
        return [
            each
            for each in found[0]
            if all((each.function, each.site.rule, each.site.line) in place for place in places)
            and not self._settings.is_off(each.site.rule, each.function.path)
        ]

    def _not_excluded(self, paths: Collection[str]) -> list[str]:
        found = {path for path in paths if not self._settings.excludes(path)}
        return sorted(found - self._change.vendored_or_generated(found))

    def _changed_functions(self, path: str) -> list[Function]:
        if reason := self._reason_to_skip(path):
            self._skipped.append(Skip(path, None, reason))
            return []
        file = self._after.file(path)
        for gap in file.gaps:
            if all(gap in edits.of_file(path).new_gaps for edits in self._edits_by_parent):
                self._skipped.append(Skip(path, None, f"{gap.place}: {gap.reason}"))
        changed = [set(edits.changed_functions(path)) for edits in self._edits_by_parent]
        return [function for function in file.functions if all(function in each for each in changed)]

    def _reason_to_skip(self, path: str) -> str | None:
        if path.endswith(OBJECTIVE_C_SUFFIXES):
            return "Objective-C is not analysed"
        if not path.endswith(SOURCE_SUFFIXES) and path not in self._extensions.hidden_code:
            return "it is not C or C++, so only its extension was checked"
        if failure := self._after.file(path).failure:
            return failure
        if any(edits.old_version_is_missing(path) for edits in self._edits_by_parent):
            return "its earlier version is missing from this clone, so old code cannot be told from new"
        return None

    def _candidates(self, function: Function) -> list[Candidate]:
        analysis = self._after.analyse(function)
        if analysis.failure is not None:
            self._skipped.append(Skip(function.path, function.name, analysis.failure))
            return []
        self._functions_analysed += 1
        return [c for c in analysis.candidates if not self._settings.is_off(c.site.rule, function.path)]

    def _verdicts(self, candidates: Sequence[Candidate], device: Device) -> dict[Candidate, Verdict]:
        try:
            return dict(zip(candidates, score([each.site for each in candidates], device), strict=True))
        except UsageError:
            raise
        except Exception as error:
            undecided = dict.fromkeys(each.function for each in candidates if not each.site.proved)
            self._skipped += [Skip(each.path, each.name, reason_for(error)) for each in undecided]
            return {each: PROVED for each in candidates if each.site.proved}

    def _findings(self, path: str, verdicts: Mapping[Candidate, Verdict]) -> list[Finding]:
        try:
            findings = {
                candidate: finding
                for candidate, verdict in verdicts.items()
                if (finding := decide(candidate.site, verdict, self._settings))
            }
            if not findings:
                return []
            suppressions = Suppressions(self._after.file(path).text)
            silenced = [candidate for candidate in findings if suppressions.covers(candidate.site)]
        except Exception as error:
            self._skipped.append(Skip(path, None, reason_for(error)))
            return []
        self._suppressed += len(_first_per_variable(silenced))
        return [findings[c] for c in _first_per_variable(c for c in findings if c not in silenced)]


def _first_per_variable(candidates: Iterable[Candidate]) -> list[Candidate]:
    first: dict[tuple[Function, str, str], Candidate] = {}
    for candidate in candidates:
        first.setdefault((candidate.function, candidate.site.rule, candidate.site.variable), candidate)
    return list(first.values())
