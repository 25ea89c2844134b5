"""What the rest of a project says about the names that a function uses."""

from __future__ import annotations

from enum import StrEnum
from typing import Protocol

from defectbot.core.summary import Summary


class TypeKind(StrEnum):
    SCALAR = "scalar"
    POINTER = "pointer"
    REFERENCE = "reference"
    ARRAY = "array"
    CLASS = "class"
    UNKNOWN = "unknown"


class Names(Protocol):
    def type_kind(self, name: str) -> TypeKind:
        """What a type's name resolves to, through typedefs."""

    def enumerator(self, name: str) -> tuple[bool, int | None]:
        """Whether the name is an enumerator, and its value if that is known."""

    def summary(self, name: str) -> Summary:
        """What is known of a callee without reading its body."""
