"""The rules, splits and variants. The command line reads these without the `train` extra."""

from enum import StrEnum

NULL_DEREFERENCE = "null-dereference"
UNINITIALIZED_VALUE = "uninitialized-value"
DEAD_STORE = "dead-store"
RULES = (NULL_DEREFERENCE, UNINITIALIZED_VALUE, DEAD_STORE)
SPLITS = ("train", "validation", "test")


class Variant(StrEnum):
    LOGISTIC = "logistic"
    CONTEXTS = "contexts"
    FULL = "full"
