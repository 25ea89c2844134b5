"""Small edits that put a defect into a correct function and leave every line where it was."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from defectbot.core.naming import sounds_releasing
from defectbot.syntax.text import mask
from defectbot.training import names


class EditKind(StrEnum):
    NULL_CHECK = "blank-null-check"
    INITIALISER = "blank-initialiser"
    RELEASE = "blank-release"
    SECOND_RELEASE = "repeat-release"


RULES_OF_AN_EDIT = {
    EditKind.NULL_CHECK: (names.NULL_DEREFERENCE,),
    EditKind.INITIALISER: (names.UNINITIALIZED_VALUE,),
    EditKind.RELEASE: (names.MEMORY_LEAK, names.RESOURCE_LEAK),
    EditKind.SECOND_RELEASE: (names.DOUBLE_FREE, names.USE_AFTER_FREE),
}

_PLACE = r"[A-Za-z_]\w*(?:(?:->|\.)\w+)*"
_NULL = r"(?:NULL|nullptr)"
_EXIT = r"(?:return|goto|continue|break)\b[^;{}#]*;"
# The body of an unbraced `if` or loop is left alone, since a copy of it would fall outside.
_STATEMENT_START = r"(?<=[;{}:])(?<!::)\s*"
_NULL_CHECK = re.compile(
    rf"""{_STATEMENT_START} (?P<edit>
        if \s*\(\s* (?: (?:!|{_NULL}\s*==) \s* (?P<negated>{_PLACE})
                   | (?P<compared>{_PLACE}) \s*==\s* {_NULL} )
        \s*\)\s* (?: {_EXIT} | \{{ (?:[^;{{}}\#]*;)*? \s* {_EXIT} \s* \}} )
    ) (?!\s*else\b)""",
    re.VERBOSE,
)
_INITIALISER = re.compile(
    rf"""{_STATEMENT_START} (?!(?:static|extern|const(?![^;=]*\*)|constexpr|auto|else|do|return)\b)
    (?:\w+[\s*]+)+ (?P<variable>[A-Za-z_]\w*) \s* (?P<edit>= \s* (?:-?\w+ | \{{\s*0?\s*\}})) \s*[;,]""",
    re.VERBOSE,
)
_RELEASE = re.compile(
    rf"""{_STATEMENT_START} (?P<edit>
        (?: (?P<callee>\w+) [ ]* \( (?P<argument>{_PLACE}) \)
          | delete (?:[ ]*\[\][ ]*|[ ]+) (?P<object>{_PLACE}) ) ;
    )""",
    re.VERBOSE,
)
_THEN_EXIT = re.compile(rf"(?:[^;{{}}#]*;)*?\s*{_EXIT}")
_GOTO = re.compile(rf"{_STATEMENT_START}(?P<jump>goto\s+(?P<label>\w+)\s*;)")


class Edit(NamedTuple):
    """Positions are byte offsets into the file."""

    kind: EditKind
    start: int
    end: int
    copy_to: int = 0
    """Where a repeated release goes."""

    def apply(self, content: bytes) -> bytes:
        span = content[self.start : self.end]
        if self.kind is EditKind.SECOND_RELEASE:
            return content[: self.copy_to] + span + content[self.copy_to :]
        blank = re.sub(rb"[^\r\n]", b" ", span)
        if self.kind is not EditKind.INITIALISER:
            blank = b";" + blank[1:]  # A label may precede it, and needs a statement.
        return content[: self.start] + blank + content[self.end :]


class Candidate(NamedTuple):
    edit: Edit
    variable: str


class EditableFile:
    def __init__(self, content: bytes) -> None:
        self._code = mask(content.decode("latin-1"))  # A character for each byte.
        self._line_starts = [0, 0, *(match.end() for match in re.finditer(rb"\n", content)), len(content)]

    def candidates(self, lines: range) -> Iterator[Candidate]:
        """The edits that the function on these lines offers."""
        if lines.stop >= len(self._line_starts):  # The engine knows more line endings than git does.
            return
        start, end = self._line_starts[lines.start], self._line_starts[lines.stop]
        for match in _NULL_CHECK.finditer(self._code, start, end):
            edit = Edit(EditKind.NULL_CHECK, *match.span("edit"))
            yield Candidate(edit, match["negated"] or match["compared"])
        for match in _INITIALISER.finditer(self._code, start, end):
            yield Candidate(Edit(EditKind.INITIALISER, *match.span("edit")), match["variable"])
        for match in _RELEASE.finditer(self._code, start, end):
            if match["callee"] and not sounds_releasing(match["callee"]):
                continue
            variable, (first, last) = match["argument"] or match["object"], match.span("edit")
            is_nested = self._code.count("{", start, first) - self._code.count("}", start, first) > 1
            if is_nested and _THEN_EXIT.match(self._code, last, end):
                yield Candidate(Edit(EditKind.RELEASE, first, last), variable)
            # People release before a jump to the clean-up more often than twice in a row.
            copy_to = self._last_jump_above(first, start) or last
            yield Candidate(Edit(EditKind.SECOND_RELEASE, first, last, copy_to), variable)

    def _last_jump_above(self, release: int, function_start: int) -> int | None:
        for match in reversed(list(_GOTO.finditer(self._code, function_start, release))):
            if re.search(rf"\b{match['label']}\s*:", self._code[match.end() : release]):
                return match.start("jump")
        return None
