"""Small commits whose message names one of the kinds of defect."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import git

from defectbot.core.tree import SOURCE_SUFFIXES
from defectbot.training.corpus import Clone
from defectbot.training.names import (
    DEAD_STORE,
    DOUBLE_FREE,
    MEMORY_LEAK,
    NULL_DEREFERENCE,
    RESOURCE_LEAK,
    RULES,
    UNINITIALIZED_VALUE,
    USE_AFTER_FREE,
)
from defectbot.training.workspace import Jobs, Stamp, Store

MAX_FILES = 2
MAX_LINES = 30

# Messages seldom tell a leak of memory from one of a descriptor, or a second release from a use.
_LEAK = r"leak | (missing|forg[eo]t\w*(\sto)?)\s(\w+\s)?(free|f?close|delete|unref) | not\s(freed|closed)"
_AFTER_RELEASE = r"""
    (use|used|read|write|access\w*)[\s_-]after[\s_-](free|delet|clos|releas) | \buaf\b
    | dangling\s(pointer|ptr) | freed\s(memory|pointer)
    | double[\s_-]?(free|delet|f?clos) | (free|clos|delet)\w*\s(\w+\s){0,2}twice
"""
_WORDING = {
    NULL_DEREFERENCE: r"""
        null(ptr)?[\s_-]*(pointer|ptr)?[\s_-]*(de-?ref|access|check) | null[\s-](pointer|ptr)
        | deref\w*[^.]{0,40}\bnull | (check|test|guard)\w*\s(\S+\s){0,3}(for|against)\s(a\s)?null
        | forward_null | reverse_inull | null_returns | \bnpd\b | (may|can|could|might)\sbe\snull
    """,
    UNINITIALIZED_VALUE: r"""
        \bun-?init(ed|\b) | \bun-?init\w*[sz]ed | (not|never|without|before)\s(being\s|been\s)?initiali[sz]
        | garbage\s(or\sundefined\s)?value | missing\s(\w+\s)?initiali[sz]ation
    """,
    DEAD_STORE: r"""
        dead[\s_-]?(nested\s)?(store|assign|init|increment) | never\s(read|used) | unused_value
        | (unused|useless|redundant|unnecessary|unneeded|superfluous|duplicated?|pointless)
          \s(variable\s)?(assign|value|store|initiali[sz]ation|increment)
        | set[\s,-]+but[\s-](not\sused|unused) | unused-but-set | unread\s?var | value\sstored\sto
    """,
    MEMORY_LEAK: _LEAK,
    RESOURCE_LEAK: _LEAK,
    USE_AFTER_FREE: _AFTER_RELEASE,
    DOUBLE_FREE: _AFTER_RELEASE,
}
_NAMES_KIND = {rule: re.compile(words, re.IGNORECASE | re.VERBOSE) for rule, words in _WORDING.items()}
_REVERT = re.compile(r"\A[^\n]*\brevert|^This reverts commit", re.IGNORECASE | re.MULTILINE)
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Hunk(NamedTuple):
    """Lines replaced by other lines. An empty range starts at the line that follows it."""

    before: range
    after: range


@dataclass(frozen=True)
class Fix:
    commit: str
    parent: str
    time: int
    rules: tuple[str, ...]
    named_in_subject: bool
    hunks: dict[str, list[Hunk]]
    """By path, for the C and C++ files that exist on both sides."""


def fix_store(work: Path) -> Store[list[Fix]]:
    return Store(work, "fixes")


def list_fixes(clones: Sequence[Clone], work: Path, jobs: Jobs) -> None:
    store = fix_store(work)
    store.fill(clones, find_fixes, lambda clone: Stamp(clone.commit), jobs)
    counts = Counter(rule for clone in clones for fix in store.load(clone) for rule in fix.rules)
    print(f"Fixes in {len(clones)} projects: " + ", ".join(f"{counts[rule]} {rule}" for rule in RULES))


def rules_named(text: str) -> tuple[str, ...]:
    return tuple(rule for rule, pattern in _NAMES_KIND.items() if pattern.search(text))


def find_fixes(clone: Clone) -> list[Fix]:
    """Newest first."""
    log = clone.git("log", "-z", "--no-merges", "--min-parents=1", "--format=%H %P %ct %B", clone.commit)
    fixes = []
    for entry in filter(None, log.split("\0")):
        commit, parent, time, message = entry.split(" ", 3)
        rules = rules_named(message)
        if rules and not _REVERT.search(message) and (hunks := _small_change(clone, parent, commit)):
            in_subject = rules_named(message.partition("\n")[0])
            fixes.append(Fix(commit, parent, int(time), in_subject or rules, bool(in_subject), hunks))
    return fixes


def _small_change(clone: Clone, parent: str, commit: str) -> dict[str, list[Hunk]]:
    """The hunks of the source files, or nothing when the commit is too large."""
    fields = clone.git("diff-tree", "-r", "-z", "--name-status", parent, commit).split("\0")
    statuses = dict(zip(fields[1::2], fields[::2], strict=False))
    if len(statuses) > MAX_FILES:
        return {}
    paths = [path for path, status in statuses.items() if status == "M" and path.endswith(SOURCE_SUFFIXES)]
    try:
        hunks = {path: _hunks(clone, parent, commit, path) for path in paths}
    except git.GitCommandError:
        return {}  # A partial clone lacks its largest blobs.
    lines = sum(len(hunk.before) + len(hunk.after) for each in hunks.values() for hunk in each)
    return hunks if 0 < lines <= MAX_LINES else {}


def _hunks(clone: Clone, parent: str, commit: str, path: str) -> list[Hunk]:
    def lines(start: str, count: str) -> range:
        first = int(start) + (count == "0")
        return range(first, first + int(count or 1))

    patch = clone.git("diff-tree", "-p", "-U0", "--text", parent, commit, "--", f":(literal){path}")
    return [Hunk(lines(*numbers[:2]), lines(*numbers[2:])) for numbers in _HUNK.findall(patch)]
