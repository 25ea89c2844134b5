"""Clean labels from the survey: a site that stood for years in a project that fixes its kind of defect."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

from defectbot.core.errors import UsageError
from defectbot.training.corpus import Clone
from defectbot.training.fixes import fix_store, list_fixes
from defectbot.training.labels import Label, Source, count_table, replace_mined
from defectbot.training.mining import CLEAN_AFTER_YEARS, subject_of
from defectbot.training.names import RULES
from defectbot.training.revisions import Observation
from defectbot.training.survey import survey_store, surveyed_ages
from defectbot.training.workspace import Jobs

STEP = "long-lived"


def label_long_lived(
    clones: Sequence[Clone], work: Path, labels_folder: Path, count: int, seed: int, jobs: Jobs
) -> None:
    """Replaces this step's rows of the surveyed projects in the list of mined labels."""
    ages = {clone: surveyed_ages(clone, work) for clone in clones}
    surveyed = [clone for clone in clones if ages[clone] and _far_apart(ages[clone][0], ages[clone][-1])]
    if not surveyed:
        raise UsageError(
            f"{work} has no project at two ages {CLEAN_AFTER_YEARS} years apart; run `defectbot train survey`"
        )
    list_fixes(surveyed, work, jobs)
    labels = []
    for clone in surveyed:
        sites = long_lived({age: survey_store(work, age).load(clone).observations for age in ages[clone]})
        random.Random(f"{seed} {clone.name}").shuffle(sites)
        fixed_rules = {rule for fix in fix_store(work).load(clone) for rule in fix.rules}
        for rule in filter(fixed_rules.__contains__, RULES):
            drawn = [each for each in sites if each.site.rule == rule][:count]
            labels += [Label(each.place, False, Source.LONG_LIVED) for each in drawn]
    replace_mined(labels_folder, STEP, surveyed, labels)
    print(count_table(surveyed, labels))


def long_lived(by_age: Mapping[int, Sequence[Observation]]) -> list[Observation]:
    """One site for each variable, at its oldest: fixes are old too, and the model must not learn age."""
    found: dict[tuple[str, ...], Observation] = {}
    for older, younger in combinations(sorted(by_age, reverse=True), 2):
        if not _far_apart(younger, older):
            continue
        later = {each.identity: each.commit for each in by_age[younger]}
        for each in by_age[older]:
            # In a dormant project two ages are one commit, and nobody has had a chance to fix anything.
            if later.get(each.identity, each.commit) != each.commit:
                found.setdefault((each.site.path.rpartition("/")[2], *subject_of(each)), each)
    return sorted(found.values(), key=lambda each: each.place)


def _far_apart(younger: int, older: int) -> bool:
    return older - younger >= CLEAN_AFTER_YEARS
