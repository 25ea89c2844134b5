"""Follows one owned value until it is released, kept, returned or lost."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from enum import StrEnum
from typing import NamedTuple

from defectbot.core.effects import BORROWS, RELEASES, Handling
from defectbot.core.naming import sounds_releasing
from defectbot.core.ranges import ANYTHING, ZERO, Range, complement, difference, intersection
from defectbot.core.types import TypeKind
from defectbot.flow.callees import RESULT, Callees
from defectbot.flow.changes import owns
from defectbot.flow.facts import Facts, demand
from defectbot.flow.tracking import Outcomes, Suspicion, Tracker
from defectbot.ir.steps import (
    Assign,
    Assume,
    Call,
    Declare,
    Dereference,
    Escape,
    Graph,
    Keep,
    Leave,
    Return,
    Step,
)
from defectbot.ir.values import (
    DEREFERENCE,
    Operation,
    Place,
    Storage,
    Value,
    addressed,
    is_indirect,
    is_named,
)

VALID: Range = ((3, 2**31),)
"""A value that no test takes for null, an error or a standard stream."""
MAX_HOLDERS = 4

_SAYS_INVALID = re.compile(r"(?i)is_?(err|null|invalid|bad)|failed")
_SAYS_VALID = re.compile(r"(?i)valid|is_?ok")


class Custody(StrEnum):
    UNCONFIRMED = "unconfirmed"
    """The call may have failed, and nothing has used the value yet."""
    HELD = "held"
    LENT = "lent"
    """Held, unless a function that could not be read has kept it."""
    MOVED = "moved"
    """It was reallocated, and what came back is held."""
    KEPT = "kept"
    MAYBE_RELEASED = "maybe-released"
    RELEASED = "released"


GONE = (Custody.KEPT, Custody.MAYBE_RELEASED, Custody.RELEASED)


class Exit(NamedTuple):
    """How a path ends for the value."""

    custody: Custody
    is_returned: bool = False
    output: Place | None = None
    """The parameter through which it reaches the caller."""

    @property
    def is_lost(self) -> bool:
        return self.custody not in (*GONE, Custody.UNCONFIRMED) and not self.is_returned and not self.output


class Reach(StrEnum):
    GLANCE = "glance"
    """Reads no callee: names tell what releases, and all else borrows. What is gone is dropped."""
    FUNCTION = "function"
    CALLERS = "callers"
    """Every path goes on to its return."""
    RELEASES = "releases"
    """The same, but a callee that releases nothing is taken to borrow."""

    @property
    def is_for_callers(self) -> bool:
        return self in (Reach.CALLERS, Reach.RELEASES)


class Owned(Tracker):
    def __init__(
        self,
        graph: Graph,
        first: Suspicion,
        when: Range,
        callees: Callees,
        reach: Reach,
        cpp: bool,
        is_released_after: Callable[[Call], bool] = lambda call: False,
    ) -> None:
        """`when` holds the results under which a call that is the origin gives the value."""
        self.is_released_after = is_released_after
        self.first = first
        self.watched = first.holders
        self.handlings: dict[Call, Handling] = {}
        """What became of it at each call that it was given to."""
        self._graph = graph
        self._when = when
        self._callees = callees
        self._reach = reach
        self._cpp = cpp
        if not isinstance(first.origin, Call):
            self.given = dict.fromkeys(first.holders, VALID)

    def may_start(self, step: Step) -> bool:
        return step is self.first.origin

    def most_states(self, suspicion: Suspicion | None) -> int:
        is_settled = suspicion is not None and not suspicion.holders
        return 1 if is_settled or self._reach is Reach.GLANCE else super().most_states(suspicion)

    def may_fault(self, step: Step) -> bool:
        return isinstance(step, Return | Leave | Assign) or (isinstance(step, Call) and _is_free(step))

    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> Exit | None:
        custody, holders = _custody(suspicion), suspicion.holders
        if isinstance(step, Return) or (isinstance(step, Leave) and not step.depth):
            return self._exit(custody, holders, step.value if isinstance(step, Return) else None)
        if (
            self._reach.is_for_callers
            or custody in (*GONE, Custody.UNCONFIRMED)
            or self._hands_over(step, suspicion)
        ):
            return None
        named = list(filter(is_named, holders)) or holders
        return Exit(custody) if all(self._loses(step, each, holders) for each in named) else None

    def _hands_over(self, step: Step, suspicion: Suspicion) -> bool:
        """`list = prepend(list, item)`, or `key = NULL` after an unknown callee was given it."""
        if not isinstance(step, Assign) or step.place not in suspicion.holders:
            return False
        call = self._graph.call_giving.get(step.value)
        if call and step.place in call.arguments:
            return not self._callees.summary(call.callee).library
        return suspicion.mark is Custody.LENT and isinstance(step.value, int)

    def _exit(self, custody: Custody, holders: Collection[Place], value: Value) -> Exit:
        if custody in GONE:
            return Exit(custody)
        lasting = [each for each in holders if is_indirect(each) or each.variable.kind is TypeKind.REFERENCE]
        if carries(value, holders):
            return Exit(Custody.KEPT) if lasting else Exit(custody, is_returned=True)
        if (
            len(lasting) == 1
            and lasting[0].variable.storage is Storage.PARAMETER
            and len(lasting[0].path) < 2
        ):
            return Exit(custody, output=Place(lasting[0].variable))
        return Exit(Custody.KEPT if lasting or any(owns(value, each) for each in holders) else custody)

    def _loses(self, step: Step, holder: Place, holders: Collection[Place]) -> bool:
        if isinstance(step, Assign):
            # What lies behind a pointer may have been released through another.
            return step.place == holder and not carries(step.value, holders) and not is_indirect(holder)
        if isinstance(step, Leave):
            return holder.variable.depth > step.depth and not is_indirect(holder)
        if isinstance(step, Call):
            return _is_free(step) and any(owns(argument, holder) for argument in step.arguments)
        return isinstance(step, Declare) and step.variable is holder.variable and not is_indirect(holder)

    def repairs(self, step: Step) -> bool:
        return isinstance(step, Call) and self.handlings.get(step, BORROWS).borrowed_when != ANYTHING

    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        if step is self.first.origin:
            return self.first
        if suspicion is None or not suspicion.holders:
            return suspicion
        holders = suspicion.holders
        if isinstance(step, Assign):
            return self._assigned(step, suspicion)
        if isinstance(step, Assume):
            return None if self._is_not_ours(step, holders) else suspicion
        if (
            isinstance(step, Dereference)
            and suspicion.mark is Custody.UNCONFIRMED
            and step.pointer in holders
        ):
            return suspicion._replace(mark=Custody.HELD)
        if isinstance(step, Keep) and (carries(step.value, holders) or _owns_any([step.value], holders)):
            return self._gone(suspicion, Custody.KEPT)
        if (
            isinstance(step, Escape)
            and (step.certain or step.retained)
            and step.call is not self.first.origin
        ):
            if any(step.place.contains(each) for each in holders):
                releases = step.call is not None and sounds_releasing(step.call.callee)
                if step.call:
                    self.handlings[step.call] = Handling(may_release=releases)
                return self._gone(suspicion, Custody.MAYBE_RELEASED if releases else Custody.KEPT)
        elif isinstance(step, Leave | Declare):
            return suspicion._replace(
                holders=frozenset(each for each in holders if not self._loses(step, each, ()))
            )
        return suspicion

    def _gone(self, suspicion: Suspicion, custody: Custody) -> Suspicion | None:
        return None if self._reach is Reach.GLANCE else Suspicion(suspicion.origin, frozenset(), custody)

    def _assigned(self, step: Assign, suspicion: Suspicion) -> Suspicion | None:
        holders, place = suspicion.holders, step.place
        is_moved_with_its_owner = _owns_any([step.value], holders) or any(
            owns(place, each) for each in holders
        )
        if (is_moved_with_its_owner and any(each.path for each in holders)) or (
            not carries(step.value, holders) and self._hands_over(step, suspicion)
        ):
            return self._gone(suspicion, Custody.KEPT)
        is_tagged = isinstance(step.value, Operation) and step.value.operator == "|"
        is_whole = step.value in holders or is_tagged
        is_number = place.variable.kind is TypeKind.SCALAR and not place.path and not is_whole
        if is_number or not carries(step.value, holders):
            if place in holders and is_indirect(place):
                return self._gone(suspicion, Custody.KEPT)
            return suspicion._replace(holders=holders - {place}) if place in holders else suspicion
        if any(owns(each, place) for each in holders):
            return suspicion  # it points to itself
        if not self._can_hold(place) or len(holders) >= MAX_HOLDERS:
            return self._gone(suspicion, Custody.KEPT)
        named = {
            each for each in holders if is_named(each) or (each.variable.from_macro and not is_named(place))
        }
        return suspicion._replace(holders=frozenset(named | {place}))

    def _can_hold(self, place: Place) -> bool:
        """False where a destructor, a cleanup attribute or other code may see to what is stored."""
        variable, path = place.variable, place.path
        if (
            variable.storage is Storage.OUTER
            or variable.obscured
            or variable.excused
            or place in self._graph.retained
        ):
            return False
        if variable.kind is TypeKind.REFERENCE:
            return variable.storage is Storage.PARAMETER and not path
        if path and variable.from_macro:
            return False
        if path:
            is_member = all(isinstance(step, str) for step in path) and DEREFERENCE not in path[1:]
            is_inside = variable.kind is TypeKind.CLASS and not self._cpp and not is_indirect(place)
            return is_member and len(path) <= 2 and (is_inside or variable.kind is TypeKind.POINTER)
        is_plain = (
            variable.kind in (TypeKind.SCALAR, TypeKind.POINTER) or variable.storage is Storage.TEMPORARY
        )
        return is_plain or (
            variable.kind is TypeKind.UNKNOWN and (not self._cpp or variable.type_name == "auto")
        )

    def _is_not_ours(self, step: Assume, holders: Collection[Place]) -> bool:
        """The test shows that the call failed, or gave back something that has another owner."""
        subject, numbers = demand(step.condition, step.holds)
        if isinstance(subject, Place):
            return subject in holders and not intersection(numbers, VALID)
        if not isinstance(subject, Operation) or not any(each in holders for each in subject.operands):
            return False
        if subject.operator == "<=>":
            return numbers == ZERO and not self._reach.is_for_callers
        if _SAYS_INVALID.search(subject.operator):
            return numbers != ZERO
        return numbers == ZERO and bool(_SAYS_VALID.search(subject.operator))

    def outcomes(self, call: Call, suspicion: Suspicion | None, facts: Facts) -> Outcomes | None:
        if suspicion is None or not suspicion.holders:
            if call is not self.first.origin:
                return None
            return [(self._when, self.first), (complement(self._when), None)]
        holders = suspicion.holders
        indices = [index for index, value in enumerate(call.arguments) if carries(value, holders)]
        if call.receiver and any(owns(each, call.receiver) for each in holders):
            indices.append(RESULT)
        if indices:
            handlings = (self._handling(call, index) for index in indices)
            self.handlings[call] = min(
                handlings, key=lambda each: (each.borrowed_when == ANYTHING, each.known)
            )
            return self._after(call, self.handlings[call], suspicion)
        if _is_free(call):
            left = frozenset(each for each in holders if not self._loses(call, each, holders))
            return [(ANYTHING, suspicion._replace(holders=left))]
        if (
            _owns_any([*call.arguments, call.receiver], holders)
            and not self._callees.summary(call.callee).library
        ):
            return [(ANYTHING, self._gone(suspicion, Custody.KEPT))]
        return [(ANYTHING, suspicion)]

    def _handling(self, call: Call, index: int) -> Handling:
        is_part = index != RESULT and addressed(call.arguments[index]) is not None
        is_named_release = sounds_releasing(call.callee) and index != RESULT
        if self._reach is Reach.RELEASES and index != RESULT:
            handling = self._callees.release(call, index)
            handling = handling if handling.may_release else BORROWS
        elif self._reach is Reach.CALLERS or index == RESULT or self._callees.summary(call.callee).library:
            handling = self._callees.handling(call, index)
        elif is_named_release and not is_part:
            return RELEASES
        else:
            handling = BORROWS if self._reach is Reach.GLANCE else self._callees.handling(call, index)
            if handling == Handling() and not is_part and self.is_released_after(call):
                return Handling(borrowed_when=ANYTHING)  # whatever its name suggests
        # `lock_destroy(&node->lock)` does not release the node.
        return BORROWS if is_part and is_named_release and not handling.known else handling

    def _after(self, call: Call, handling: Handling, suspicion: Suspicion) -> Outcomes:
        given_back = {call.result} if handling.returned and isinstance(call.result, Place) else set()
        borrowed = suspicion
        if not handling.known or suspicion.mark is Custody.UNCONFIRMED:
            borrowed = suspicion._replace(mark=Custody.HELD if handling.known else Custody.LENT)
        if given_back and handling.borrowed_when != ZERO and len(suspicion.holders) < MAX_HOLDERS:
            borrowed = borrowed._replace(holders=borrowed.holders | given_back)
        gone = complement(handling.borrowed_when)
        if given_back and handling.may_release:
            moved = Suspicion(suspicion.origin, frozenset(given_back), Custody.MOVED)
            outcomes: Outcomes = [(difference(gone, ZERO), moved)]
        else:
            rest = Custody.MAYBE_RELEASED if handling.may_release else Custody.KEPT
            outcomes = [
                (handling.released_when, self._gone(suspicion, Custody.RELEASED)),
                (difference(gone, handling.released_when), self._gone(suspicion, rest)),
            ]
        return [each for each in (*outcomes, (handling.borrowed_when, borrowed)) if each[0]]


def carries(value: Value, holders: Collection[Place]) -> bool:
    """Whether the value is what a holder holds, or points into it."""
    if isinstance(value, Place):
        return value in holders
    if target := addressed(value):
        return any(owns(each, target) for each in holders)
    if isinstance(value, Operation) and value.operator in ("+", "-", "|", "&") and len(value.operands) == 2:
        left, right = value.operands
        return carries(left, holders) or (value.operator != "-" and carries(right, holders))
    return False


def _is_free(call: Call) -> bool:
    """It releases a block, and nothing that the block points to."""
    return call.callee in ("free", "::free", "std::free", "g_free")


def _owns_any(values: Iterable[Value], holders: Collection[Place]) -> bool:
    return any(owns(value, each) for each in holders if each.path for value in values)


def _custody(suspicion: Suspicion) -> Custody:
    assert isinstance(suspicion.mark, Custody)
    return suspicion.mark
