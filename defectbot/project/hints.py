"""What the `functions:` section of the configuration says about a callee."""

from __future__ import annotations

from typing import cast

from defectbot.core.effects import BORROWS, KEEPS, RELEASES, Acquisition, Nullness, Result, Source
from defectbot.core.naming import unqualified
from defectbot.core.ranges import NOT_ZERO
from defectbot.core.summary import FunctionHints
from defectbot.flow.callees import RESULT
from defectbot.project import questions
from defectbot.project.questions import Answer, Question


def hinted(
    hints: FunctionHints, question: Question[Answer], name: str, index: int, count: int
) -> Answer | None:
    spellings = {name.lstrip(".*"), unqualified(name)}
    if spellings.isdisjoint(hints.names):
        return None
    answer: object = None
    if question.name == questions.RESULT_VALUES.name:
        if spellings & hints.never_null:
            answer = Result(NOT_ZERO)
        elif spellings & hints.may_return_null:
            answer = Result(null=Nullness.STATED)
    elif question.name == questions.ACQUISITION.name:
        if index == RESULT and spellings & hints.allocators.keys():
            answer = Acquisition(Source.FRESH)
    elif question.name in (questions.HANDLING.name, questions.RELEASE.name):
        if any(hints.takes_ownership.get(spelling) == index + 1 for spelling in spellings):
            answer = KEEPS
        elif spellings & set(hints.allocators.values()):
            answer = RELEASES if index == count - 1 else BORROWS  # `pool_put(pool, item)`
    return cast("Answer | None", answer)
