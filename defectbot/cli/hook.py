"""`defectbot hook`: works out why pre-commit is running, since all it passes is file names."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace

from defectbot.change import (
    Change,
    Repository,
    UnresolvedConflicts,
    commit_change,
    path_change,
    staged_change,
)
from defectbot.change.comparison import CODE_SUFFIXES
from defectbot.cli.reporting import add_check_options, add_report_options, checked, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="report on these (default: the whole change)"
    )
    add_report_options(parser)
    add_check_options(parser)


def as_files(arguments: Sequence[str]) -> list[str]:
    """pre-commit puts no `--` before the names, so `-x.c` would be read as an option."""
    return [f"./{each}" if each.startswith("-") and os.path.lexists(each) else each for each in arguments]


def run(options: argparse.Namespace) -> int:
    return report(checked(_change(options.files), options), options, is_hook=True)


def _change(files: Sequence[str]) -> Change:
    repository = Repository.discover()
    if not files:
        return _pushed_change(repository) or staged_change(repository)
    names = [os.path.relpath(file, repository.root).replace(os.sep, "/") for file in files]
    compared = _pushed_change(repository) or _change_being_committed(repository, names)
    if compared:
        return compared.restricted_to(names)
    # Whole files were picked by a pattern rather than by name, so exclusions still apply to them.
    change = path_change(files)
    code = frozenset(path for path in change.paths if path.endswith(CODE_SUFFIXES))
    return replace(change, paths=code, named=frozenset())


def _pushed_change(repository: Repository) -> Change | None:
    """A push, or `--from-ref` with `--to-ref`. The range's end need not be checked out."""
    base, head = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if base and head:
        # pre-commit, too, compares the two ends when they have no common ancestor.
        parents = repository.merge_bases(base, head) or [repository.commit_id(base)]
        return commit_change(repository, parents, head)
    if branch := os.environ.get("PRE_COMMIT_LOCAL_BRANCH"):
        # The push holds the root commit.
        return commit_change(repository, [repository.empty_tree()], branch)
    return None


def _change_being_committed(repository: Repository, names: Sequence[str]) -> Change | None:
    """None for `--files` and `--all-files`, which set no variable but pass what a commit never would."""
    try:
        change = staged_change(repository)
    except UnresolvedConflicts:
        return None
    if not change.touched.issuperset(names):
        return None
    # pre-commit sets unstaged edits aside for a commit, but a formatter that ran first may have made more.
    is_run_by_git = "GIT_INDEX_FILE" in os.environ
    return change if is_run_by_git or repository.unstaged_paths().isdisjoint(names) else None
