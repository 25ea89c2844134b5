"""The rules, splits and variants. The command line reads these without the `train` extra."""

from enum import StrEnum

NULL_DEREFERENCE = "null-dereference"
UNINITIALIZED_VALUE = "uninitialized-value"
DEAD_STORE = "dead-store"
MEMORY_LEAK = "memory-leak"
RESOURCE_LEAK = "resource-leak"
USE_AFTER_FREE = "use-after-free"
DOUBLE_FREE = "double-free"
RULES = (
    NULL_DEREFERENCE,
    UNINITIALIZED_VALUE,
    DEAD_STORE,
    MEMORY_LEAK,
    RESOURCE_LEAK,
    USE_AFTER_FREE,
    DOUBLE_FREE,
)
KINDRED = {RESOURCE_LEAK: MEMORY_LEAK, DOUBLE_FREE: USE_AFTER_FREE}
"""Rules that one analysis proposes with the same facts, so that each can learn from the other's labels."""
SPLITS = ("train", "validation", "test")


class Variant(StrEnum):
    LOGISTIC = "logistic"
    CONTEXTS = "contexts"
    FULL = "full"


def family_of(rule: str) -> str:
    return KINDRED.get(rule, rule)
