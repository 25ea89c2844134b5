"""What shows that a file is C++, whatever its name says."""

from __future__ import annotations

import re

from defectbot.syntax.directives import ALTERNATIVES, OPENERS, separate
from defectbot.syntax.text import mask

_HINTS = ("::", "class", "namespace", "template")
# None of these can be C, macros aside. `::` alone can: in `asm` and in `[[gnu::cold]]`.
_ONLY_CPP = re.compile(
    r"""^[ \t]*(?:class\s+\w+(?:\s+final)?\s*(?:\{|:\s*(?:public|private|protected|virtual)\b)
               | namespace(?:\s+[\w:]+)?\s*\{ | using\s+namespace\s | template\s*<\s*(?:typename|class)\b
               | (?:[\w<>*&]+[ \t]+){0,3}[*&]?\w+::~?\w+\s*\([^;{}]{0,400}\{)
      | \bstd::\w""",
    re.MULTILINE | re.VERBOSE,
)


def unconditional_code(text: str) -> str:
    """At the same length, without comments, strings, directives, and the groups that test `__cplusplus`."""
    code, directives, _ = separate(mask(text))
    pieces, start, depth = [], 0, 0
    for directive in directives:
        if depth:
            depth += (directive.name in OPENERS) - (directive.name == "endif")
            if not depth:
                pieces.append(" " * (directive.end - start))
                start = directive.end
        elif directive.name in (*OPENERS, *ALTERNATIVES) and "cplusplus" in directive.argument.lower():
            pieces.append(code[start : directive.start])
            start, depth = directive.start, 1
    return "".join(pieces) + code[start:] * (not depth)


def cpp_mark(text: str, code: str | None = None) -> int | None:
    """The offset of the first thing that only C++ has. The masked `code` saves work, if at hand."""
    if not any(hint in (code or text) for hint in _HINTS) or (code and not _ONLY_CPP.search(code)):
        return None
    match = _ONLY_CPP.search(unconditional_code(text))
    return match and match.end() - len(match[0].lstrip())
