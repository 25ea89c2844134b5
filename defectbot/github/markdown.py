"""Text from a change, written so that GitHub shows it as text: no mention, link, reference or markup."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import quote

from defectbot.report import printable

MAX_TEXT = 300

# Letters, digits and the marks of a sentence. A full stop must end a word, or `www.x.org` would be a link.
_PROSE = re.compile(r"(?!.*(?i:GH-\d|[0-9a-f]{7}))(?:[A-Za-z0-9 ,;'()+]|(?<=\w)-(?=\w)|[.:](?= |$))*")


def code(text: str) -> str:
    text = printable(_shortened(text))
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text or not text.strip())
    return f"{fence}{padding}{text}{padding}{fence}"


def sentence(text: str) -> str:
    """A message keeps its code spans. Anything else in it that is not plain prose becomes one too."""
    text = _shortened(text)
    parts = text.split("`")
    prose = parts[::2]
    if len(parts) % 2 and all(parts[1:-1]) and all(map(_PROSE.fullmatch, prose)):
        return "".join(code(part) if index % 2 else part for index, part in enumerate(parts))
    return code(text)


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…"


@dataclass(frozen=True)
class Links:
    """Links to the lines of one commit."""

    repository_url: str
    commit: str

    def line(self, path: str, line: int) -> str:
        address = f"{self.repository_url}/blob/{self.commit}/{quote(path[:1024], errors='replace')}#L{line}"
        return f"[{code(f'{path}:{line}')}]({address})"
