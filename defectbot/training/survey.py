"""Natural sites: what the flow proposes in a project's ordinary code, now and some years ago."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from defectbot.core.errors import UsageError
from defectbot.training.corpus import SECONDS_A_YEAR, Clone, ListedProject
from defectbot.training.file_sample import sample_of_earlier_files, sample_of_files
from defectbot.training.names import RULES, SPLITS
from defectbot.training.revisions import History, Observation
from defectbot.training.tables import markdown_table
from defectbot.training.workspace import Jobs, Stamp, Store, engine_version

STEP = "survey"
REASONS_SHOWN = 15


@dataclass
class Survey:
    """Of one project at one age."""

    observations: list[Observation] = field(default_factory=list)
    analysed_functions: int = 0
    skipped_functions: Counter[str] = field(default_factory=Counter)
    skipped_files: Counter[str] = field(default_factory=Counter)


def survey_store(work: Path, age: int = 0) -> Store[Survey]:
    """`age` is in years before the listed commit."""
    return Store(work, f"{STEP}/{age}")


def surveyed_ages(project: ListedProject, work: Path) -> list[int]:
    """Youngest first."""
    ages = sorted(int(folder.name) for folder in work.glob(f"{STEP}/*") if folder.name.isdecimal())
    return [age for age in ages if survey_store(work, age).stamp(project) is not None]


def survey(
    clones: Sequence[Clone], work: Path, years: Sequence[int], megabytes: float, seed: int, jobs: Jobs
) -> None:
    ages = sorted(set(years))
    for age in ages:
        compute = partial(_survey_project, age=age, megabytes=megabytes, seed=seed)
        survey_store(work, age).fill(
            clones, compute, lambda clone: Stamp(clone.commit, engine_version(), (megabytes, seed)), jobs
        )
    _print_summary(clones, work, ages)


def surveyed_sites(
    projects: Sequence[ListedProject], work: Path, years: Sequence[int] = ()
) -> list[Observation]:
    """The distinct sites of these ages, or of all that are stored, each at its youngest."""
    stored = [
        (project, age)
        for project in projects
        for age in surveyed_ages(project, work)
        if not years or age in years
    ]
    if (missing := sorted(set(years) - {age for _, age in stored})) or not stored:
        command = " ".join([STEP, "--years", *map(str, missing)]) if missing else STEP
        raise UsageError(f"{work} has nothing on these projects; run `defectbot train {command}`")
    if stale := sum(not survey_store(work, age).is_of_this_engine(project) for project, age in stored):
        print(f"Note: the engine has changed since {stale} of these {len(stored)} revisions were surveyed.\n")
    return _distinct(
        each for project, age in stored for each in survey_store(work, age).load(project).observations
    )


def _distinct(observations: Iterable[Observation]) -> list[Observation]:
    first: dict[tuple[str, ...], Observation] = {}
    for observation in observations:
        first.setdefault(observation.identity, observation)
    return list(first.values())


def _survey_project(clone: Clone, age: int, megabytes: float, seed: int) -> Survey:
    cutoff = clone.listed_time() - age * SECONDS_A_YEAR
    commit = clone.git("rev-list", "-1", "--first-parent", f"--min-age={cutoff}", clone.commit)
    if not commit:  # The project is younger than that.
        return Survey()
    observations: list[Observation] = []
    analysed = 0
    with closing(History(clone)) as history:
        revision = history.at(commit)
        if age:
            paths = sample_of_earlier_files(history, revision, history.at(clone.commit), megabytes, seed)
        else:
            paths = sample_of_files(history, revision, megabytes, seed)
        for path in paths:
            if (unit := revision.unit(path)) is None:
                continue
            for function in unit.functions:
                if (found := revision.observe(unit, function)) is not None:
                    analysed += 1
                    observations += found
    return Survey(_distinct(observations), analysed, revision.skipped_functions, revision.skipped_files)


def _print_summary(clones: Sequence[Clone], work: Path, ages: Sequence[int]) -> None:
    rows = []
    reasons: Counter[tuple[str, str]] = Counter()
    for split in SPLITS:
        projects = [clone for clone in clones if clone.split == split]
        surveys = [survey_store(work, age).load(clone) for clone in projects for age in ages]
        analysed = sum(each.analysed_functions for each in surveys)
        bodies = analysed + sum(each.skipped_functions.total() for each in surveys)
        files = sum(each.skipped_files.total() for each in surveys)
        distinct = _distinct(observation for each in surveys for observation in each.observations)
        sites = Counter(observation.site.rule for observation in distinct)
        if bodies:
            counts = (sites[rule] for rule in RULES)
            rows.append((split, len(projects), bodies, f"{analysed / bodies:.1%}", files, *counts))
        for each in surveys:
            reasons.update({("function", reason): n for reason, n in each.skipped_functions.items()})
            reasons.update({("file", reason): n for reason, n in each.skipped_files.items()})
    print(markdown_table(("Split", "Projects", "Bodies", "Analysed", "Files skipped", *RULES), rows))
    commonest = [(*key, count) for key, count in reasons.most_common(REASONS_SHOWN)]
    print(markdown_table(("Skipped", "Reason", "Count"), commonest))
