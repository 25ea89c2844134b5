"""Suppression comments of defectbot's own that silence nothing, and their removal."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from defectbot.core.findings import Site
from defectbot.policy.directives import ANY, MARKERS, ignored_rules
from defectbot.policy.layout import Comment, Layout

_NOTHING_ELSE = re.compile(r"(?://+|/\*+)[!\s]*defectbot:[ \t]*ignore[^\n]*(?<!\\)")


class StaleComment(NamedTuple):
    line: int
    text: str
    is_removable: bool
    """It takes one line and begins with its only directive, so all the rest of it is the reason."""


def stale_comments(
    text: str, silenced: Sequence[Site], unchecked_rules: Collection[str]
) -> Iterator[StaleComment]:
    layout = Layout(text if "defectbot:" in text else "")
    needed = {
        (rule, line)
        for site in silenced
        for rule in (site.rule, ANY)
        for line in (site.line, layout.first_line_of_statement(site.line, site.column))
    }
    for comment in layout.comments:
        rules = ignored_rules(comment)
        is_unknown = any(rule in unchecked_rules for rule in rules) or (
            ANY in rules and len(unchecked_rules) > 1
        )
        if rules and not is_unknown and not _is_needed(comment, rules, needed):
            is_alone = sum(map(comment.text.count, MARKERS)) == 1
            is_removable = is_alone and bool(_NOTHING_ELSE.fullmatch(comment.text))
            yield StaleComment(comment.line, comment.text, is_removable)


def _is_needed(comment: Comment, rules: Sequence[str], needed: Collection[tuple[str, int]]) -> bool:
    return not comment.detached and any((rule, comment.subject) in needed for rule in rules)


def without(content: bytes, comments: Sequence[StaleComment]) -> bytes:
    """Every other byte stays as it was. A comment that is not found once on its line stays too."""
    lines = content.split(b"\n")
    for comment in sorted(comments, reverse=True):
        written = comment.text.encode()
        if (
            comment.is_removable
            and comment.line <= len(lines)
            and lines[comment.line - 1].count(written) == 1
        ):
            before, _, after = lines[comment.line - 1].partition(written)
            # Without the line that ends a macro, the next one would join it.
            ends_a_macro = comment.line > 1 and lines[comment.line - 2].rstrip().endswith(b"\\")
            if not (before + after).strip() and not ends_a_macro:
                del lines[comment.line - 1]
            elif not after.strip():
                lines[comment.line - 1] = before.rstrip(b" \t") + after.lstrip(b" \t")
            else:  # a space must stay between the tokens on either side
                lines[comment.line - 1] = before + b" " * bool(before[-1:].strip()) + after.lstrip(b" \t")
    return b"\n".join(lines)
