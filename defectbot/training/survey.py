"""Natural sites: what the flow proposes in a project's ordinary code, now and some years ago."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from defectbot.core.errors import Unanalysable
from defectbot.core.tree import SOURCE_SUFFIXES
from defectbot.training.corpus import SECONDS_A_YEAR, Clone, ListedProject
from defectbot.training.names import RULES, SPLITS
from defectbot.training.revisions import History, Observation, Revision
from defectbot.training.tables import markdown_table
from defectbot.training.workspace import Stamp, Store, engine_version

YEARS_EARLIER = 5
BANNER_BYTES = 1500
REASONS_SHOWN = 15

_FOREIGN_FOLDER = re.compile(
    r"""(^|/)(
        vendor(ed)? | (third|3rd)[_-]?party | extern(als?)? | ext | deps | bundled | subprojects | contrib
        | gnulib | ccan | g(oogle)?test | gmock | [^/]*generated[^/]* | (auto)?gen
        | [^/]*fuzz[^/]* | crash(es|ers|[_-]?tests?)? | corpus | corpora | test[_-]?(data|cases)
    )/""",
    re.IGNORECASE | re.VERBOSE,
)
_GENERATED_BANNER = re.compile(
    rb"generated (by|from|with|automatically)|auto(matically)?[ -]?generated|do not edit|made by GNU Bison",
    re.IGNORECASE,
)


@dataclass
class Survey:
    observations: list[Observation] = field(default_factory=list)
    analysed_functions: int = 0
    skipped_functions: Counter[str] = field(default_factory=Counter)
    skipped_files: Counter[str] = field(default_factory=Counter)


def survey_store(work: Path) -> Store[Survey]:
    return Store(work, "survey")


def survey(clones: Sequence[Clone], work: Path, megabytes: float, seed: int, jobs: int) -> None:
    store = survey_store(work)
    compute = partial(_survey_project, megabytes=megabytes, seed=seed)
    store.fill(clones, compute, lambda clone: Stamp(clone.commit, engine_version(), (megabytes, seed)), jobs)
    rows = []
    reasons: Counter[tuple[str, str]] = Counter()
    for split in SPLITS:
        surveys = [store.load(clone) for clone in clones if clone.split == split]
        analysed = sum(each.analysed_functions for each in surveys)
        bodies = analysed + sum(each.skipped_functions.total() for each in surveys)
        files = sum(each.skipped_files.total() for each in surveys)
        sites = Counter(observation.site.rule for each in surveys for observation in each.observations)
        if bodies:
            rows.append(
                (
                    split,
                    len(surveys),
                    bodies,
                    f"{analysed / bodies:.1%}",
                    files,
                    *map(sites.__getitem__, RULES),
                )
            )
        for each in surveys:
            reasons.update({("function", reason): n for reason, n in each.skipped_functions.items()})
            reasons.update({("file", reason): n for reason, n in each.skipped_files.items()})
    print(markdown_table(("Split", "Projects", "Bodies", "Analysed", "Files skipped", *RULES), rows))
    commonest = [(*key, count) for key, count in reasons.most_common(REASONS_SHOWN)]
    print(markdown_table(("Skipped", "Reason", "Count"), commonest))


def surveyed_sites(projects: Sequence[ListedProject], work: Path) -> list[Observation]:
    store = survey_store(work)
    finished = store.finished(projects)
    if stale := sum(not store.is_of_this_engine(project) for project in finished):
        print(
            f"Note: the engine has changed since {stale} of these {len(finished)} projects were surveyed.\n"
        )
    return [observation for project in finished for observation in store.load(project).observations]


def _survey_project(clone: Clone, megabytes: float, seed: int) -> Survey:
    cutoff = clone.listed_time() - YEARS_EARLIER * SECONDS_A_YEAR
    earlier = clone.git("rev-list", "-1", "--first-parent", f"--min-age={cutoff}", clone.commit).split()
    result = Survey()
    distinct: dict[tuple[str, ...], Observation] = {}
    with closing(History(clone)) as history:
        for commit in (clone.commit, *earlier):
            revision = history.at(commit)
            for path in _sample_of_files(history, revision, megabytes, seed):
                if (unit := revision.unit(path)) is None:
                    continue
                for function in unit.functions:
                    observations = revision.observe(unit, function)
                    result.analysed_functions += observations is not None
                    for observation in observations or ():
                        distinct.setdefault(observation.identity, observation)
            result.skipped_functions += revision.skipped_functions
            result.skipped_files += revision.skipped_files
    result.observations = list(distinct.values())
    return result


def _sample_of_files(history: History, revision: Revision, megabytes: float, seed: int) -> Iterator[str]:
    """The project's own files in random order, until the budget is spent."""
    sources = {path for path in revision.tree.paths() if path.endswith(SOURCE_SUFFIXES)}
    sources -= history.vendored_or_generated(revision.commit, sources)
    paths = sorted(path for path in sources if not _FOREIGN_FOLDER.search(path))
    random.Random(f"{seed} {revision.commit}").shuffle(paths)
    spent = 0
    for path in paths:
        if megabytes and spent >= megabytes * 1e6:
            return
        try:
            content = revision.tree.read(path)
        except Unanalysable:
            revision.skipped_files["absent from the clone"] += 1
            continue
        if not _GENERATED_BANNER.search(content[:BANNER_BYTES]):
            spent += len(content)
            yield path
