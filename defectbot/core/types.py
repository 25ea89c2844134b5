"""All that the analysis needs to know of a type."""

from enum import StrEnum
from typing import NamedTuple


class TypeKind(StrEnum):
    SCALAR = "scalar"
    POINTER = "pointer"
    REFERENCE = "reference"
    ARRAY = "array"
    CLASS = "class"
    UNKNOWN = "unknown"


class Member(NamedTuple):
    name: str
    kind: TypeKind
    has_default: bool

    @property
    def is_plain(self) -> bool:
        return self.kind in (TypeKind.SCALAR, TypeKind.POINTER)


class Record(NamedTuple):
    """A struct or class whose members lie side by side, so not a union."""

    members: tuple[Member, ...]
    constructs_itself: bool
    """It has a constructor, a base or a default value."""
