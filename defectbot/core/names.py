"""What the rest of a project says about the names that a function uses."""

from __future__ import annotations

from collections.abc import Collection
from typing import Protocol

from defectbot.core.summary import Summary
from defectbot.core.types import Record, TypeKind


class Names(Protocol):
    def type_kind(self, name: str) -> TypeKind:
        """What a type's name resolves to, through typedefs."""

    def enumerator(self, name: str) -> tuple[bool, int | None]:
        """Whether the name is an enumerator, and its value if that is known."""

    def is_exhaustive(self, labels: Collection[str]) -> bool:
        """Whether these case labels are all the real values of one enumeration."""

    def record(self, name: str) -> Record | None:
        """The members of a struct or class, through typedefs, where one definition is visible."""

    def summary(self, name: str) -> Summary:
        """What is known of a callee without reading its body."""
