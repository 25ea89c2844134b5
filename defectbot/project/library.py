"""What is known of the standard libraries, whose headers no project holds."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import cast

from defectbot.core.effects import (
    BORROWS,
    KEEPS,
    RELEASES,
    Acquisition,
    Ending,
    Handling,
    NullArgument,
    Nullness,
    Output,
    Resource,
    Result,
    Source,
)
from defectbot.core.ranges import ANYTHING, INFINITY, NOT_ZERO, ZERO
from defectbot.core.summary import Summary
from defectbot.core.types import TypeKind
from defectbot.flow.callees import RESULT
from defectbot.project.questions import Answer, Question

_REALLOCATES = Handling(True, borrowed_when=ZERO, released_when=NOT_ZERO, may_release=True, returned=True)
_WRAPS = Handling(True, borrowed_when=ZERO)


class Library:
    def __init__(self) -> None:
        data = tomllib.loads(Path(__file__).with_name("library.toml").read_text(encoding="utf-8"))
        self.headers = frozenset(data["headers"]["standard"].split())
        self.header_folders = tuple(data["headers"]["folders"].split())
        self._types = {TypeKind(kind): re.compile(text, re.VERBOSE) for kind, text in data["types"].items()}
        self._traits: dict[str, set[str]] = {}
        """For each function, the lists that name it. That of an argument is `table:index`."""
        for trait, names in data["functions"].items():
            for name in names.split():
                self._traits.setdefault(name, set()).add(trait)
        for table, rows in data["arguments"].items():
            for numbers, names in rows.items():
                for name in names.split():
                    self._traits.setdefault(name, set()).update(
                        f"{table}:{int(n) - 1}" for n in numbers.split()
                    )

    def type_kind(self, name: str) -> TypeKind | None:
        return next((kind for kind, pattern in self._types.items() if pattern.fullmatch(name)), None)

    def knows(self, name: str) -> bool:
        return name in self._traits

    def summary(self, name: str) -> Summary | None:
        traits = self._traits.get(_plain(name))
        if traits is None:
            return None
        is_pointer = not traits.isdisjoint(
            ("gives-memory", "gives-raw-memory", "gives-handle", "may-return-null")
        )
        return Summary(
            declared=True,
            library=True,
            never_returns="never-return" in traits,
            result=TypeKind.POINTER if is_pointer else TypeKind.UNKNOWN,
            variadic_from=0,
            dereferences=frozenset(index for index in range(6) if f"dereferences:{index}" in traits),
        )

    def answer(self, question: Question[Answer], name: str, index: int) -> Answer:
        traits = self._traits[_plain(name)]
        of_argument = {trait.partition(":")[0] for trait in traits if trait.endswith(f":{index}")}
        answers: tuple[object, ...] = (
            Ending("never-return" in traits),
            _result(traits),
            _acquisition(traits) if index == RESULT else _stored_acquisition(of_argument),
            _handling(of_argument),
            NullArgument(dereferenced="dereferences" in of_argument),
            Output(read_first="updates" in of_argument),
        )
        return cast(Answer, next(each for each in answers if type(each) is question.answer))


def _plain(name: str) -> str:
    return name.removeprefix("::").removeprefix("std::").removeprefix("__builtin_")


def _result(traits: set[str]) -> Result:
    if "never-null" in traits:
        return Result(NOT_ZERO)
    if "may-return-null" in traits:
        return Result(null=Nullness.FAILURE)
    is_memory = "gives-memory" in traits or "gives-raw-memory" in traits
    return Result(null=Nullness.OUT_OF_MEMORY if is_memory else Nullness.UNKNOWN)


def _acquisition(traits: set[str]) -> Acquisition:
    if "gives-raw-memory" in traits:
        return Acquisition(Source.FRESH, unset=True)
    resource = next((each for each in Resource if f"gives-{each}" in traits), None)
    return Acquisition(Source.FRESH, resource) if resource else Acquisition(Source.BORROWED)


def _stored_acquisition(traits: set[str]) -> Acquisition:
    if "stores-memory" in traits:
        return Acquisition(Source.FRESH, when=((0, INFINITY),))
    return (
        Acquisition(Source.FRESH, when=ZERO)
        if "stores-memory-on-zero" in traits
        else Acquisition(Source.BORROWED)
    )


def _handling(traits: set[str]) -> Handling:
    known = {"releases": RELEASES, "keeps": KEEPS, "reallocates": _REALLOCATES, "wraps": _WRAPS}
    known |= {
        "may-release": KEEPS._replace(may_release=True),
        "returns": Handling(True, ANYTHING, returned=True),
    }
    return next((handling for trait, handling in known.items() if trait in traits), BORROWS)


@cache
def library() -> Library:
    return Library()
