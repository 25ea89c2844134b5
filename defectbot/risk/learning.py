"""From labelled releases to a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from defectbot.core.errors import UsageError
from defectbot.risk.arrays import Array
from defectbot.risk.classifiers.fitting import MIN_OF_A_CLASS, fit
from defectbot.risk.encoders import content_encoder
from defectbot.risk.encoders.labels import Earlier
from defectbot.risk.features import Features, matrix
from defectbot.risk.model import Model
from defectbot.risk.recipe import CONTENT_ENCODERS, Recipe
from defectbot.risk.releases import Release


class TooFewLabels(UsageError):
    """There is nothing to learn from."""


class Learnt(NamedTuple):
    model: Model
    rows: Array
    labels: Array


def learn(features: Features, recipe: Recipe, releases: Sequence[Release], corpus: Release) -> Learnt:
    """`corpus` is what the encoders read that need no labels."""
    uses_labels = "labels" in recipe.encoders
    # The first release has no earlier labels, so it can only give them.
    numbers = range(uses_labels, len(releases))[-(recipe.last or 0) :]
    if not numbers:
        raise TooFewLabels("too little history: the `labels` encoder needs two releases to learn from")
    examples = [releases[number] for number in numbers]
    labels = np.concatenate([release.defective for release in examples])
    _require_both_classes(labels)
    encoders = {
        name: features.fitted(
            name, recipe, examples if content_encoder(name).LEARNS_FROM_LABELS else [corpus]
        )
        for name in recipe.encoders
        if name in CONTENT_ENCODERS
    }
    suffixes = sorted({Path(path).suffix for release in releases for path in release.snapshot.paths})
    model = Model(
        replace(recipe, classifier=recipe.chosen_classifier),
        suffixes,
        Earlier.of(releases) if uses_labels else None,
        encoders,
        {},
    )
    rows = [
        matrix(
            model.blocks(features, releases[n].snapshot, Earlier.of(releases[:n]) if uses_labels else None)
        )
        for n in numbers
        if releases[n].snapshot.documents
    ]
    classifier = fit(recipe.chosen_classifier, np.vstack(rows), labels, features.sources.device)
    return Learnt(replace(model, classifier=classifier), np.vstack(rows), labels)


def _require_both_classes(labels: Array) -> None:
    defective = int(labels.sum())
    fewest = min(defective, len(labels) - defective)
    if fewest < MIN_OF_A_CLASS:
        raise TooFewLabels(
            f"{'too few of one class' if fewest else 'one class only'}: {defective} of the {len(labels)} "
            f"labelled files are defective, and learning needs {MIN_OF_A_CLASS} defective and as many clean"
        )
