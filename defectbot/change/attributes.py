"""Which files `.gitattributes` marks as not the project's own work."""

from __future__ import annotations

from collections.abc import Collection

from defectbot.change.plumbing import Plumbing, join_names, split_names

_ATTRIBUTES = ("linguist-vendored", "linguist-generated")
_NOT_MARKED = ("unspecified", "unset", "false")


def vendored_or_generated(git: Plumbing, paths: Collection[str], *, cached: bool) -> set[str]:
    """`cached` takes the attributes from the index rather than the work tree."""
    options = ["--cached"] if cached else []
    fields = split_names(
        git.run("check-attr", *options, "-z", "--stdin", *_ATTRIBUTES, stdin=join_names(paths))
    )
    return {path for path, value in zip(fields[::3], fields[2::3], strict=True) if value not in _NOT_MARKED}
