"""The hidden lines by which the bot knows its own earlier words. Later versions must go on reading them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from typing import NamedTuple

from defectbot.github.results import Identity, Remark

REVIEW = "<!-- defectbot:v1 review -->"
MAX_UNLISTED = 3000
_END = "<!-- defectbot:v1 end -->"
# No text from a change can start a line, so none can pass for one of these.
_ENTRY = re.compile(
    rf"^<!-- defectbot:v1 finding((?: [0-9a-f]{{16}}){{5}}) -->\r?\n(.*?)\r?\n\r?\n{_END}",
    re.MULTILINE | re.DOTALL,
)
_UNLISTED = re.compile(r"^<!-- defectbot:v1 unlisted ([0-9a-f ]+) -->", re.MULTILINE)
_SUGGESTION = "\n\n```suggestion\n```"


class Entry(NamedTuple):
    """A finding that stands open in a comment, or in a review's body."""

    identity: Identity
    text: str
    whole: str


def entry(remark: Remark, text: str, suggests_removal: bool = False) -> str:
    keys = " ".join(astuple(remark.identity))
    return f"<!-- defectbot:v1 finding {keys} -->\n{text}{_SUGGESTION * suggests_removal}\n\n{_END}"


def entries(body: str) -> Iterator[Entry]:
    """Other workflows post under the same name and may quote anything, but not on their first line."""
    for match in _ENTRY.finditer(body) if body.startswith("<!-- defectbot:v1 ") else ():
        yield Entry(Identity(*match[1].split()), match[2].removesuffix(_SUGGESTION), match[0])


def fixed(old: Entry, head: str) -> str:
    """Shorter than the open entry, so an edit never passes the limit on a body's size."""
    return f"✅ **Fixed**, or no longer reported, at {head[:10]}:\n\n{old.text}"


def unlisted(remarks: Sequence[Remark]) -> str:
    """Stands for the findings that a review only counts."""
    return f"<!-- defectbot:v1 unlisted {' '.join(map(short_key, remarks[:MAX_UNLISTED]))} -->"


def unlisted_keys(body: str) -> list[str]:
    match = _UNLISTED.search(body) if body.startswith(REVIEW) else None
    return match[1].split() if match else []


def short_key(remark: Remark) -> str:
    return remark.identity.fingerprint[:7]
