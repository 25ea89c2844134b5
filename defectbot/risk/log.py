"""A repository's commits, with what each did to which files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from defectbot.change import Repository
from defectbot.change.plumbing import split_names
from defectbot.core.errors import UsageError
from defectbot.risk.arrays import digest
from defectbot.risk.cache import Cache
from defectbot.risk.progress import progress

SECONDS_A_DAY = 86_400
MAX_FILES_OF_A_FIX = 20
MAX_FILES_OF_AN_EDIT = 100
"""A commit that touches more is a sweep, such as a reformatting, and says nothing about any one file."""
COMMITS_AT_ONCE = 500

# The user's settings must not change what is counted.
_OPTIONS = ("-z", "--numstat", "--find-renames", "--root", "--no-ext-diff", "--no-textconv", "--no-relative")
_FORMAT = ("--no-walk=unsorted", "--no-show-signature", "--encoding=UTF-8", "--format=%H%x00%aN%x00%s")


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
    def __init__(self, repository: Repository, tips: Sequence[str], fix_pattern: str, cache: Cache) -> None:
        listing = ("rev-list", "--topo-order", "--timestamp", "--parents", *tips, "--")
        lines = [line.split() for line in repository.git.run(*listing).decode().splitlines()]
        if not repository.shallow_commits().isdisjoint(line[1] for line in lines):
            raise UsageError("this clone is shallow, and risk needs its history; run `git fetch --unshallow`")
        details = _details(repository, [line[1] for line in lines], cache)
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


def _details(repository: Repository, commits: Sequence[str], cache: Cache) -> dict[str, _Details]:
    key = f"log-{digest(commits[-1:])}"
    known: dict[str, _Details] = json.loads(cache.get(key) or "{}")
    missing = [commit for commit in commits if commit not in known]
    try:
        for start in progress(range(0, len(missing), COMMITS_AT_ONCE), "history"):
            request = "\n".join(missing[start : start + COMMITS_AT_ONCE]).encode()
            output = repository.git.run("log", "--stdin", *_OPTIONS, *_FORMAT, stdin=request)
            known.update(_parsed(split_names(output)))
    finally:
        if missing:
            cache.put(key, json.dumps(known).encode())
    return known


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
