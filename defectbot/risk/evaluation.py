"""Release by release: learn from those up to k, and predict the next."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from defectbot.core.errors import UsageError
from defectbot.risk.arrays import Array
from defectbot.risk.classifiers import probabilities, standardised, verdicts
from defectbot.risk.features import Features, matrix
from defectbot.risk.learning import TooFewLabels, learn
from defectbot.risk.metrics import Scores, difficulty, means, scores_of
from defectbot.risk.progress import progress
from defectbot.risk.recipe import Recipe
from defectbot.risk.releases import Release

METHODS = ("model", "copy_last_label", "largest_first")
FILES = ("all", "clean_or_absent_before")

Table = dict[str, dict[str, Scores]]
"""By files, then by method."""


@dataclass(frozen=True)
class Step:
    revision: str
    files: int
    defective: int
    difficulty: float | None
    note: str | None
    """Why nothing could be learnt, in which case the model copies the last labels, the largest file first."""
    scores: Table


@dataclass(frozen=True)
class Protocol:
    steps: list[Step]

    @property
    def difficulty(self) -> float | None:
        return means([{"difficulty": step.difficulty} for step in self.steps])["difficulty"]

    @property
    def mean(self) -> Table:
        return {
            files: {method: means([step.scores[files][method] for step in self.steps]) for method in METHODS}
            for files in FILES
        }


class _Prediction(NamedTuple):
    ranking: Array
    flagged: Array


def evaluate(
    features: Features, recipe: Recipe, releases: Sequence[Release], known: Callable[[str], Sequence[Release]]
) -> Protocol:
    """`known` gives the labels to learn from, when the release to be predicted is that commit."""
    if len(releases) < 2:
        raise UsageError("too little history: an evaluation needs two labelled releases")
    return Protocol(
        [
            _step(features, recipe, known(releases[k].snapshot.commit)[:k], releases[k - 1], releases[k])
            for k in progress(range(1, len(releases)), "releases")
        ]
    )


def _step(
    features: Features, recipe: Recipe, training: Sequence[Release], previous: Release, test: Release
) -> Step:
    snapshot, truth = test
    lines = np.array([document.lines for document in snapshot.documents])
    copied = Release.of(snapshot, training[-1].defective_paths()).defective
    copying = _Prediction(copied.astype(float), copied)
    # As many of the largest as were defective last time.
    largest = lines > np.quantile(lines, 1 - training[-1].defective.mean())
    try:
        predicted, hardness = _predicted(features, recipe, training, test)
        note = None
    except TooFewLabels as error:
        predicted, hardness, note = _Prediction(copied + lines / (lines.max() + 1), copied), None, str(error)
    predictions = dict(zip(METHODS, (predicted, copying, _Prediction(lines, largest)), strict=True))
    is_fresh = ~Release.of(snapshot, previous.defective_paths()).defective
    scores = {
        files: {
            method: scores_of(truth[chosen], each.ranking[chosen], each.flagged[chosen], lines[chosen])
            for method, each in predictions.items()
        }
        for files, chosen in zip(FILES, (np.ones_like(truth), is_fresh), strict=True)
    }
    return Step(snapshot.revision, len(truth), int(truth.sum()), hardness, note, scores)


def _predicted(
    features: Features, recipe: Recipe, training: Sequence[Release], test: Release
) -> tuple[_Prediction, float]:
    # The first release as the corpus keeps later code unseen, and lets every step share the vectors.
    model, known_rows, known_labels = learn(features, recipe, training, training[0])
    rows, state = matrix(model.blocks(features, test.snapshot, model.earlier)), model.classifier
    hardness = difficulty(
        standardised(state, known_rows), known_labels, standardised(state, rows), test.defective
    )
    return _Prediction(probabilities(state, rows), verdicts(state, rows)), hardness
