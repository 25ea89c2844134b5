"""Whether a new version of a function may break callers that were right for the old one."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from defectbot.core.effects import Line, Nullness, Source
from defectbot.core.naming import sounds_like_trouble
from defectbot.core.ranges import ZERO, difference
from defectbot.core.types import TypeKind
from defectbot.flow.callees import RESULT
from defectbot.project.answers import parameter_name
from defectbot.project.questions import (
    ACQUISITION,
    ENDING,
    HANDLING,
    NULL_ARGUMENT,
    OUTPUT,
    RELEASE,
    RESULT_VALUES,
    Answer,
    Question,
)
from defectbot.project.unit import FunctionSpan, Unit

_ALTERS_THE_FLOW = frozenset({"return", "goto", "if", "else"})


class Breach(NamedTuple):
    effect: str
    """Completes "now …"."""
    line: Line | None
    is_null: bool = False


def breaches(before: Unit, after: Unit, function: FunctionSpan, edited: Collection[str]) -> Iterator[Breach]:
    """`edited` holds the words of the lines that differ, which spares most questions."""

    def old(question: Question[Answer], index: int) -> Answer:
        return before.callees.ask(question, function.name, index)

    def new(question: Question[Answer], index: int) -> Answer:
        return after.callees.ask(question, function.name, index)

    region, code = function.region, after.outline.code
    parameters = code[slice(*region.parameters)].split(",") if region.parameters else []
    if after.names.result_kind(region.prefix) is TypeKind.POINTER:
        result, earlier = new(RESULT_VALUES, RESULT), old(RESULT_VALUES, RESULT)
        # Null for a null argument breaks nobody who passed a good one, and the others crashed before.
        is_guard = result.null == Nullness.BAD_ARGUMENT and any(
            "*" in declared and new(NULL_ARGUMENT, index).values == ZERO
            for index, declared in enumerate(parameters)
        )
        if result.null > earlier.null and not is_guard:
            yield Breach("may return null", result.line, is_null=not earlier.null)
        if (given := new(ACQUISITION, RESULT)).source == Source.FRESH != old(ACQUISITION, RESULT).source:
            yield Breach("returns something that its caller owns", given.line)
    may_have_ended = any(sounds_like_trouble(word) or word in _ALTERS_THE_FLOW for word in edited)
    is_void = re.search(r"\bvoid\b[^*]*$", region.prefix)
    if (
        is_void
        and may_have_ended
        and old(ENDING, RESULT).never_returns
        and not new(ENDING, RESULT).never_returns
    ):
        yield Breach("may return", None)
    body = code[region.body : region.end]
    for index, declared in enumerate(parameters):
        name = parameter_name(after.outline, region, index)
        is_edited = name in edited
        is_output = re.search(rf"{'' if '&' in declared else '[*] *'}\b{re.escape(name)}\s*=[^=]", body)
        if is_output and (is_edited or not _ALTERS_THE_FLOW.isdisjoint(edited)):
            output = new(OUTPUT, index)
            if output.unset_when and difference(output.unset_when, old(OUTPUT, index).unset_when):
                yield Breach(f"may leave `{name}` unset", output.line)
        if not is_edited:
            continue
        release = new(RELEASE, index)
        if release.released_when and difference(release.released_when, old(RELEASE, index).released_when):
            yield Breach(f"releases `{name}`", release.line)
        if (null := new(NULL_ARGUMENT, index)).dereferenced and not old(NULL_ARGUMENT, index).dereferenced:
            yield Breach(f"needs `{name}` not to be null", null.line)
        owned = old(RELEASE, index)
        if owned.may_release and difference(new(HANDLING, index).borrowed_when, owned.borrowed_when):
            yield Breach(f"leaves `{name}` to its caller", None)
