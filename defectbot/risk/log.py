"""A repository's commits, with what each did to which files."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from defectbot.change.plumbing import split_names
from defectbot.core.errors import UsageError
from defectbot.risk.arrays import digest
from defectbot.risk.progress import progress
from defectbot.risk.sources import PROGRAM_SUFFIXES, Sources

SECONDS_A_DAY = 86_400
MAX_FILES_OF_A_FIX = 20
MAX_FILES_OF_AN_EDIT = 100
"""A commit that touches more is a sweep, such as a reformatting, and says nothing about any one file."""
COMMITS_AT_ONCE = 500
MAX_UNREADABLE_COMMITS = 25
"""A clone may leave out its largest files."""

# The user's settings must not change what is counted.
PLAIN_DIFFS = ("-c", "diff.algorithm=myers", "-c", "diff.indentHeuristic=true", "-c", "diff.renameLimit=1000")
_OPTIONS = ("-z", "--numstat", "--find-renames", "--root", "--no-ext-diff", "--no-textconv", "--no-relative")
_FORMAT = (
    "--no-walk=unsorted",
    "--full-history",
    "--no-show-signature",
    "--encoding=UTF-8",
    "--format=%H%x00%aN%x00%s",
)


class Edit(NamedTuple):
    path: str
    old_path: str
    added: int
    deleted: int


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int
    author: str
    is_fix: bool
    edits: list[Edit]


class Log:
    def __init__(
        self, sources: Sources, tips: Sequence[str], suffixes: Collection[str], fix_pattern: str
    ) -> None:
        """Of the edits, only those to source files count, and to files with these further suffixes."""
        repository = sources.repository
        listing = ("rev-list", "--topo-order", "--timestamp", "--parents", *tips, "--")
        lines = [line.split() for line in repository.git.run(*listing).decode().splitlines()]
        if not repository.shallow_commits().isdisjoint(line[1] for line in lines):
            raise UsageError("this clone is shallow, and risk needs its history; run `git fetch --unshallow`")
        details = _details(sources, [line[1] for line in lines], sorted({*PROGRAM_SUFFIXES, *suffixes}))
        self.commits: dict[str, Commit] = {}
        """Children come before their parents."""
        for time, commit, *parents in lines:
            author, subject, edits = details[commit]
            is_fix = len(edits) <= MAX_FILES_OF_A_FIX and bool(re.search(fix_pattern, subject[:300]))
            self.commits[commit] = Commit(
                commit, parents, int(time), author, is_fix, [Edit(*each) for each in edits]
            )

    def ancestry(self, tip: str) -> dict[str, Commit]:
        """The commit and all that led to it, the newest first."""
        wanted, found = {tip}, {}
        for commit in self.commits.values():
            if commit.id in wanted:
                wanted.update(commit.parents)
                found[commit.id] = commit
        return found


_Details = tuple[str, str, list[Edit]]
_NOTHING: _Details = ("", "", [])


def _details(sources: Sources, commits: Sequence[str], suffixes: Sequence[str]) -> dict[str, _Details]:
    key = f"log-{digest([commits[-1], *suffixes])}"
    known: dict[str, _Details] = json.loads(sources.cache.get(key) or "{}")
    missing = [commit for commit in commits if commit not in known]
    command = ("log", "--stdin", *_OPTIONS, *_FORMAT, "--", *(f"*{suffix}" for suffix in suffixes))
    unreadable: list[str] = []

    def read(batch: Sequence[str]) -> None:
        reply = sources.repository.git.attempt(*PLAIN_DIFFS, *command, stdin="\n".join(batch).encode())
        if not reply.status:
            known.update(dict.fromkeys(batch, _NOTHING) | dict(_parsed(split_names(reply.output))))
        elif len(batch) > 1:
            read(batch[: len(batch) // 2])
            read(batch[len(batch) // 2 :])
        elif len(unreadable) < MAX_UNREADABLE_COMMITS:
            unreadable.extend(batch)
            sources.skipped[f"commit {batch[0][:12]}"] = "a file that it changes is missing from this clone"
        else:
            cause = "many old files cannot be read, as in a partial clone; use a complete one"
            raise UsageError(f"{cause} (git: {reply.complaint})")

    try:
        for start in progress(range(0, len(missing), COMMITS_AT_ONCE), "history"):
            read(missing[start : start + COMMITS_AT_ONCE])
    finally:
        if missing:
            sources.cache.put(key, json.dumps(known).encode())
    return known | dict.fromkeys(unreadable, _NOTHING)


def _parsed(names: Sequence[str]) -> list[tuple[str, _Details]]:
    fields: Iterator[str] = iter(names)
    commits: list[tuple[str, _Details]] = []
    for field in fields:
        if "\t" not in field:
            commits.append((field.strip(), (next(fields), next(fields), [])))
            continue
        *counts, path = field.lstrip("\n").split("\t", 2)
        old_path, path = (path, path) if path else (next(fields), next(fields))
        added, deleted = (0 if each == "-" else int(each) for each in counts)
        commits[-1][1][2].append(Edit(path, old_path, added, deleted))
    return commits
