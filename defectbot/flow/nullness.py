"""Dereferences that a path reaches while the pointer is null."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from defectbot.core.summary import Summary
from defectbot.flow.facts import Facts, demand, is_zero, range_of, resolve
from defectbot.flow.ranges import NOT_ZERO, ZERO, intersection
from defectbot.flow.solver import Bits, Direction, Effect
from defectbot.ir.steps import Assign, Assume, Call, Declare, Dereference, Escape, Form, Graph, Step
from defectbot.ir.values import Place, Storage, Value, places_in

Summaries = Callable[[str], Summary]


def tested_pointer(step: Assume) -> tuple[Place, bool] | None:
    """The place that a step compares with null, and whether it finds it null."""
    subject, numbers = demand(step.condition, step.holds)
    return (subject, numbers == ZERO) if isinstance(subject, Place) and numbers in (ZERO, NOT_ZERO) else None


@dataclass
class Null:
    place: Place
    starts: set[Step]
    is_shared: bool
    """Code that is not handed the place can still change it."""
    summary: Summaries
    is_assertion: Callable[[Assume], bool]

    def may_start(self, step: Step) -> bool:
        return step in self.starts

    def is_fault(self, step: Step) -> bool:
        return isinstance(step, Dereference) and step.pointer == self.place

    def advance(self, step: Step, origin: Step | None, facts: Facts) -> Step | None:
        if step in self.starts:
            return step
        if origin is None or self.repairs(step):
            return None
        if isinstance(step, Assume) and not is_zero(self.place, facts):
            may_be_null = intersection(range_of(resolve(self.place, facts), facts), ZERO)
            return origin if may_be_null else None
        return origin

    def repairs(self, step: Step) -> bool:
        place = self.place
        if isinstance(step, Assign | Escape):
            if any(step.place.contains(part) for part in places_in(place)):
                return step not in self.starts
            may_alias = (
                isinstance(step, Assign) and bool(step.place.path) and step.place.path[-1:] == place.path[-1:]
            )
            return may_alias or (
                self.is_shared and isinstance(step, Assign) and step.place.path[-1:] == ("*",)
            )
        if isinstance(step, Call):
            return self._may_change(step)
        if isinstance(step, Assume):
            return place in places_in(step.condition) and self.is_assertion(step)
        return isinstance(step, Declare) and step.variable is place.variable

    def _may_change(self, call: Call) -> bool:
        if not (self.is_shared or self.place.path) or self.summary(call.callee).library:
            return False
        return self.is_shared or any(self._owns(argument) for argument in call.arguments)

    def _owns(self, argument: Value) -> bool:
        return isinstance(argument, Place) and argument != self.place and argument.contains(self.place)


def suspects(graph: Graph, summary: Summaries, is_assertion: Callable[[Assume], bool]) -> list[Null]:
    """The pointers worth a search, found with no regard to other conditions."""
    bit_of = {
        pointer: 1 << index
        for index, pointer in enumerate(
            {step.pointer: None for step in graph.steps if isinstance(step, Dereference)}
        )
        if pointer.variable.storage is not Storage.TEMPORARY and pointer.variable.name != "this"
    }
    starts = _starts(graph, bit_of, summary, is_assertion)
    if not starts:
        return []

    def effect(step: Step) -> Effect | None:
        if isinstance(step, Assume) and (test := tested_pointer(step)):
            place, finds_null = test
            if not finds_null:
                return 0, bit_of.get(place, 0)
        elif isinstance(step, Assign | Escape):
            place = step.place
        elif isinstance(step, Dereference):
            return 0, bit_of.get(step.pointer, 0)
        else:
            return None
        if step in starts.get(place, ()):
            return bit_of[place], 0
        return None if isinstance(step, Assume) else (0, bit_of.get(place, 0))

    reached = {
        step.pointer: None
        for step, null in Bits(graph, Direction.FORWARD, effect).at_steps()
        if isinstance(step, Dereference) and bit_of.get(step.pointer, 0) & null
    }
    retained = {step.place for step in graph.steps if isinstance(step, Escape) and step.retained}
    return [
        Null(
            place,
            starts[place],
            place.variable.storage is Storage.OUTER or place in retained,
            summary,
            is_assertion,
        )
        for place in reached
        if not place.variable.obscured
    ]


def _starts(
    graph: Graph, pointers: dict[Place, int], summary: Summaries, is_assertion: Callable[[Assume], bool]
) -> dict[Place, set[Step]]:
    results: dict[Value, Summary] = {
        step.result: summary(step.callee) for step in graph.steps if isinstance(step, Call) and step.result
    }
    starts: dict[Place, set[Step]] = defaultdict(set)
    never_null: dict[Place, bool] = {}
    for step in graph.steps:
        if isinstance(step, Assign) and step.place in pointers and step.form is not Form.IMPLIED:
            callee = results.get(step.value)
            if step.value == 0 or (callee and callee.may_return_null):
                starts[step.place].add(step)
            never_null[step.place] = never_null.get(step.place, True) and bool(callee and callee.never_null)
        elif isinstance(step, Assume) and step.written:
            test = tested_pointer(step)
            if test and test[1] and test[0] in pointers and not is_assertion(step):
                starts[test[0]].add(step)
    return {place: steps for place, steps in starts.items() if not never_null.get(place)}
