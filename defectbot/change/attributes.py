"""Which files `.gitattributes` marks, as not the project's own work or as being in some language."""

from __future__ import annotations

from collections.abc import Collection

from defectbot.change.plumbing import Plumbing, join_names, split_names

VENDORED_OR_GENERATED = ("linguist-vendored", "linguist-generated")
LANGUAGE = ("linguist-language",)
_NOT_MARKED = ("unspecified", "unset", "false")


def marked(git: Plumbing, paths: Collection[str], attributes: Collection[str], *, cached: bool) -> set[str]:
    """`cached` takes the attributes from the index rather than the work tree."""
    options = ["--cached"] if cached else []
    fields = split_names(
        git.run("check-attr", *options, "-z", "--stdin", *attributes, stdin=join_names(paths))
    )
    return {path for path, value in zip(fields[::3], fields[2::3], strict=True) if value not in _NOT_MARKED}
