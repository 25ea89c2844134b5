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
from defectbot.training.analysers import analysed_store
from defectbot.training.corpus import Clone, ListedProject
from defectbot.training.edits import Edit
from defectbot.training.injection import injection_store, observe_around, observe_edited
from defectbot.training.labels import Label, Place, Source, read_labels
from defectbot.training.mining import mine_store
from defectbot.training.names import RULES, SPLITS
from defectbot.training.revisions import History, Observation
from defectbot.training.survey import survey_store, surveyed_ages
from defectbot.training.tables import markdown_table
from defectbot.training.workspace import Jobs, Stamp, Store, engine_version

Key = tuple[Place, Edit | None]
Seen = dict[Key, Observation | None]
"""None where the engine proposes no such site."""


@dataclass(frozen=True)
class Row:
    project: str
    split: str
    site: Site
    defect: bool
    source: Source
    votes: int = 1
    """How many analysers agree."""


def _sites_store(work: Path) -> Store[Seen]:
    return Store(work, "labelled-sites")


def row_store(work: Path) -> Store[list[Row]]:
    return Store(work, "rows")


def load_rows(projects: Sequence[ListedProject], work: Path) -> list[Row]:
    store = row_store(work)
    # Runs of `rows` on different projects may together exceed the limit.
    return limit_injected([row for project in store.finished(projects) for row in store.load(project)])


def limit_injected(rows: Sequence[Row]) -> list[Row]:
    """Injected rows make at most half of a rule's training defects."""
    real = [row for row in rows if row.source is not Source.INJECTED]
    room = Counter(row.site.rule for row in real if row.defect and row.split == "train")
    turns: Counter[tuple[str, str, bool]] = Counter()
    queue = []
    for row in rows:
        if row.source is Source.INJECTED:
            group = (row.project, row.site.rule, row.site.proved)
            turns[group] += 1
            # Unproved sites first, since the model decides only those; then the projects in turn.
            queue.append(((row.site.proved, turns[group], row.project), row))
    injected = []
    for _, row in sorted(queue, key=lambda entry: entry[0]):
        if room[row.site.rule]:
            room[row.site.rule] -= 1
            injected.append(row)
    return real + injected


def derive_rows(clones: Sequence[Clone], work: Path, labels_folder: Path, jobs: Jobs) -> None:
    labels: defaultdict[str, list[Label]] = defaultdict(list)
    for label in read_labels(labels_folder):
        labels[label.place.project].append(label)
    places = {clone.name: _keys(labels[clone.name]) for clone in clones}
    sites = _sites_store(work)
    compute = partial(_observe_places, places=places, work=work)
    sites.fill(clones, compute, lambda clone: Stamp(clone.commit, engine_version(), places[clone.name]), jobs)

    dropped: Counter[tuple[str, Source]] = Counter()
    function_splits: dict[str, str] = {}
    rows: list[Row] = []
    # Test projects come first, so that it is the training set which loses a shared function.
    for clone in sorted(clones, key=lambda clone: -SPLITS.index(clone.split)):
        rows += _rows(clone, labels[clone.name], sites.load(clone), function_splits, dropped)
    limited = limit_injected(rows)
    if surplus := len(rows) - len(limited):
        dropped["over half of its rule's defects", Source.INJECTED] = surplus
    for clone in clones:
        own = [row for row in limited if row.project == clone.name]
        row_store(work).save(clone, Stamp(clone.commit, engine_version()), own)

    kept = Counter((row.split, row.source, row.site.rule, row.defect) for row in limited)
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
    strongest_first = sorted(labels, key=lambda label: list(Source).index(label.source))
    for place, defect, source, votes, edit in strongest_first:
        if source is Source.INJECTED and project.split != "train":
            dropped["its project is not in the train split", source] += 1
            continue
        if (observation := seen[place, edit]) is None:
            dropped["the site no longer exists", source] += 1
            continue
        digest, versions = observation.function_digest, labelled[observation.identity]
        # Only an audit or a fix is strong enough to stand beside a label of another version of the function.
        if digest in versions or (versions and source not in (Source.AUDIT, Source.FIX)):
            dropped["a label at least as strong covers the site", source] += 1
        elif function_splits.setdefault(digest, project.split) != project.split:
            dropped["its function is also in another split", source] += 1
        else:
            versions.add(digest)
            rows.append(Row(project.name, project.split, observation.site, defect, source, votes))
    return rows


def _keys(labels: Sequence[Label]) -> tuple[Key, ...]:
    return tuple(
        sorted({(label.place, label.edit) for label in labels}, key=lambda key: (key[0], key[1] or ()))
    )


def _observe_places(clone: Clone, places: dict[str, tuple[Key, ...]], work: Path) -> Seen:
    seen = _already_seen(clone, work)
    missing = [key for key in places[clone.name] if key not in seen]
    with closing(History(clone)) as history:
        for commit, of_commit in groupby(missing, key=lambda key: key[0].commit):
            revision = history.at(commit)
            for path, group in groupby(of_commit, key=lambda key: key[0].path):
                wanted = list(group)
                natural = observe_around(revision, path, [place.line for place, edit in wanted if not edit])
                for place, edit in wanted:
                    found = observe_edited(history, revision, path, edit) if edit else natural
                    seen[place, edit] = _at(place, found)
    return {key: seen[key] for key in places[clone.name]}


def _at(place: Place, observations: Collection[Observation]) -> Observation | None:
    """Function names are not compared: how the engine spells them may change."""
    return next(
        (each for each in observations if each.place._replace(function=place.function) == place), None
    )


def _already_seen(clone: Clone, work: Path) -> Seen:
    """What this very engine has found in earlier steps."""
    natural: list[Observation] = []
    for age in surveyed_ages(clone, work):
        if survey_store(work, age).is_of_this_engine(clone):
            natural += survey_store(work, age).load(clone).observations
    if mine_store(work).is_of_this_engine(clone):
        natural += [each for each, _ in mine_store(work).load(clone)]
    if analysed_store(work).is_of_this_engine(clone):
        natural += [each for each, _ in analysed_store(work).load(clone)]
    seen: Seen = {(each.place, None): each for each in natural}
    if injection_store(work).is_of_this_engine(clone):
        seen |= {(each.place, edit): each for each, edit in injection_store(work).load(clone)}
    if _sites_store(work).is_of_this_engine(clone):
        seen |= _sites_store(work).load(clone)
    return seen
