"""What an assertion demands, told from its name: test frameworks count without their headers."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache


class Demand(Enum):
    TRUE = "true"
    FALSE = "false"
    EQUAL = "=="
    UNEQUAL = "!="
    GREATER = ">"
    AT_LEAST = ">="
    LESS = "<"
    AT_MOST = "<="
    SOMETHING = "something"
    """It checks its arguments in a way that the name does not tell."""


_FAMILY = re.compile(
    r"(?:\w*(?i:assert(?:ion|e)?)|(?:[A-Z\d]+_)*(?:REQUIRE|VERIFY|ASSUME|ENSURE|D?CHECK|INSIST)|QVERIFY|"
    r"wxCHECK|EXPECT|Expects|Ensures|\w*_assume|_Analysis_assume_|g_return(?:_val)?_if_fail|fail_unless)"
    r"(?P<rest>\w*)"
)
_NEGATIVE = re.compile(r"\w*BUG_ON|fail_if")
_TYPE_WORDS = re.compile(r"PTR|POINTER|INT|UINT|FATAL|MSG|MESSAGE|TEXT|RET|SE|IS|X|\d|_")
_DEMANDS = {
    Demand.TRUE: "TRUE NOTNULL NONNULL NOTNIL OBJ",
    Demand.FALSE: "FALSE NULL NOT",
    Demand.EQUAL: "EQ EQUAL EQUALS",
    Demand.UNEQUAL: "NE NEQ NOTEQUAL",
    Demand.GREATER: "GT",
    Demand.AT_LEAST: "GE",
    Demand.LESS: "LT",
    Demand.AT_MOST: "LE",
}
_BY_ENDING = {ending: demand for demand, endings in _DEMANDS.items() for ending in endings.split()}


@lru_cache(maxsize=4096)
def demand_of(name: str) -> Demand | None:
    if _NEGATIVE.fullmatch(name):
        return Demand.FALSE
    family = _FAMILY.fullmatch(name)
    if not family:
        return None
    ending = _TYPE_WORDS.sub("", family["rest"].upper())
    if not ending:
        return Demand.TRUE
    return _BY_ENDING.get(ending, Demand.SOMETHING if "assert" in name.lower() else None)
