"""A trained risk model and its file. Every version of the file must stay readable."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from defectbot.core.errors import UsageError
from defectbot.risk.arrays import Arrays, nested, packed, part, unpacked
from defectbot.risk.encoders.labels import Earlier
from defectbot.risk.features import Block, Features
from defectbot.risk.recipe import CONTENT_ENCODERS, ENCODERS, FACT_ENCODERS, Recipe
from defectbot.risk.sources import Snapshot

VERSION = 1


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    suffixes: Sequence[str]
    """Of the files that it learnt from, and so can rank."""
    earlier: Earlier | None
    encoders: Mapping[str, Arrays]
    classifier: Arrays

    def blocks(self, features: Features, snapshot: Snapshot, earlier: Earlier | None) -> list[Block]:
        return [
            features.facts(name, snapshot, earlier)
            if name in FACT_ENCODERS
            else features.vectors(name, self.encoders[name], snapshot.documents)
            for name in self.recipe.encoders
        ]

    def to_bytes(self) -> bytes:
        header = {
            "version": VERSION,
            "recipe": asdict(self.recipe),
            "suffixes": self.suffixes,
            "earlier": self.earlier and self.earlier._asdict(),
        }
        arrays = {"header": np.array(json.dumps(header).encode())} | nested("classifier", self.classifier)
        for name, state in self.encoders.items():
            arrays |= nested(name, state)
        return packed(arrays)

    @classmethod
    def parse(cls, content: bytes, name: str) -> Model:
        if content.startswith(b"version https://git-lfs"):
            raise UsageError(f"{name}: a Git LFS pointer, not a risk model")
        try:
            arrays = unpacked(content)
            header = json.loads(arrays["header"].item())
            if header["version"] != VERSION:
                raise UsageError(f"{name}: version {header['version']} needs a newer defectbot")
            recipe = Recipe(**header["recipe"])
            re.compile(recipe.fixes)
            if not recipe.encoders or not set(recipe.encoders) <= set(ENCODERS):
                raise ValueError("it names an unknown encoder")
            earlier = Earlier(**header["earlier"]) if "labels" in recipe.encoders else None
            encoders = {each: part(each, arrays) for each in recipe.encoders if each in CONTENT_ENCODERS}
            return cls(recipe, list(header["suffixes"]), earlier, encoders, part("classifier", arrays))
        except (BadZipFile, ZlibError, EOFError, KeyError, TypeError, ValueError, re.error) as error:
            raise UsageError(f"{name}: not a model that `defectbot risk train` wrote ({error})") from error
