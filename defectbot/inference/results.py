"""Which values a function returns, and why one of them may be null."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from defectbot.core.effects import Ending, Nullness, Result
from defectbot.core.ranges import ANYTHING, ZERO, exactly, intersection
from defectbot.flow.changes import Changes, is_plain_local
from defectbot.flow.facts import Facts
from defectbot.flow.nullness import Null, is_asserted, null_starts, source_call, tested_pointer
from defectbot.flow.paths import Paths
from defectbot.flow.tracking import Suspicion, Tracker, Witness
from defectbot.inference.definition import Definition, returned_by
from defectbot.ir.steps import Assume, Branch, Call, Dereference, Enter, Graph, Return, Step
from defectbot.ir.values import Operation, Place, Storage, holds_a_call, places_in


class _EveryReturn(Tracker):
    def may_start(self, step: Step) -> bool:
        return isinstance(step, Enter)

    def may_fault(self, step: Step) -> bool:
        return isinstance(step, Return)

    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> bool:
        return isinstance(step, Return)

    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        return suspicion or Suspicion(step)


class _ReturnedNull(Null):
    def may_fault(self, step: Step) -> bool:
        return isinstance(step, Return)

    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> bool:
        return isinstance(step, Return) and step.value in suspicion.holders

    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        is_used = isinstance(step, Dereference | Call) and suspicion and super().fault(step, suspicion, facts)
        return None if is_used else super().advance(step, suspicion, facts)


def result(definition: Definition, _: int) -> Result:
    paths = definition.paths()
    exits = paths.witnesses(_EveryReturn())
    values = returned_by(exits) or ANYTHING
    if not definition.returns_a_pointer or not intersection(values, ZERO):
        return Result(values)
    reason, token = max(_null_returns(definition, paths, exits), default=(Nullness.UNKNOWN, 0))
    return Result(values, reason, definition.line(token) if reason else None)


def ending_for_a_level(definition: Definition, level: int) -> Ending:
    """Whether it never returns when this is its first argument."""
    tracker, parameter = _EveryReturn(), definition.parameter(0)
    if parameter is None:
        return Ending()
    tracker.given = {parameter: exactly(level)}
    tracker.watched = [parameter]
    return Ending(not definition.paths(with_results=False).witnesses(tracker))


def _null_returns(definition: Definition, paths: Paths, exits: list[Witness]) -> Iterator[tuple[int, int]]:
    """Each way of returning null, as its reason and its `return`."""
    graph, callees = definition.graph, definition.callees
    returned: dict[Place, None] = {}
    for witness in exits:
        assert isinstance(witness.fault, Return)
        value = witness.fault.value
        if value == 0:
            yield _reason_for_turning(definition, witness.trail), witness.fault.token
        elif isinstance(value, Place) and is_plain_local(value) and intersection(witness.returned, ZERO):
            returned[value] = None
    starts = null_starts(graph, set(returned), is_asserted)
    starts |= {step: step.place for step in graph.assignments if step.value == 0 and step.place in returned}
    for place in returned:
        calls = {step: source_call(graph, step) for step, started in starts.items() if started == place}
        nullable = {step for step, call in calls.items() if call is None or callees.result(call).null}
        for witness in paths.witnesses(_ReturnedNull(place, nullable, Changes(graph, callees), callees)):
            call = calls[witness.origin]
            turns = _guard_of(graph, witness.origin) or witness.trail
            yield (
                callees.result(call).null if call else _reason_for_turning(definition, turns),
                witness.fault.token,
            )


def _guard_of(graph: Graph, step: Step) -> list[Assume]:
    """The test that leads straight to the step, or is the step."""
    block = graph.block_of[step]
    steps = [*(block.predecessors[0].steps if len(block.predecessors) == 1 else ()), *block.steps]
    return [each for each in steps[: steps.index(step) + 1] if isinstance(each, Assume)]


def _reason_for_turning(definition: Definition, trail: Sequence[Step]) -> int:
    """The last test before a null is returned tells why."""
    graph = definition.graph
    test = next((step for step in reversed(trail) if isinstance(step, Assume)), None)
    if test is not None and test.branch in (Branch.CASE, Branch.NO_CASE):
        return Nullness.STATE
    is_recursive = any(call.callee == definition.name for call in graph.calls)
    if test is None or test.branch is not Branch.IF or is_recursive:
        return Nullness.NOT_FOUND if test else Nullness.STATE
    places = list(places_in(test.condition))
    calls = [
        graph.call_giving.get(step.value) for step in graph.assignments if step.place in places and step.value
    ]
    if any(calls) and (tested_pointer(test) or (None, False))[1]:
        return max(definition.callees.result(call).null for call in calls if call) or Nullness.FAILURE
    arguments = [each for each in places if each.variable.storage is Storage.PARAMETER and not each.path]
    operator = test.condition.operator if isinstance(test.condition, Operation) else ""
    is_out_of_range = bool(arguments) and operator in ("<", "<=", ">", ">=")
    if is_out_of_range or (places and places == arguments and not holds_a_call(test.condition)):
        return Nullness.BAD_ARGUMENT
    return (
        Nullness.FAILURE
        if any(calls) or any(each in graph.call_giving for each in places)
        else Nullness.STATE
    )
