"""The committed lists of places and verdicts. They hold no code and no features."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from defectbot.core.errors import UsageError
from defectbot.core.files import write_atomically
from defectbot.scoring.config import CLEAN
from defectbot.training.corpus import ListedProject, read_table
from defectbot.training.edits import Edit, EditKind
from defectbot.training.names import RULES
from defectbot.training.tables import markdown_table

MINED_FILE = "mined.csv"
ANALYSED_FILE = "analysed.csv"
INJECTED_FILE = "injected.csv"
AUDITED_FILE = "audited.csv"
VERDICTS = ("true", "harmless", "false")
DEFECT = "defect"


class Source(StrEnum):
    """Where a label comes from, strongest first."""

    AUDIT = "audit"
    FIX = "fix"
    ANALYSERS = "analysers"
    LONG_LIVED = "long-lived"
    INJECTED = "injected"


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
    votes: int = 1
    """How many analysers agree."""
    edit: Edit | None = None
    """What must be done to the file for an injected site to appear."""


class Audit(NamedTuple):
    verdict: str
    reason: str


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *rows])
    write_atomically(path, text.getvalue().encode())


def read_mined(folder: Path) -> list[Label]:
    return [label for label, _ in _mined_with_steps(folder)]


def replace_mined(
    folder: Path, step: str, projects: Iterable[ListedProject], labels: Iterable[Label]
) -> None:
    """Two steps write this list, and each replaces only its own rows of these projects."""
    names = {project.name for project in projects}
    kept = [
        (old, by) for old, by in _mined_with_steps(folder) if by != step or old.place.project not in names
    ]
    rows = [
        (*label.place, DEFECT if label.defect else CLEAN, label.source, by)
        for label, by in [*kept, *((label, step) for label in labels)]
    ]
    write_table(folder / MINED_FILE, (*Place._fields, "label", "source", "step"), sorted(rows))


def _mined_with_steps(folder: Path) -> list[tuple[Label, str]]:
    return [
        (Label(Place.from_row(row), row["label"] == DEFECT, Source(row["source"])), row.get("step") or "mine")
        for row in _read_list(folder / MINED_FILE, ("label", "source"))
    ]


def read_analysed(folder: Path) -> list[Label]:
    rows = _read_list(folder / ANALYSED_FILE, ("votes",))
    return [Label(Place.from_row(row), True, Source.ANALYSERS, int(row["votes"])) for row in rows]


def replace_analysed(folder: Path, projects: Iterable[ListedProject], labels: Iterable[Label]) -> None:
    rows = [(*label.place, label.votes) for label in (*_without(projects, read_analysed(folder)), *labels)]
    write_table(folder / ANALYSED_FILE, (*Place._fields, "votes"), sorted(rows))


def read_injected(folder: Path) -> list[Label]:
    labels = []
    for row in _read_list(folder / INJECTED_FILE, Edit._fields):
        edit = Edit(EditKind(row["kind"]), int(row["start"]), int(row["end"]), int(row["copy_to"]))
        labels.append(Label(Place.from_row(row), True, Source.INJECTED, edit=edit))
    return labels


def replace_injected(folder: Path, projects: Iterable[ListedProject], labels: Iterable[Label]) -> None:
    merged = (*_without(projects, read_injected(folder)), *labels)
    rows = [(*label.place, *label.edit) for label in merged if label.edit]
    write_table(folder / INJECTED_FILE, Place._fields + Edit._fields, sorted(rows))


def _read_list(path: Path, columns: Sequence[str]) -> list[dict[str, str]]:
    return read_table(path, (*Place._fields, *columns)) if path.exists() else []


def _without(projects: Iterable[ListedProject], labels: Iterable[Label]) -> list[Label]:
    names = {project.name for project in projects}
    return [label for label in labels if label.place.project not in names]


def count_table(projects: Iterable[ListedProject], labels: Iterable[Label]) -> str:
    splits = {project.name: project.split for project in projects}
    counts = Counter((splits[label.place.project], label.source, label.place.rule) for label in labels)
    groups = sorted({key[:2] for key in counts})
    rows = [(*group, *(counts[*group, rule] for rule in RULES)) for group in groups]
    return markdown_table(("Split", "Source", *RULES), rows)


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
    audits = [
        path for path in folder.glob("*.csv") if path.name not in (MINED_FILE, ANALYSED_FILE, INJECTED_FILE)
    ]
    return {place for path in audits for place in read_audits(path)}


def read_labels(folder: Path) -> list[Label]:
    """The labels to learn from and to measure on. Audits of a model's own findings are not among them."""
    audits = read_audits(folder / AUDITED_FILE) if (folder / AUDITED_FILE).exists() else {}
    labels = [Label(place, audit.verdict == "true", Source.AUDIT) for place, audit in audits.items()]
    return labels + read_mined(folder) + read_analysed(folder) + read_injected(folder)
