"""The pipeline, from a change to what is reported about it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby

from defectbot.analysis import Analysed, Analysis
from defectbot.change import Change
from defectbot.change.comparison import CODE_SUFFIXES
from defectbot.core.device import Device
from defectbot.core.errors import UsageError
from defectbot.core.findings import Site, Skip
from defectbot.core.outcome import Fate, Judged, Outcome
from defectbot.core.settings import Settings
from defectbot.core.verdict import Verdict
from defectbot.extensions import Extensions
from defectbot.pictures import code_in_pictures, is_searched
from defectbot.policy import Baseline, Judge
from defectbot.project import Cache
from defectbot.scoring import PROVED, device_in_use, score
from defectbot.stack import with_deep_stack
from defectbot.versions import reason_for

SITES_SCORED_AT_ONCE = 1024
MOST_FILES_WITHOUT_WORKERS = 8


@dataclass(frozen=True)
class Options:
    device: Device = Device.CPU
    baseline: Baseline | None = None
    jobs: int = 1
    cache: Cache | None = None
    """In place of the one under the git directory."""


def check(change: Change, settings: Settings, options: Options = Options()) -> Outcome:
    if options.device is Device.CUDA:
        device_in_use(options.device)  # fails now, rather than only on the first change that needs the model
    extensions = Extensions(change, settings)
    extensions.examine()
    change = change.with_code({path for path in extensions.hidden_code if not path.endswith(CODE_SUFFIXES)})
    found = {path for path in change.paths - change.named if not settings.excludes(path)}
    left_out = change.vendored_or_generated(found)
    not_code = {path for path in change.named - extensions.hidden_code if not path.endswith(CODE_SUFFIXES)}
    paths = sorted((change.named - not_code) | (found - left_out))
    skipped = [*change.skipped, *extensions.skipped]
    skipped += [
        Skip(path, None, "it is not C or C++, so only its extension was checked")
        for path in not_code
        if not is_searched(path, settings)
    ]

    functions, scored = 0, [*extensions.scored, *code_in_pictures(change, settings, skipped)]
    for batch in _batches(_analysed(change, settings, paths, options)):
        functions += batch.functions
        skipped += batch.skipped
        scored += _scored(batch.sites, options.device, skipped)
    used_the_model = any(site.function and not site.proved for site, _ in scored)

    judge = Judge(change.after, settings, options.baseline, is_whole=not change.parents)
    judged: list[Judged] = []
    scored.sort(key=lambda each: each[0].path)
    for path, in_file in groupby(scored, key=lambda each: each[0].path):
        try:
            judged += judge.judge(path, list(in_file))
        except Exception as error:
            skipped.append(Skip(path, None, reason_for(error)))
    findings = [each.finding for each in judged if each.finding and each.fate is Fate.REPORTED]
    quoted = {step.path or f.site.path for f in findings for step in f.site.evidence}
    quoted |= {finding.site.path for finding in findings if finding.site.length}
    return Outcome(
        findings=findings,
        skipped=skipped,
        sources={path: judge.text_of(path) for path in quoted},
        functions_analysed=functions,
        left_out=len(left_out),
        suppressed=_variables(judged, Fate.SUPPRESSED),
        baselined=_variables(judged, Fate.IN_BASELINE),
        device=device_in_use(options.device) if used_the_model else None,
        judged=judged,
        analysed_paths=frozenset(paths),
    )


def _analysed(
    change: Change, settings: Settings, paths: Sequence[str], options: Options
) -> Iterable[Analysed]:
    if not change.parents and len(paths) > MOST_FILES_WITHOUT_WORKERS:
        from defectbot.whole_tree import analyse_in_workers

        return analyse_in_workers(change, settings, paths, options.jobs)

    def analyse() -> Analysed:
        cache = options.cache or Cache(change.git_dir)
        with closing(cache.store):
            return Analysis(change, settings, cache).of(paths)

    return [with_deep_stack(analyse)]


def _batches(parts: Iterable[Analysed]) -> Iterator[Analysed]:
    batch = Analysed()
    for part in parts:
        batch.sites += part.sites
        batch.skipped += part.skipped
        batch.functions += part.functions
        if len(batch.sites) >= SITES_SCORED_AT_ONCE:
            yield batch
            batch = Analysed()
    yield batch


def _scored(sites: Sequence[Site], device: Device, skipped: list[Skip]) -> list[tuple[Site, Verdict]]:
    """Without what only the model reads, which is most of a site's size."""
    try:
        scored = list(zip(sites, score(sites, device), strict=True))
    except UsageError:
        raise
    except Exception as error:
        skipped += dict.fromkeys(Skip(s.path, s.function, reason_for(error)) for s in sites if not s.proved)
        scored = [(site, PROVED) for site in sites if site.proved]
    return [(replace(site, facts={}, contexts=()), verdict) for site, verdict in scored]


def _variables(judged: Iterable[Judged], fate: Fate) -> int:
    return len({each.site.subject for each in judged if each.fate is fate})
