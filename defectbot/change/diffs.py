"""Changes that git can compare: the staged one, and ranges of commits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from defectbot.change.commits import CommitTree, IndexTree, is_regular_file
from defectbot.change.comparison import CODE_SUFFIXES, Change, CheckedTree, Parent
from defectbot.change.plumbing import split_names
from defectbot.change.repository import Repository
from defectbot.core.errors import UsageError

# Moved code is matched function by function later on, so git need not look for renames.
_RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules")


class UnresolvedConflicts(UsageError):
    """The index holds several versions of a file, so there is no staged change to speak of."""


class _Difference(NamedTuple):
    """A blob id is None where that side has no regular file."""

    path: str
    old_blob: str | None
    new_blob: str | None


def staged_change(repository: Repository) -> Change:
    command = ("diff-index", "--cached", "--ita-invisible-in-index", *_RAW_DIFF)
    diffs = {
        parent: _parse(repository.git.run(*command, parent, "--")) for parent in repository.next_parents()
    }
    return _change(repository, IndexTree(repository.git, _new_blobs(diffs)), diffs)


def range_change(repository: Repository, base: str, head: str) -> Change:
    """What `head` has done since it parted from `base`."""
    return commit_change(repository, repository.required_merge_bases(base, head), head)


def commit_change(repository: Repository, parents: Sequence[str], head: str) -> Change:
    """What `head` has that none of the parents has. Those are ids of commits or trees."""
    commit = repository.commit_id(head)
    command = ("diff-tree", "-r", *_RAW_DIFF)
    diffs = {parent: _parse(repository.git.run(*command, parent, commit, "--")) for parent in parents}
    return _change(repository, CommitTree(repository.git, commit, _new_blobs(diffs)), diffs)


def _parse(raw_diff: bytes) -> list[_Difference]:
    fields = split_names(raw_diff)
    differences = []
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, status = details.removeprefix(":").split()
        if status == "U":
            raise UnresolvedConflicts(f"{path} has unresolved conflicts; resolve them and `git add` it")
        differences.append(
            _Difference(
                path,
                old_blob if is_regular_file(old_mode) else None,
                new_blob if is_regular_file(new_mode) else None,
            )
        )
    return differences


def _new_blobs(diffs: dict[str, list[_Difference]]) -> dict[str, str]:
    return {path: blob for differences in diffs.values() for path, _, blob in differences if blob}


def _change(repository: Repository, after: CheckedTree, diffs: dict[str, list[_Difference]]) -> Change:
    parents = tuple(_parent(repository, commit, differences) for commit, differences in diffs.items())
    return Change(
        repository.root,
        after,
        paths=frozenset.intersection(*(parent.new_paths for parent in parents)),
        files=frozenset.intersection(
            *(frozenset(path for path, _, blob in each if blob) for each in diffs.values())
        ),
        parents=parents,
        touched=frozenset(path for differences in diffs.values() for path, _, _ in differences),
        git_dir=repository.git_dir,
    )


def _parent(repository: Repository, commit: str, differences: list[_Difference]) -> Parent:
    old = {path: blob for path, blob, _ in differences if blob}
    new = {path: blob for path, _, blob in differences if blob and path.endswith(CODE_SUFFIXES)}
    # A blob on both sides was renamed, or changed only its mode. Each old file excuses one new one.
    moved = Counter(old.values()) & Counter(new.values())
    old_code = {path: blob for path, blob in old.items() if path.endswith(CODE_SUFFIXES)}
    return Parent(
        CommitTree(repository.git, commit, old),
        _without(old_code, moved),
        _without(new, moved),
        frozenset(old),
    )


def _without(blobs: dict[str, str], moved: Counter[str]) -> frozenset[str]:
    remaining = moved.copy()
    kept = set()
    for path, blob in blobs.items():
        if remaining[blob]:
            remaining[blob] -= 1
        else:
            kept.add(path)
    return frozenset(kept)
