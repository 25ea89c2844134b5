"""All that the analysis needs to know of a type."""

from enum import StrEnum


class TypeKind(StrEnum):
    SCALAR = "scalar"
    POINTER = "pointer"
    REFERENCE = "reference"
    ARRAY = "array"
    CLASS = "class"
    UNKNOWN = "unknown"
