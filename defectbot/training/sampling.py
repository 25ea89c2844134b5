"""Seeded draws of natural sites for an audit."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Collection, Sequence

from defectbot.scoring.model import Model
from defectbot.training.labels import Place
from defectbot.training.names import DEAD_STORE
from defectbot.training.revisions import Observation

MAX_PERCENT_OF_A_PROJECT = 15


def unaudited(pool: Sequence[Observation], audited: Collection[Place]) -> list[Observation]:
    """An audit spends its variable at every revision: the auditor would only read the same code again."""
    spent = set(map(_subject, audited))
    return [observation for observation in pool if _subject(observation.place) not in spent]


def draw_sites(pool: Sequence[Observation], rules: Sequence[str], count: int, seed: int) -> list[Observation]:
    """Up to `count` sites of each rule."""
    shuffled = _shuffled(pool, seed)
    return [
        observation
        for rule in rules
        for observation in _take([each for each in shuffled if each.site.rule == rule], count, count)
    ]


def draw_findings(pool: Sequence[Observation], model: Model, count: int, seed: int) -> list[Observation]:
    """Up to `count` of the model's findings in all, at most a third of them dead stores."""
    findings: dict[tuple[str, ...], Observation] = {}
    for observation in sorted(pool, key=lambda each: each.site.line):
        if model.verdict(observation.site).reportable:
            findings.setdefault(_subject(observation.place), observation)
    shuffled = _shuffled(list(findings.values()), seed)
    # The limits are shares of the draw, so they tighten when there are too few findings to fill it.
    while len(drawn := _take(shuffled, count, count // 3)) < count:
        count = len(drawn)
    return drawn


def _subject(place: Place) -> tuple[str, ...]:
    return (place.project, place.path.rpartition("/")[2], place.function, place.rule, place.variable)


def _shuffled(pool: Sequence[Observation], seed: int) -> list[Observation]:
    return random.Random(seed).sample(sorted(pool, key=lambda each: each.place), len(pool))


def _take(pool: Sequence[Observation], count: int, max_dead_stores: int) -> list[Observation]:
    max_of_a_project = max(1, count * MAX_PERCENT_OF_A_PROJECT // 100)
    projects: Counter[str] = Counter()
    dead_stores = 0
    taken = []
    for observation in pool:
        is_dead_store = observation.site.rule == DEAD_STORE
        if (
            projects[observation.project] < max_of_a_project
            and dead_stores + is_dead_store <= max_dead_stores
        ):
            projects[observation.project] += 1
            dead_stores += is_dead_store
            taken.append(observation)
    return taken[:count]
