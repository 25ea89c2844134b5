"""A repository's labelled releases, from a CSV file or from its own fixes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from defectbot.core.errors import UsageError
from defectbot.risk.evaluation import Protocol, evaluate
from defectbot.risk.features import Features
from defectbot.risk.learning import learn
from defectbot.risk.log import Log
from defectbot.risk.model import Model
from defectbot.risk.recipe import Recipe
from defectbot.risk.releases import Release, chosen_snapshots, listed_releases
from defectbot.risk.sources import Sources
from defectbot.risk.szz import Szz


class Labelled:
    def __init__(self, sources: Sources, fixes: str, file: Path | None, revision: str, count: int) -> None:
        """Without a file, `count` releases before `revision` are labelled by the fixes that it holds."""
        self._sources = sources
        self.releases: Sequence[Release]
        if file:
            self.releases = [each for each in listed_releases(sources, file) if each.snapshot.documents]
            if not self.releases:
                raise UsageError(f"{file}: none of its files can be read: {min(sources.skipped.items())}")
            self._snapshots = [release.snapshot for release in self.releases]
            suffixes = {Path(path).suffix for snapshot in self._snapshots for path in snapshot.paths}
            self._log = Log(sources, [snapshot.commit for snapshot in self._snapshots], suffixes, fixes)
        else:
            head = sources.repository.commit_id(revision)
            self._log = Log(sources, [head], (), fixes)
            self._snapshots = chosen_snapshots(sources, self._log, head, count)
            self.releases = self._szz.releases()
        self._features = Features(sources, lambda: self._log)

    @cached_property
    def _szz(self) -> Szz:
        return Szz(self._sources, self._log, self._snapshots)

    def model(self, recipe: Recipe) -> Model:
        return learn(self._features, recipe, self.releases, self.releases[-1]).model

    def published(self, recipe: Recipe) -> Protocol:
        """With the labels as they are known today."""
        return evaluate(self._features, recipe, self.releases, lambda _: self.releases)

    def known_at_release(self, recipe: Recipe) -> Protocol:
        """With what `risk train` would have mined on the day. A CSV file does not say what was known when."""
        encoders = tuple(name for name in recipe.encoders if name != "labels") or recipe.encoders
        return evaluate(self._features, replace(recipe, encoders=encoders), self.releases, self._szz.releases)
