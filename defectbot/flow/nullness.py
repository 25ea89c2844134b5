"""Dereferences that a path reaches while the pointer is null."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from defectbot.core.ranges import ANYTHING, NOT_ZERO, ZERO, intersection
from defectbot.core.types import TypeKind
from defectbot.flow.callees import Callees
from defectbot.flow.changes import Changes, is_plain_local, plain_copies
from defectbot.flow.facts import Facts, Same, demand, range_of, resolve
from defectbot.flow.solver import Bits, Direction, Effect
from defectbot.flow.tracking import Outcomes, Suspicion, Tracker
from defectbot.ir.steps import Assign, Assume, Branch, Call, Dereference, Escape, Form, Graph, Step
from defectbot.ir.values import Operation, Place, Storage, places_in

MAX_HOLDERS = 3

_SOUNDS_LIKE_A_TEST = re.compile(r"(?i)null|valid|empty|(^|_)is(_|[A-Z])")


def tested_pointer(step: Assume) -> tuple[Place, bool] | None:
    """The place that a step compares with null, and whether it finds it null."""
    subject, numbers = demand(step.condition, step.holds)
    return (subject, numbers == ZERO) if isinstance(subject, Place) and numbers in (ZERO, NOT_ZERO) else None


def is_asserted(step: Assume) -> bool:
    return step.branch is Branch.ASSERTION


class NullUse(NamedTuple):
    pointer: Place
    argument: int | None = None
    """Its position in a call whose callee dereferences it."""


class Null(Tracker):
    def __init__(
        self,
        place: Place,
        starts: set[Step],
        changes: Changes,
        callees: Callees,
        is_assertion: Callable[[Assume], bool] = is_asserted,
        copies: Sequence[Place] = (),
    ) -> None:
        self.place = place
        self.watched = (place, *copies)
        self.starts = starts
        self.is_shared = changes.is_shared(place)
        self._changes = changes
        self._callees = callees
        self._is_assertion = is_assertion

    def may_start(self, step: Step) -> bool:
        return step in self.starts

    def may_fault(self, step: Step) -> bool:
        if isinstance(step, Assign):
            return step.value == self.place
        return isinstance(step, Dereference) or (isinstance(step, Call) and bool(step.arguments))

    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> object:
        if isinstance(step, Dereference) and step.pointer in suspicion.holders:
            return NullUse(step.pointer)
        if isinstance(step, Call):
            for index, pointer in self._handed(step, suspicion):
                if self._callees.null_argument(step, index).dereferenced:
                    return NullUse(pointer, index)
        return None

    def _handed(self, call: Call, suspicion: Suspicion) -> Iterator[tuple[int, Place]]:
        for index, value in enumerate(call.arguments):
            if isinstance(value, Place) and value in suspicion.holders:
                yield index, value

    def outcomes(self, call: Call, suspicion: Suspicion | None, facts: Facts) -> Outcomes | None:
        """A callee's answer may tell that its argument was null, as that of `is_empty(list)` does."""
        if suspicion and call.result is not None and call not in self.starts:
            for index, _ in self._handed(call, suspicion):
                if (values := self._callees.null_argument(call, index).values) != ANYTHING:
                    return [(values, self.advance(call, suspicion, facts))]
                if _SOUNDS_LIKE_A_TEST.search(call.callee) and isinstance(call.result, Operation):
                    return [(ANYTHING, None)]
        return None

    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        if step in self.starts:
            return Suspicion(
                step, frozenset(each for each in self.watched if self._is_same(each, step, facts))
            )
        if suspicion is None:
            return None
        holders = suspicion.holders
        if isinstance(step, Assume):
            return None if any(self._rules_out(step, each, facts) for each in holders) else suspicion
        left = [each for each in holders if not self._changes.may_change(step, each)]
        if isinstance(step, Assign) and step.value in holders and len(left) < MAX_HOLDERS and _is_alias(step):
            left.append(step.place)
        elif len(left) == len(holders):
            return suspicion
        return suspicion._replace(holders=frozenset(left)) if left else None

    def _is_same(self, other: Place, start: Step, facts: Facts) -> bool:
        is_copy = facts.get(other) == Same(self.place) or facts.get(self.place) == Same(other)
        return other == self.place or (is_copy and isinstance(start, Assume))

    def _rules_out(self, step: Assume, holder: Place, facts: Facts) -> bool:
        if holder in places_in(step.condition):
            test = tested_pointer(step)
            if test == (holder, False) or self._is_assertion(step):
                return True
        return not intersection(range_of(resolve(holder, facts), facts), ZERO)

    def repairs(self, step: Step) -> bool:
        if isinstance(step, Assume):
            return self.place in places_in(step.condition) and self._is_assertion(step)
        return step not in self.starts and self._changes.may_change(step, self.place)


def _is_alias(step: Assign) -> bool:
    variable = step.place.variable
    is_named = step.form is not Form.IMPLIED and variable.storage is not Storage.TEMPORARY
    return (
        is_named
        and is_plain_local(step.place)
        and variable.kind is TypeKind.POINTER
        and not variable.obscured
    )


def _uses(step: Step) -> Iterator[Place]:
    """The pointers that a step may lead to be dereferenced."""
    if isinstance(step, Dereference):
        yield step.pointer
    elif isinstance(step, Assign) and isinstance(step.value, Place) and _is_alias(step):
        if step.value.variable.storage is not Storage.TEMPORARY:
            yield step.value
    elif isinstance(step, Call):
        for value in step.arguments:
            if isinstance(value, Place) and (value.path or value.variable.kind is TypeKind.POINTER):
                yield value


def suspects(
    graph: Graph,
    callees: Callees,
    is_assertion: Callable[[Assume], bool],
    may_return_null: Callable[[Call], bool],
) -> list[Null]:
    """The pointers worth a search, found with no regard to other conditions."""
    copies = plain_copies(graph)
    used = {
        each
        for step in graph.steps
        for pointer in _uses(step)
        for each in (pointer, *copies.get(pointer, ()))
    }
    starts = null_starts(graph, {each for each in used if each.variable.name != "this"}, is_assertion)
    reached = _reaching_a_use(graph, starts, copies)
    changes = Changes(graph, callees)
    trackers = []
    for place in sorted(reached, key=lambda each: (each.variable.bit, str(each))):
        sources = {step: source_call(graph, step) for step in reached[place]}
        kept = {step for step, call in sources.items() if call is None or may_return_null(call)}
        if kept and not place.variable.obscured:
            trackers.append(Null(place, kept, changes, callees, is_assertion, copies.get(place, ())))
    return trackers


def source_call(graph: Graph, start: Step) -> Call | None:
    if isinstance(start, Call):
        return start
    return graph.call_giving.get(start.value) if isinstance(start, Assign) else None


def null_starts(
    graph: Graph, pointers: set[Place], is_assertion: Callable[[Assume], bool]
) -> dict[Step, Place]:
    """The steps that may make one of the pointers null, counting every call as one that may."""
    starts: dict[Step, Place] = {}
    for step in graph.steps:
        if isinstance(step, Assign) and step.place in pointers and step.form is not Form.IMPLIED:
            if step.value == 0 or step.value in graph.call_giving:
                starts[step] = step.place
        elif isinstance(step, Call) and isinstance(step.result, Place) and step.result in pointers:
            starts[step] = step.result
        elif isinstance(step, Assume) and step.written:
            test = tested_pointer(step)
            is_named = test is not None and test[0].variable.storage is not Storage.TEMPORARY
            if test and is_named and test[1] and test[0] in pointers and not is_assertion(step):
                starts[step] = test[0]
    return starts


def _reaching_a_use(
    graph: Graph, starts: dict[Step, Place], copies: dict[Place, list[Place]]
) -> dict[Place, list[Step]]:
    if not starts:
        return {}
    bit_of = {step: 1 << index for index, step in enumerate(starts)}
    bits_of: dict[Place, int] = defaultdict(int)
    for step, place in starts.items():
        bits_of[place] |= bit_of[step]

    def effect(step: Step) -> Effect | None:
        if step in starts:
            return bit_of[step], bits_of[starts[step]]
        if isinstance(step, Assume):
            test = tested_pointer(step)
            return (0, bits_of.get(test[0], 0)) if test and not test[1] else None
        if isinstance(step, Assign | Escape):
            return 0, bits_of.get(step.place, 0)
        return (0, bits_of.get(step.pointer, 0)) if isinstance(step, Dereference) else None

    reaching, tests = 0, sum(bit for step, bit in bit_of.items() if isinstance(step, Assume))
    for step, null in Bits(graph, Direction.FORWARD, effect).at_steps():
        for pointer in _uses(step) if null else ():
            reaching |= null & bits_of.get(pointer, 0)
            for copy in copies.get(pointer, ()) if isinstance(step, Dereference) else ():
                reaching |= null & bits_of.get(copy, 0) & tests
    reached = defaultdict(list)
    for step, place in starts.items():
        if bit_of[step] & reaching:
            reached[place].append(step)
    return reached
