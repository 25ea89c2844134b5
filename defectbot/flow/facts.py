"""What one path knows: the range of some values, and which places currently equal an expression."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from defectbot.core.ranges import (
    ANYTHING,
    INFINITY,
    NOT_ZERO,
    ZERO,
    Range,
    complement,
    exactly,
    intersection,
    merged,
    satisfying,
    single,
    union,
)
from defectbot.core.types import TypeKind
from defectbot.ir.values import (
    ADDRESS,
    NOT_NULL,
    Operation,
    Place,
    Storage,
    Value,
    is_symbol,
    places_in,
    show,
)


class Same(NamedTuple):
    """The place holds this value, so a test of either tells about both."""

    value: Place | Operation


Facts = dict[Place | Operation, Range | Same]
"""Never changed once made: paths share them."""

_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda number, shift: number << min(max(shift, 0), 64),
    ">>": lambda number, shift: number >> min(max(shift, 0), 64),
    "/": lambda number, divisor: int(number / (divisor or 1)),
    "%": lambda number, divisor: int(math.fmod(number, divisor or 1)),
}
_MAX_SAME_PLACES = 4


def resolve(value: Value, facts: Facts) -> Value:
    """The value with what the path knows put in, and constants folded."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Operation) and value.operands and not value.operator.endswith(("()", ADDRESS)):
        value = _fold(value.operator, tuple(resolve(operand, facts) for operand in value.operands))
        if not isinstance(value, Place | Operation):
            return value
    known = facts.get(value)
    if isinstance(known, Same):
        return resolve(known.value, facts)
    number = None if known is None else single(known)
    return value if number is None else number


def _fold(name: str, operands: tuple[Value, ...]) -> Value:
    if None in operands:
        return None
    if len(operands) == 2:
        left, right = operands
        if (name in ("&", "*") and 0 in operands) or (name in ("/", "%") and left == 0):
            return 0
        if name in ("+", "|") and 0 in operands:
            return right if left == 0 else left
        if name == "&" and left == right:
            return left
        if name in _MIRRORED and isinstance(left, int) and isinstance(right, int):
            return int(bool(intersection(exactly(left), satisfying(name, right))))
        if name in _ARITHMETIC and isinstance(left, int) and isinstance(right, int):
            is_exact = not is_symbol(left) and not is_symbol(right)
            if is_exact and not is_symbol(result := _ARITHMETIC[name](left, right)):
                return result
    elif name == "!" and isinstance(operands[0], int):
        return int(not operands[0])
    elif name == "~" and isinstance(operands[0], int) and not is_symbol(operands[0]):
        return ~operands[0]
    return Operation(name, operands)


def range_of(value: Value, facts: Facts) -> Range:
    """For a value that is already resolved."""
    if isinstance(value, int):
        return exactly(value)
    if value is None:
        return ANYTHING
    known = facts.get(value)
    if isinstance(value, Operation) and value.operator == "<=>":
        order = _order(*(range_of(operand, facts) for operand in value.operands))
        return order if known is None or isinstance(known, Same) else intersection(order, known) or order
    if known is not None and not isinstance(known, Same):
        return known
    if isinstance(value, Place) and not value.path:
        if value.variable.kind is TypeKind.ARRAY or value.variable.name == "this":
            return ((1, INFINITY),)
        return ((0, INFINITY),) if value.variable.unsigned else ANYTHING
    if isinstance(value, Operation):
        if value == NOT_NULL or value.operator.startswith(("sizeof", ADDRESS)):
            return ((1, INFINITY),)
        if value.operator == "size":
            return ((0, INFINITY),)
        if value.operator in ("&", "%") and isinstance(limit := value.operands[-1], int) and limit > 0:
            return ((0, limit - (value.operator == "%")),)
        if value.operator == "|" and any(isinstance(each, int) and each for each in value.operands):
            return NOT_ZERO
    return ANYTHING


def _order(left: Range, right: Range) -> Range:
    """The numbers that have the sign of `left - right`."""
    (left_low, left_high), (right_low, right_high) = ((each[0][0], each[-1][1]) for each in (left, right))
    low = 1 if left_low > right_high else 0 if left_low == right_high else -INFINITY
    high = -1 if left_high < right_low else 0 if left_high == right_low else INFINITY
    return ((low, high),)


def demand(condition: Value, holds: bool) -> tuple[Value, Range]:
    """A test as a subject and the numbers that it must be among."""
    subject, numbers = condition, NOT_ZERO
    if isinstance(condition, Operation):
        name, operands = condition
        if name == "!":
            return demand(operands[0], not holds)
        if name == "none-of":
            subject = operands[0]
            numbers = complement(merged((each, each) for each in operands[1:] if isinstance(each, int)))
        elif name in _MIRRORED:
            left, right = operands
            if not isinstance(right, int) and (isinstance(left, int) or show(left) > show(right)):
                left, right, name = right, left, _MIRRORED[name]
            if not isinstance(right, int):
                subject, numbers = (
                    0 if left == right else Operation("<=>", (left, right)),
                    satisfying(name, 0),
                )
            elif right in (0, 1) and name in ("==", "!=") and _is_test(left):
                return demand(left, holds == ((name == "==") == bool(right)))
            else:
                subject, numbers = left, satisfying(name, right)
    return subject, numbers if holds else complement(numbers)


def _is_test(value: Value) -> bool:
    return isinstance(value, Operation) and (value.operator in _MIRRORED or value.operator == "!")


def assume(facts: Facts, condition: Value, holds: bool, ends_loop: bool = False) -> Facts | None:
    """The facts on passing a test, or None if this path cannot pass it."""
    subject, wanted = demand(resolve(condition, facts), holds)
    if subject is None:
        return facts
    known = range_of(subject, facts)
    narrowed = intersection(known, wanted)
    if narrowed == known:
        return facts
    if ends_loop and len(wanted) == 1 and single(wanted) is None:
        # A counter stops at its bound rather than beyond it, and a count is not negative.
        low, high = wanted[0]
        narrowed = intersection(narrowed, exactly(high if low == -INFINITY else low))
        if narrowed == exactly(-1) and _counts_up_to(condition, subject):
            return None
    if not narrowed or isinstance(subject, int):
        return None
    return {**facts, subject: narrowed}


def narrow(facts: Facts, result: Value, numbers: Range) -> Facts | None:
    """The facts once a call has returned one of these numbers, or None if it cannot have."""
    if not isinstance(result, Place | Operation) or numbers == ANYTHING:
        return facts if numbers else None
    narrowed = intersection(range_of(result, facts), numbers)
    return {**facts, result: narrowed} if narrowed else None


def _counts_up_to(condition: Value, bound: Value) -> bool:
    return isinstance(condition, Operation) and condition.operator == "<=" and condition.operands[1] == bound


def forget(facts: Facts, place: Place) -> Facts:
    """The facts that survive a write to the place."""
    survivors = facts
    for subject, known in facts.items():
        is_stale = _involves(subject, place)
        if is_stale or (isinstance(known, Same) and _involves(known.value, place)):
            survivors = dict(facts) if survivors is facts else survivors
            del survivors[subject]
            if not is_stale and (numbers := range_of(resolve(subject, facts), facts)) != ANYTHING:
                survivors[subject] = numbers
    return survivors


def _involves(value: Place | Operation, written: Place) -> bool:
    if isinstance(value, Place) and not value.path:
        return written == value
    return any(written.contains(place) for place in places_in(value))


def assign(facts: Facts, place: Place, value: Value) -> Facts:
    known: Range | Same
    if isinstance(value, Operation) and value.operator in ("+", "-") and value.operands[:-1] == (place,):
        known = _after_step(facts, place, value)
    else:
        resolved = resolve(value, facts)
        known = range_of(resolved, facts)
        if isinstance(resolved, Place | Operation) and _can_stand_for(resolved, place):
            known = Same(resolved)
        elif isinstance(resolved, int) and _involves_itself(value, place) and abs(resolved) > 255:
            known = NOT_ZERO  # or `x *= 2` in a loop would never settle
    facts = forget(facts, place)
    return facts if known == ANYTHING else {**facts, place: known}


def _involves_itself(value: Value, place: Place) -> bool:
    return isinstance(value, Operation) and value.operator != "|" and _involves(value, place)


def _can_stand_for(value: Place | Operation, place: Place) -> bool:
    places = list(places_in(value))
    return 0 < len(places) <= _MAX_SAME_PLACES and not any(
        each.variable.storage is Storage.TEMPORARY or place.contains(each) for each in places
    )


def _after_step(facts: Facts, place: Place, change: Operation) -> Range:
    """Counting up from zero gives "at least one" at once, so that loops settle."""
    lowest = range_of(resolve(place, facts), facts)[0][0]
    step = range_of(resolve(change.operands[1], facts), facts)[0][0]
    if change.operator == "+" and step > 0 and lowest >= -1:
        return ((min(lowest + step, 1), INFINITY),)
    if change.operator == "-" and change.operands[1] == 1 and isinstance(resolve(place, facts), int):
        return ((lowest - 1 - (lowest > 2), lowest - 1),) if lowest > 0 else ANYTHING  # retries are left
    return ANYTHING


def covers(general: Facts, specific: Facts) -> bool:
    """Whether every run that `specific` describes is also one of `general`."""
    if not general.keys() <= specific.keys():
        return False
    for subject, known in general.items():
        other = specific[subject]
        if other != known and _either(known, other) != known:
            return False
    return True


def differences(left: Facts, right: Facts) -> int:
    return sum(right.get(subject) != known for subject, known in left.items()) + len(
        right.keys() - left.keys()
    )


def blend(left: Facts, right: Facts) -> Facts:
    """What both paths know. It loses nothing if they differ in one range only."""
    blended: Facts = {}
    for subject, known in left.items():
        other = right.get(subject)
        either = known if other == known else _either(known, other)
        if either != ANYTHING:
            blended[subject] = either
    return blended


def blends_exactly(left: Facts, right: Facts) -> bool:
    if left.keys() != right.keys():
        return False
    differing = [(known, right[subject]) for subject, known in left.items() if right[subject] != known]
    return len(differing) == 1 and not any(isinstance(known, Same) for known in differing[0])


def _either(left: Range | Same, right: Range | Same | None) -> Range:
    if right is None or isinstance(left, Same) or isinstance(right, Same):
        return ANYTHING
    return union(left, right)


def is_zero(value: Value, facts: Facts) -> bool:
    return range_of(resolve(value, facts), facts) == ZERO
