"""Pointers that are dereferenced first and tested for null only afterwards."""

from __future__ import annotations

from collections.abc import Callable

from defectbot.core.types import TypeKind
from defectbot.flow.changes import is_plain_local
from defectbot.flow.facts import Facts, range_of
from defectbot.flow.nullness import tested_pointer
from defectbot.flow.solver import Bits, Direction, Effect
from defectbot.flow.tracking import Suspicion, Tracker
from defectbot.ir.steps import Access, Assign, Assume, Branch, Dereference, Enter, Escape, Form, Graph, Step
from defectbot.ir.values import Place, Storage, places_in


class CheckedLate(Tracker):
    """The suspicion starts where the pointer gets its value, and moves to its first use."""

    def __init__(self, place: Place, tests: set[Step]) -> None:
        self.place = place
        self._tests = tests

    def may_start(self, step: Step) -> bool:
        if (
            isinstance(step, Assign)
            and step.place == self.place
            and step.form in (Form.PLAIN, Form.INITIALISER)
        ):
            return isinstance(step.value, Place) and range_of(step.value, {})[0][0] <= 0
        return isinstance(step, Enter) and self.place.variable.storage is Storage.PARAMETER

    def may_fault(self, step: Step) -> bool:
        return step in self._tests

    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> bool:
        return step in self._tests and isinstance(suspicion.origin, Dereference)

    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        if self.may_start(step):
            return Suspicion(step)
        if suspicion is None or self.repairs(step):
            return None
        is_first_use = _is_use(step, self.place) and not isinstance(suspicion.origin, Dereference)
        return Suspicion(step) if is_first_use else suspicion

    def repairs(self, step: Step) -> bool:
        if isinstance(step, Assume):
            return self.place in places_in(step.condition)
        return isinstance(step, Assign | Escape) and step.place == self.place and _writes(step)


def _is_use(step: Step, place: Place) -> bool:
    return (
        isinstance(step, Dereference) and step.pointer == place and step.access is not Access.MEMBER_ADDRESS
    )


def _writes(step: Assign | Escape) -> bool:
    return isinstance(step, Assign) or step.certain


def _has_one_source(graph: Graph, place: Place) -> bool:
    """Otherwise the test may be there for another of its values."""
    writes = {
        step.token
        for step in graph.steps
        if isinstance(step, Assign | Escape) and step.place == place and _writes(step)
    }
    is_new = any(
        step.place == place and getattr(graph.call_giving.get(step.value), "created", "")
        for step in graph.assignments
    )
    return len(writes) + (place.variable.storage is Storage.PARAMETER) == 1 and not is_new


def checked_late(graph: Graph, is_assertion: Callable[[Assume], bool]) -> list[CheckedLate]:
    def effect(step: Step) -> Effect | None:
        if isinstance(step, Dereference) and not step.pointer.path:
            return step.pointer.variable.bit, 0
        if isinstance(step, Assign | Escape) and not step.place.path and _writes(step):
            return 0, step.place.variable.bit
        return None

    tests: dict[Place, set[Step]] = {}
    for step, used in Bits(graph, Direction.FORWARD, effect).at_steps():
        if used and isinstance(step, Assume) and step.written and step.branch is Branch.IF:
            place, finds_null = tested_pointer(step) or (None, False)
            if place and finds_null and is_plain_local(place) and place.variable.bit & used:
                variable = place.variable
                is_plain = variable.kind is TypeKind.POINTER and not variable.obscured
                if is_plain and _has_one_source(graph, place) and not is_assertion(step):
                    tests.setdefault(place, set()).add(step)
    return [CheckedLate(place, steps) for place, steps in tests.items()]
