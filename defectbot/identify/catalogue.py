"""The model's `config.json`: its languages, and what each extension claims. Reading it needs no numpy."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

CONFIG_FILE = "config.json"
OTHER = "other"
C, CPP = "C", "C++"


@dataclass(frozen=True)
class Language:
    extensions: Sequence[str]
    """Without dots, the most usual first."""
    is_code: bool
    """A programming language, as opposed to data, markup or prose."""
    interpreters: Sequence[str]
    confused_with: Sequence[str] = ()
    """Its confusion group: one was taken for the other in over 5% of validation files."""


@dataclass(frozen=True)
class Catalogue:
    languages: Mapping[str, Language]
    """In the order of the network's outputs, which end with "other" and the odds of C++ against C."""
    claims: Mapping[str, Sequence[str]]
    """For each extension with one usual meaning, that language and then the rarer ones."""
    well_known_names: Sequence[str]

    @classmethod
    def load(cls, folder: Traversable) -> Catalogue:
        data = json.loads((folder / CONFIG_FILE).read_bytes())
        languages = {name: Language(**fields) for name, fields in data.pop("languages").items()}
        return cls(languages, **data)

    def to_json(self) -> str:
        """One entry a line."""

        def block(value: object) -> str:
            if not isinstance(value, dict):
                return json.dumps(value)
            return (
                "{\n" + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in value.items()) + "\n }"
            )

        return (
            "{\n" + ",\n".join(f' "{key}": {block(value)}' for key, value in asdict(self).items()) + "\n}\n"
        )


def shipped_folder() -> Traversable:
    return files("defectbot.models") / "filetypes"


@cache
def shipped_catalogue() -> Catalogue:
    return Catalogue.load(shipped_folder())
