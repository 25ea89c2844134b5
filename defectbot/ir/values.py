"""Variables, places and the side-effect-free values that steps speak of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from defectbot.core.types import TypeKind


class Storage(StrEnum):
    LOCAL = "local"
    PARAMETER = "parameter"
    TEMPORARY = "temporary"
    OUTER = "outer"
    """A global, a member, a static local or a capture: it outlives the function."""


@dataclass(eq=False, slots=True)
class Variable:
    name: str
    storage: Storage
    kind: TypeKind
    bit: int
    """Its own bit in sets of variables."""
    token: int = 0
    type_name: str = ""
    unsigned: bool = False
    to_const: bool = False
    from_macro: bool = False
    is_smart_pointer: bool = False
    depth: int = 0
    """How many scopes are open where it is declared."""
    excused: bool = False
    """The code says that it may go unread: `(void)x` or an attribute."""
    obscured: bool = False
    """Something that the lowering cannot follow may read or write it."""


DEREFERENCE = "*"


class Place(NamedTuple):
    """A variable with a path of fields, dereferences and indices: `p->x[i]` is `p` with `*`, `x`, `i`."""

    variable: Variable
    path: tuple[str | Value, ...] = ()

    def then(self, *steps: str | Value) -> Place:
        return Place(self.variable, self.path + steps)

    def contains(self, other: Place) -> bool:
        """Whether writing this place changes what `other` names or holds."""
        return self.variable is other.variable and other.path[: len(self.path)] == self.path

    def __str__(self) -> str:
        text, pending = self.variable.name, 0
        for step in self.path:
            if step == DEREFERENCE:
                pending += 1
                continue
            if isinstance(step, Operation) and not step.operator:
                step = step.operands[0]
            arrow = isinstance(step, str) and pending > 0
            text = f"({'*' * (pending - arrow)}{text})" if pending > arrow else text
            text += f"{'->' if arrow else '.'}{step}" if isinstance(step, str) else f"[{show(step)}]"
            pending = 0
        return "*" * pending + text


class Operation(NamedTuple):
    operator: str
    operands: tuple[Value, ...]


Value = int | Place | Operation | None
"""None is a value about which nothing is known. Null and false are 0."""

NOT_NULL = Operation("not-null", ())
ADDRESS = "address"

# A named constant of unknown value is a number of its own, far from any that code writes out.
SYMBOL_BASE = 1 << 80


def is_symbol(value: Value) -> bool:
    return isinstance(value, int) and abs(value) >= SYMBOL_BASE


def address_of(place: Place) -> Operation:
    return Operation(ADDRESS, (place,))


def addressed(value: Value) -> Place | None:
    target = value.operands[0] if isinstance(value, Operation) and value.operator == ADDRESS else None
    return target if isinstance(target, Place) else None


def is_named(place: Place) -> bool:
    """Whether the function's author knows it by name."""
    return place.variable.storage is not Storage.TEMPORARY and not place.variable.from_macro


def is_pointer_step(step: str | Value) -> bool:
    """`*p`, or `p[i]` where `p` is a pointer."""
    return step == DEREFERENCE or (isinstance(step, Operation) and not step.operator)


def is_indirect(place: Place) -> bool:
    """Whether the place lies behind a pointer rather than inside its variable."""
    return any(map(is_pointer_step, place.path))


def places_in(value: Value | str) -> Iterator[Place]:
    """The places that the value depends on. An address does not depend on what lies there."""
    if isinstance(value, Place):
        yield value
        for step in value.path:
            yield from places_in(step)
    elif isinstance(value, Operation) and value.operator != ADDRESS:
        for operand in value.operands:
            yield from places_in(operand)


def holds_a_call(value: Value) -> bool:
    return isinstance(value, Operation) and (
        value.operator.endswith("()") or any(map(holds_a_call, value.operands))
    )


def variable_bits(value: Value) -> int:
    bits = 0
    for place in places_in(value):
        bits |= place.variable.bit
    return bits


def show(value: Value) -> str:
    if isinstance(value, Operation):
        return f"{value.operator}({', '.join(map(show, value.operands))})"
    return "?" if value is None or is_symbol(value) else str(value)
