"""The projects that the model may learn from, and their clones."""

from __future__ import annotations

import csv
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import git

from defectbot.core.errors import UsageError

SECONDS_A_YEAR = 31_557_600


@dataclass(frozen=True)
class ListedProject:
    name: str
    """`owner/name`."""
    commit: str
    split: str


@dataclass(frozen=True)
class Clone(ListedProject):
    git_dir: Path

    def git(self, *arguments: str) -> str:
        command = ["git", f"--git-dir={self.git_dir}", "-c", "core.quotePath=false", *arguments]
        return git.Git().execute(command, with_extended_output=False, as_process=False, stdout_as_string=True)

    def listed_time(self) -> int:
        return int(self.git("log", "-1", "--format=%ct", self.commit))


def read_table(path: Path, columns: Collection[str]) -> list[dict[str, str]]:
    """The rows of a CSV file that must have these columns."""
    if not path.is_file():
        raise UsageError(f"{path}: no such file")
    with path.open(newline="", encoding="utf-8") as file:
        reader = csv.DictReader(file)
        if missing := [column for column in columns if column not in (reader.fieldnames or ())]:
            raise UsageError(f"{path}:1: missing the columns {', '.join(missing)}")
        return list(reader)


def listed_projects(listing: Path, names: Sequence[str], splits: Collection[str]) -> list[ListedProject]:
    """The projects of these splits, narrowed to `names` if there are any."""
    rows = read_table(listing, ("repo", "commit", "split"))
    if unknown := set(names) - {row["repo"] for row in rows}:
        raise UsageError(f"{listing} does not list {', '.join(sorted(unknown))}")
    return [
        ListedProject(row["repo"], row["commit"], row["split"])
        for row in rows
        if row["split"] in splits and (not names or row["repo"] in names)
    ]


def find_clones(projects: Iterable[ListedProject], template: str) -> list[Clone]:
    clones, absent = [], []
    for project in projects:
        owner, name = project.name.split("/")
        git_dir = Path(template.replace("{owner}", owner).replace("{name}", name)).absolute()
        if git_dir.is_dir():
            clones.append(Clone(project.name, project.commit, project.split, git_dir))
        else:
            absent.append(project.name)
    if not clones:
        raise UsageError(f"no listed project has a clone at {template}; check --git-dir")
    if absent:
        print(f"Passing over {len(absent)} projects without a clone: {', '.join(absent)}")
    return clones
