"""Answers the flow's questions about a call, as one file sees the callee.

The configuration comes first, then the standard libraries, then definitions, and last the name.
"""

from __future__ import annotations

import posixpath
import re
from functools import reduce
from typing import TYPE_CHECKING, TypeVar

from defectbot.core.effects import Acquisition, Ending, Handling, NullArgument, Output, Result
from defectbot.core.naming import sounds_final, sounds_like_trouble, unqualified
from defectbot.core.summary import Summary
from defectbot.core.types import TypeKind
from defectbot.flow.callees import RESULT
from defectbot.ir.steps import Call
from defectbot.ir.values import Place
from defectbot.project import questions
from defectbot.project.answers import MAX_DEPTH, MAX_NAMESAKES, Subject, definitions_in
from defectbot.project.guesses import guess, guess_for_receiver
from defectbot.project.hints import hinted
from defectbot.project.library import library
from defectbot.project.questions import Answer, Question, Shareable

if TYPE_CHECKING:
    from defectbot.project.unit import Unit

Other = TypeVar("Other", bound=Shareable)

_STANDARD_METHOD = re.compile(
    r"\.(at|back|begin|c_str|data|end|erase|find|front|get|insert|push_back|reset|str|top)"
)
"""On an object of unknown class, these are more likely the standard library's than the project's."""
_STAND_IN = re.compile(r"(?i)(^|[/_.-])(tests?|mocks?|stubs?|fakes?|examples?|fuzz\w*|wrap\w*)[/_.-]")


class UnitCallees:
    def __init__(self, unit: Unit, depth: int | None = None) -> None:
        """`depth` is what is left while a definition is being read for its callers."""
        self._unit = unit
        self._is_nested = depth is not None
        self._depth = MAX_DEPTH if depth is None else depth

    def within(self, depth: int) -> UnitCallees:
        return UnitCallees(self._unit, depth)

    def summary(self, name: str) -> Summary:
        return self._unit.names.summary(name)

    def never_returns(self, call: Call) -> bool:
        name = call.callee
        if self.summary(name).never_returns:
            return True
        outline, last = self._unit.outline, unqualified(name)
        is_near = last in outline.contents.definitions or last in outline.contents.pointers
        if self._is_nested and not is_near and not sounds_like_trouble(name):
            return False
        ending: Ending = self.ask(questions.ENDING, name, RESULT)
        return (
            ending.never_returns
            or (sounds_final(name) and self._may_end(name))
            or self._ends_for_its_level(call)
        )

    def result(self, call: Call) -> Result:
        return self.ask(questions.RESULT_VALUES, call.callee, RESULT)

    def acquisition(self, call: Call, index: int) -> Acquisition:
        first = call.arguments[0] if len(call.arguments) > 1 else None
        has_context = isinstance(first, Place) and first.variable.kind is TypeKind.POINTER
        if call.callee.startswith("*") and has_context and not re.search(r"(?i)realloc|dup", call.callee):
            return Acquisition()  # `pool->allocate(pool, size)`: the pool may go on owning it
        return self.ask(questions.ACQUISITION, call.callee, index, len(call.arguments))

    def handling(self, call: Call, index: int) -> Handling:
        if index == RESULT:
            # Inside a callee, `argument->relink(this)` may be how the argument is kept.
            return guess_for_receiver(call.callee, may_be_linked=self._is_nested and bool(call.arguments))
        return self.ask(questions.HANDLING, call.callee, index, len(call.arguments))

    def release(self, call: Call, index: int) -> Handling:
        return self.ask(questions.RELEASE, call.callee, index, len(call.arguments))

    def null_argument(self, call: Call, index: int) -> NullArgument:
        return self.ask(questions.NULL_ARGUMENT, call.callee, index)

    def output(self, call: Call, index: int) -> Output:
        return self.ask(questions.OUTPUT, call.callee, index)

    def registers_itself(self, class_name: str) -> bool:
        """Whether a constructor hands the new object to something that may keep it."""
        name = unqualified(class_name.partition("<")[0])
        return any(
            each.returned
            for each in self._from_definitions(questions.HANDS_OUT_THIS, f"{name}::{name}", RESULT)
        )

    def ask(self, question: Question[Answer], name: str, index: int, count: int = 1) -> Answer:
        summary = self.summary(name)
        if (answer := hinted(self._unit.project.hints, question, name, index, count)) is not None:
            return answer
        if summary.library:
            return library().answer(question, name, index)
        is_variadic = summary.variadic_from is not None and index >= summary.variadic_from
        answers = [] if is_variadic else self._from_definitions(question, name, index)
        shared = reduce(lambda first, second: first.shared_with(second), answers) if answers else None
        if shared is None or (shared == question.answer() and question.name == questions.HANDLING.name):
            return guess(
                question,
                name,
                index,
                count,
                is_variadic or self._unit.names.is_constant_argument(name, index),
            )
        return shared

    def _from_definitions(self, question: Question[Answer], name: str, index: int) -> list[Answer]:
        paths, from_outside = self.definers(name)

        def ask(asked: Question[Other], path: str, argument: int) -> Other | None:
            return self._unit.project.answers.ask(
                asked, Subject(path, name, argument, from_outside), self._depth
            )

        if len(paths) > 1:
            paths = self._likeliest(name, [path for path in paths if ask(questions.EXISTENCE, path, RESULT)])
        return [answer for path in paths if (answer := ask(question, path, index)) is not None]

    def definers(self, name: str) -> tuple[list[str], bool]:
        """The files that may hold the definition, by linkage, and whether they lie outside this unit."""
        unit, last = self._unit, unqualified(name)
        if (
            not last
            or _STANDARD_METHOD.fullmatch(name)
            or name.startswith("std::")
            or unit.names.is_virtual(name)
        ):
            return [], False
        visible = [
            path
            for path in unit.defining(last)
            if definitions_in(unit.project.files.outline(path), name, False)
        ]
        if visible:
            return visible[:1] if visible[0] == unit.path else visible[:MAX_NAMESAKES], False
        if name.startswith(".") and not self.summary(name).declared:
            return [], False
        paths: list[str] = []
        for word in name.lstrip("*").split("::") if name.startswith("*") else [last]:
            unit.project.answers.note(unit.project.ledger.on_definers(word))
            paths += [path for path in unit.project.definers.of(word) if path not in paths]
        if len(paths) > MAX_NAMESAKES:
            paths = self._likeliest(name, paths)
        return paths if len(paths) <= MAX_NAMESAKES else [], True

    def _likeliest(self, name: str, paths: list[str]) -> list[str]:
        """Of several programs' definitions: real ones before mocks, then those that are nearest."""
        if len(paths) < 2:
            return paths
        own = self._unit.path
        stems = {_stem(header) for header in self._unit.declaring(unqualified(name))}
        paths = [path for path in paths if not _STAND_IN.search(path)] or paths
        paths = [path for path in paths if _stem(path) in stems] or paths
        return [path for path in paths if posixpath.dirname(path) == posixpath.dirname(own)] or paths

    def _ends_for_its_level(self, call: Call) -> bool:
        """`report(LEVEL_FATAL, "…")`"""
        level = call.arguments[0] if call.arguments else None
        if not isinstance(level, int) or self.summary(call.callee).library:
            return False
        answers = self._from_definitions(questions.ENDING_FOR_A_LEVEL, call.callee, level)
        return bool(answers) and all(each.never_returns for each in answers)

    def _may_end(self, name: str) -> bool:
        """`fail(status)` ends the program for every status that is passed on a failing path."""
        return all(each.never_returns for each in self._from_definitions(questions.MAY_END, name, RESULT))


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
