"""The questions that can be put to a function's definition."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

from defectbot.core.effects import Acquisition, Ending, Handling, NullArgument, Output, Result, Source
from defectbot.inference import acquisitions, arguments, results, termination
from defectbot.inference.definition import Definition


class Shareable(Protocol):
    def shared_with(self, other: Self) -> Self: ...


Answer = TypeVar("Answer", bound=Shareable)


@dataclass(frozen=True)
class Question(Generic[Answer]):
    name: str
    answer: Callable[..., Answer]
    """Without arguments, it gives the answer that says nothing."""
    infer: Callable[[Definition, int], Answer]
    cost: int
    """How much of the allowed depth of calls a longer function uses up. Questions that fan out cost more."""
    at_a_glance: Callable[[str, str], Answer | None] = lambda body, parameter: None
    """The answer, where the body's text alone gives it."""


_RELEASING_WORD = r"(?i:free|destroy|delete|release|unref|close|dispose|alloc|drop|discard|cleanup|fini)"
_SHORT = 200


def _returns_plainly(body: str, _: str) -> Ending | None:
    """A body that says `return` ahead of its end is meant to."""
    return Ending() if re.search(r"\breturn\b[^}]*\}\s*\w", body) else None


def _mentions_an_end(body: str, _: str) -> Ending:
    return Ending(bool(re.search(r"(?:exit|abort|longjmp)\s*\(|\bthrow\b", body)))


def _mentions_no_end(body: str, parameter: str) -> Ending | None:
    return None if _mentions_an_end(body, parameter).never_returns else Ending()


def _hands_out_this(body: str, _: str) -> Handling:
    return Handling(returned=bool(re.search(r"[(,=]\s*this\s*[,);]", body)))


def _calls_nothing(body: str, _: str) -> Acquisition | None:
    calls = re.search(r"\b(?!(?:if|for|while|switch|return|sizeof)\b)\w+\s*[(<]|\)\s*\(|\bnew\b", body)
    return None if calls else Acquisition(Source.BORROWED)


def _releases_nothing(body: str, parameter: str) -> Handling | None:
    name = re.escape(parameter)
    if len(body) < _SHORT and re.search(rf"[(,)]\s*{name}\s*[,)]", body):
        return None
    is_released = re.search(rf"{_RELEASING_WORD}[\w\s()\[\]*,]*\b{name}\s*[-,);](?!>)", body)
    is_copied = re.search(rf"[=)]\s*{name}\s*[-;](?!>)", body) and re.search(_RELEASING_WORD, body)
    return None if is_released or is_copied else Handling()


ENDING = Question("ending", Ending, termination.ending, 2, _returns_plainly)
MAY_END = Question("may-end", Ending, termination.ending, 0, _mentions_an_end)
ENDING_FOR_A_LEVEL = Question("ending-for-a-level", Ending, results.ending_for_a_level, 3, _mentions_no_end)
EXISTENCE = Question("existence", Ending, termination.ending, 0, lambda body, parameter: Ending())
HANDS_OUT_THIS = Question("hands-out-this", Handling, arguments.handling, 0, _hands_out_this)
RESULT_VALUES = Question("result", Result, results.result, 3)
ACQUISITION = Question("acquisition", Acquisition, acquisitions.acquisition, 1, _calls_nothing)
HANDLING = Question("handling", Handling, arguments.handling, 3)
RELEASE = Question("release", Handling, arguments.release, 3, _releases_nothing)
NULL_ARGUMENT = Question("null-argument", NullArgument, arguments.null_argument, 3)
OUTPUT = Question("output", Output, arguments.output, 3)

AnyQuestion = Question[Any]
