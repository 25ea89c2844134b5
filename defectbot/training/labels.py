"""The committed lists of places and verdicts. They hold no code and no features."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from defectbot.core.errors import UsageError
from defectbot.scoring.config import CLEAN
from defectbot.training.corpus import read_table
from defectbot.training.workspace import write_atomically

MINED_FILE = "mined.csv"
AUDITED_FILE = "audited.csv"
VERDICTS = ("true", "harmless", "false")
DEFECT = "defect"


class Source(StrEnum):
    """Where a label comes from, strongest first."""

    AUDIT = "audit"
    FIX = "fix"
    LONG_LIVED = "long-lived"


class Place(NamedTuple):
    project: str
    commit: str
    path: str
    line: int
    rule: str
    function: str
    variable: str

    @classmethod
    def from_row(cls, row: dict[str, str]) -> Place:
        project, commit, path, line, rule, function, variable = (row[name] for name in cls._fields)
        return cls(project, commit, path, int(line), rule, function, variable)


class Label(NamedTuple):
    place: Place
    defect: bool
    source: Source


class Audit(NamedTuple):
    verdict: str
    reason: str


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *rows])
    write_atomically(path, text.getvalue().encode())


def read_mined(path: Path) -> list[Label]:
    rows = read_table(path, (*Place._fields, "label", "source")) if path.exists() else []
    return [Label(Place.from_row(row), row["label"] == DEFECT, Source(row["source"])) for row in rows]


def write_mined(path: Path, labels: Iterable[Label]) -> None:
    rows = [(*place, DEFECT if defect else CLEAN, source) for place, defect, source in sorted(labels)]
    write_table(path, (*Place._fields, "label", "source"), rows)


def read_audits(path: Path) -> dict[Place, Audit]:
    audits = {}
    for line, row in enumerate(read_table(path, Place._fields + Audit._fields), 2):
        if row["verdict"] not in VERDICTS:
            raise UsageError(f"{path}:{line}: the verdict must be one of {', '.join(VERDICTS)}")
        audits[Place.from_row(row)] = Audit(row["verdict"], row["reason"])
    return audits


def write_audits(path: Path, audits: dict[Place, Audit]) -> None:
    write_table(path, Place._fields + Audit._fields, [(*place, *audits[place]) for place in sorted(audits)])


def audited_places(folder: Path) -> set[Place]:
    """Every site that one of the folder's audits has spent."""
    return {place for path in folder.glob("*.csv") if path.name != MINED_FILE for place in read_audits(path)}


def read_labels(folder: Path) -> list[Label]:
    """The labels to learn from and to measure on. Audits of a model's own findings are not among them."""
    audits = read_audits(folder / AUDITED_FILE) if (folder / AUDITED_FILE).exists() else {}
    labels = [Label(place, audit.verdict == "true", Source.AUDIT) for place, audit in audits.items()]
    return labels + read_mined(folder / MINED_FILE)
