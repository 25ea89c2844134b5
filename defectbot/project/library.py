"""What is known of the standard libraries, whose headers no project holds."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from pathlib import Path

from defectbot.core.summary import Summary
from defectbot.core.types import TypeKind


class Library:
    def __init__(self) -> None:
        data = tomllib.loads(Path(__file__).with_name("library.toml").read_text(encoding="utf-8"))
        self.headers = frozenset(data["headers"]["standard"].split())
        self.header_folders = tuple(data["headers"]["folders"].split())
        self._types = {TypeKind(kind): re.compile(text, re.VERBOSE) for kind, text in data["types"].items()}
        self._lists = {key: frozenset(names.split()) for key, names in data["functions"].items()}
        self._dereferences = _arguments_by_name(data["dereferences"])
        self._updates = _arguments_by_name(data["updates"])
        self._known = frozenset(self._dereferences).union(self._updates, *self._lists.values())

    def type_kind(self, name: str) -> TypeKind | None:
        return next((kind for kind, pattern in self._types.items() if pattern.fullmatch(name)), None)

    def summary(self, name: str) -> Summary | None:
        name = name.removeprefix("std::").removeprefix("__builtin_")
        if name not in self._known:
            return None
        return Summary(
            declared=True,
            library=True,
            never_returns=name in self._lists["never-return"],
            may_return_null=name in self._lists["may-return-null"],
            variadic_from=0,
            dereferences=self._dereferences.get(name, frozenset()),
            updates=self._updates.get(name, frozenset()),
        )


def _arguments_by_name(table: dict[str, str]) -> dict[str, frozenset[int]]:
    return {
        name: frozenset(int(number) - 1 for number in numbers.split())
        for numbers, names in table.items()
        for name in names.split()
    }


@cache
def library() -> Library:
    return Library()
