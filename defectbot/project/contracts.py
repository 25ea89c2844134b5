"""Whether a new version of a function may break callers that were right for the old one."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from defectbot.core.effects import BORROWS, Line, Source
from defectbot.core.ranges import difference
from defectbot.core.types import TypeKind
from defectbot.flow.callees import RESULT
from defectbot.project import questions
from defectbot.project.answers import parameter_name
from defectbot.project.questions import Answer, Question
from defectbot.project.unit import FunctionSpan, Unit

_ALTERS_THE_FLOW = frozenset({"return", "goto", "if", "else"})


class Breach(NamedTuple):
    effect: str
    """Completes "now …"."""
    line: Line | None


def breaches(before: Unit, after: Unit, function: FunctionSpan, edited: Collection[str]) -> Iterator[Breach]:
    """`edited` holds the words of the lines that differ, which spares most questions."""

    def both(question: Question[Answer], index: int) -> tuple[Answer, Answer]:
        return before.callees.ask(question, function.name, index), after.callees.ask(
            question, function.name, index
        )

    region = function.region
    result = after.names.result_kind(region.prefix)
    if result is TypeKind.POINTER:
        old_result, new_result = both(questions.RESULT_VALUES, RESULT)
        if new_result.null > old_result.null:
            yield Breach("may return null", new_result.line)
        old_source, new_source = both(questions.ACQUISITION, RESULT)
        if new_source.source == Source.FRESH != old_source.source:
            yield Breach("returns something that its caller owns", new_source.line)
    if re.search(r"\bvoid\b[^*]*$", region.prefix):
        old_ending, new_ending = both(questions.ENDING, RESULT)
        if old_ending.never_returns and not new_ending.never_returns:
            yield Breach("may return", None)
    body = after.outline.code[region.body : region.end]
    count = after.outline.code.count(",", *region.parameters) + 1 if region.parameters else 0
    for index in range(count):
        name = parameter_name(after.outline, region, index)
        is_written_through = re.search(rf"\*\s*{re.escape(name)}\s*=[^=]", body) is not None
        if name in edited or (is_written_through and not _ALTERS_THE_FLOW.isdisjoint(edited)):
            old_output, new_output = both(questions.OUTPUT, index)
            if difference(new_output.unset_when, old_output.unset_when):
                yield Breach(f"may leave `{name}` unset", new_output.line)
        if name not in edited:
            continue
        old_release, new_release = both(questions.RELEASE, index)
        if difference(new_release.released_when, old_release.released_when):
            yield Breach(f"releases `{name}`", new_release.line)
        old_null, new_null = both(questions.NULL_ARGUMENT, index)
        if new_null.dereferenced and not old_null.dereferenced:
            yield Breach(f"needs `{name}` not to be null", new_null.line)
        old_handling = before.callees.ask(questions.HANDLING, function.name, index)
        if old_handling.may_release or (old_handling.known and old_handling != BORROWS):
            new_handling = after.callees.ask(questions.HANDLING, function.name, index)
            if difference(new_handling.borrowed_when, old_handling.borrowed_when):
                yield Breach(f"leaves `{name}` to its caller", None)
