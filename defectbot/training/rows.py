"""The labelled sites as today's engine sees them: what a model is fitted to and measured on."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from defectbot.core.findings import Site
from defectbot.training.corpus import Clone, ListedProject
from defectbot.training.labels import Label, Place, Source, read_labels
from defectbot.training.mining import mine_store
from defectbot.training.names import RULES, SPLITS
from defectbot.training.revisions import History, Observation, lines_of
from defectbot.training.survey import survey_store, surveyed_ages
from defectbot.training.tables import markdown_table
from defectbot.training.workspace import Stamp, Store, engine_version

Seen = dict[Place, Observation | None]
"""None where the engine proposes no such site."""


@dataclass(frozen=True)
class Row:
    project: str
    split: str
    site: Site
    defect: bool
    source: Source


def _sites_store(work: Path) -> Store[Seen]:
    return Store(work, "labelled-sites")


def row_store(work: Path) -> Store[list[Row]]:
    return Store(work, "rows")


def load_rows(projects: Sequence[ListedProject], work: Path) -> list[Row]:
    store = row_store(work)
    return [row for project in store.finished(projects) for row in store.load(project)]


def derive_rows(clones: Sequence[Clone], work: Path, labels_folder: Path, jobs: int) -> None:
    labels: defaultdict[str, list[Label]] = defaultdict(list)
    for label in read_labels(labels_folder):
        labels[label.place.project].append(label)
    places = {clone.name: tuple(sorted({label.place for label in labels[clone.name]})) for clone in clones}
    sites = _sites_store(work)
    compute = partial(_observe_places, places=places, work=work)
    sites.fill(clones, compute, lambda clone: Stamp(clone.commit, engine_version(), places[clone.name]), jobs)

    dropped: Counter[tuple[str, Source]] = Counter()
    kept: Counter[tuple[str, Source, str, bool]] = Counter()
    function_splits: dict[str, str] = {}
    # Test projects come first, so that it is the training set which loses a shared function.
    for clone in sorted(clones, key=lambda clone: -SPLITS.index(clone.split)):
        rows = _rows(clone, labels[clone.name], sites.load(clone), function_splits, dropped)
        row_store(work).save(clone, Stamp(clone.commit, engine_version()), rows)
        kept.update((row.split, row.source, row.site.rule, row.defect) for row in rows)

    table = [
        (*group, *(f"{kept[*group, rule, True]} / {kept[*group, rule, False]}" for rule in RULES))
        for group in sorted({key[:2] for key in kept})
    ]
    print(markdown_table(("Split", "Source", *(f"{rule} (defect / clean)" for rule in RULES)), table))
    print(markdown_table(("Dropped", "Source", "Labels"), [(*key, n) for key, n in sorted(dropped.items())]))


def _rows(
    project: ListedProject,
    labels: Sequence[Label],
    seen: Seen,
    function_splits: dict[str, str],
    dropped: Counter[tuple[str, Source]],
) -> list[Row]:
    rows = []
    labelled: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for place, defect, source in sorted(labels, key=lambda label: list(Source).index(label.source)):
        if (observation := seen[place]) is None:
            dropped["the site no longer exists", source] += 1
            continue
        digest, versions = observation.function_digest, labelled[observation.identity]
        # Long life says something about every version of a function; a fix or an audit, about one.
        if digest in versions or (versions and source is Source.LONG_LIVED):
            dropped["a label at least as strong covers the site", source] += 1
        elif function_splits.setdefault(digest, project.split) != project.split:
            dropped["its function is also in another split", source] += 1
        else:
            versions.add(digest)
            rows.append(Row(project.name, project.split, observation.site, defect, source))
    return rows


def _observe_places(clone: Clone, places: dict[str, tuple[Place, ...]], work: Path) -> Seen:
    seen = _already_seen(clone, work)
    missing = [place for place in places[clone.name] if place not in seen]
    with closing(History(clone)) as history:
        for commit, of_commit in groupby(missing, key=lambda place: place.commit):
            revision = history.at(commit)
            for path, group in groupby(of_commit, key=lambda place: place.path):
                wanted = list(group)
                found: list[Observation] = []
                if unit := revision.unit(path):
                    for function in unit.functions:
                        if any(place.line in lines_of(function) for place in wanted):
                            found += revision.observe(unit, function) or ()
                seen |= {place: _at(place, found) for place in wanted}
    return {place: seen[place] for place in places[clone.name]}


def _at(place: Place, observations: Collection[Observation]) -> Observation | None:
    """Function names are not compared: how the engine spells them may change."""
    return next(
        (each for each in observations if each.place._replace(function=place.function) == place), None
    )


def _already_seen(clone: Clone, work: Path) -> Seen:
    """What this very engine has found in earlier steps."""
    seen: Seen = {}
    for age in surveyed_ages(clone, work):
        if survey_store(work, age).is_of_this_engine(clone):
            seen |= {each.place: each for each in survey_store(work, age).load(clone).observations}
    if mine_store(work).is_of_this_engine(clone):
        seen |= {each.place: each for each, _ in mine_store(work).load(clone)}
    if _sites_store(work).is_of_this_engine(clone):
        seen |= _sites_store(work).load(clone)
    return seen
