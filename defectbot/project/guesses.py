"""What a callee is likely to do, where only its name and prototype are known."""

from __future__ import annotations

import re
from typing import cast

from defectbot.core.effects import BORROWS, Ending, Handling
from defectbot.core.naming import (
    sounds_final,
    sounds_keeping,
    sounds_reading,
    sounds_releasing,
    unqualified,
    words_of,
)
from defectbot.core.ranges import ANYTHING, NOTHING
from defectbot.project import questions
from defectbot.project.library import library
from defectbot.project.questions import Answer, Question

# `je_malloc` and `allocator.local_free` stand for the library's functions. A pool's `talloc` does not.
_RENAMED = re.compile(r"(?:\w*_|[a-z]?|\w*_[a-z]|[a-z]+(?=[A-Z]))(?i:(malloc|calloc|realloc|strdup|strndup))")
_HANDS_ITSELF_OVER = frozenset(
    "attach commit connect detach enqueue exec install launch parent post put ref register run schedule send "  # noqa: SIM905
    "show start submit".split()
)


def guess(question: Question[Answer], name: str, index: int, count: int, is_only_read: bool) -> Answer:
    renamed = _RENAMED.fullmatch(unqualified(name))
    if renamed and not (renamed[1].lower() == "malloc" and count == 2):
        standard = library().answer(question, renamed[1].lower(), index)
        # It may well end the program rather than return null.
        return question.answer() if question.name == questions.RESULT_VALUES.name else standard
    answer: object = question.answer()
    if question.name == questions.ENDING.name:
        answer = Ending(sounds_final(name))
    elif question.name in (questions.HANDLING.name, questions.RELEASE.name):
        answer = _handling(name, count, is_only_read)
    return cast(Answer, answer)


def _handling(name: str, count: int, is_only_read: bool) -> Handling:
    if sounds_releasing(name):
        # A macro in capitals may clear its argument too, and `object->free(object)` may only empty it.
        is_plain_free = (
            count == 1
            and words_of(name)[-1].endswith("free")
            and not name.isupper()
            and not (name.startswith("*") and unqualified(name) == "free")
        )
        return Handling(released_when=ANYTHING if is_plain_free else NOTHING, may_release=True)
    if sounds_keeping(name) or (name.isupper() and not sounds_reading(name)):
        return Handling()
    return BORROWS if is_only_read or sounds_reading(name) else Handling(borrowed_when=ANYTHING)


def guess_for_receiver(method: str, may_be_linked: bool) -> Handling:
    if sounds_releasing(method):
        return Handling(may_release=True)
    if not _HANDS_ITSELF_OVER.isdisjoint(words_of(method)):
        return Handling()
    return Handling(borrowed_when=ANYTHING) if may_be_linked else BORROWS
