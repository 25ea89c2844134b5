"""Reads of a local variable, or of one of its members, that a path reaches before any write."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from defectbot.core.effects import Output
from defectbot.core.types import TypeKind
from defectbot.flow.callees import Callees
from defectbot.flow.facts import Facts
from defectbot.flow.liveness import liveness
from defectbot.flow.solver import Bits, Direction, Effect
from defectbot.flow.tracking import Outcomes, Suspicion, Tracker
from defectbot.ir.steps import Assign, Call, Declare, Escape, Form, Graph, Load, Step, Use
from defectbot.ir.values import Place, Variable

_NO_READ = (Use.POSSIBLE, Use.DISCARD)


def _written(step: Step) -> Place | None:
    """`x += 1` is no write: it needs a value to start from."""
    if isinstance(step, Escape) or (
        isinstance(step, Assign) and step.form not in (Form.COMPOUND, Form.INCREMENT)
    ):
        return step.place
    return None


def _overlap(first: Place, second: Place) -> bool:
    return first.contains(second) or second.contains(first)


@dataclass
class Unset(Tracker):
    """For a whole variable, a write to any part counts. The mark is a call that failed to set it."""

    place: Place
    unsure_arguments_write: bool
    outputs: dict[Call, Output]
    """The calls that are given its address, and may read it or leave it unset."""

    def may_start(self, step: Step) -> bool:
        return isinstance(step, Declare) and step.variable is self.place.variable

    def may_fault(self, step: Step) -> bool:
        if isinstance(step, Call):
            return step in self.outputs and self.outputs[step].read_first
        return self._is_load(step) and not self.repairs(step)

    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> bool:
        return self.may_fault(step)

    def repairs(self, step: Step) -> bool:
        if isinstance(step, Load):
            return self._is_load(step) and step.use is Use.UNSURE_ARGUMENT and self.unsure_arguments_write
        return (place := _written(step)) is not None and _overlap(place, self.place)

    def outcomes(self, call: Call, suspicion: Suspicion | None, facts: Facts) -> Outcomes | None:
        if suspicion and call in self.outputs:
            return [(self.outputs[call].unset_when, suspicion._replace(mark=call))]
        return None

    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        if self.may_start(step):
            return Suspicion(step)
        if suspicion is None or (isinstance(step, Escape) and step.call in self.outputs):
            return suspicion
        return None if self.repairs(step) else suspicion

    def _is_load(self, step: Step) -> bool:
        return isinstance(step, Load) and self.place.contains(step.place) and step.use not in _NO_READ


def suspects(
    graph: Graph,
    callees: Callees,
    is_tracked: Callable[[Variable], bool],
    has_members: Callable[[Variable], bool],
) -> list[Unset]:
    """The places worth a search, found with no regard to conditions."""
    declared = {
        step.variable for step in graph.steps if isinstance(step, Declare) and is_tracked(step.variable)
    }
    if not declared:
        return []
    loads = [step for step in graph.steps if isinstance(step, Load) and step.place.variable in declared]
    members = dict.fromkeys(step.place for step in loads if [type(each) for each in step.place.path] == [str])
    places = [Place(variable) for variable in graph.variables if variable in declared]
    places = [
        place
        for place in places
        if place.variable.kind is not TypeKind.CLASS or not has_members(place.variable)
    ]
    places += [place for place in members if has_members(place.variable)]
    unset = _unset_bits(graph, places, {})
    outputs = _outputs(graph, callees, places, unset)
    if outputs:
        unset = _unset_bits(graph, places, outputs)
    found = [
        place
        for index, place in enumerate(places)
        if any(output.read_first for output in outputs.get(place, {}).values())
        or any(
            unset[step] >> index & 1 and place.contains(step.place) and step.use not in _NO_READ
            for step in loads
        )
    ]
    macro_written = _macro_written(graph) if found else set()
    return [Unset(place, place.variable in macro_written, outputs.get(place, {})) for place in found]


def _unset_bits(
    graph: Graph, places: list[Place], outputs: dict[Place, dict[Call, Output]]
) -> dict[Step, int]:
    by_variable: dict[Variable, list[tuple[int, Place]]] = {}
    for index, place in enumerate(places):
        by_variable.setdefault(place.variable, []).append((1 << index, place))

    def effect(step: Step) -> Effect | None:
        if isinstance(step, Declare):
            return sum(bit for bit, _ in by_variable.get(step.variable, ())), 0
        written = _written(step)
        if written is None or (isinstance(step, Escape) and step.call in outputs.get(written, ())):
            return None
        return 0, sum(bit for bit, place in by_variable.get(written.variable, ()) if _overlap(written, place))

    return dict(Bits(graph, Direction.FORWARD, effect).at_steps())


def _outputs(
    graph: Graph, callees: Callees, places: list[Place], unset: dict[Step, int]
) -> dict[Place, dict[Call, Output]]:
    """What each callee does that may be the first to set a number or a pointer."""
    plain = {
        place: 1 << index
        for index, place in enumerate(places)
        if not place.path and place.variable.kind in (TypeKind.SCALAR, TypeKind.POINTER)
    }
    outputs: dict[Place, dict[Call, Output]] = {}
    for step in graph.steps:
        if isinstance(step, Escape) and step.call and step.certain and plain.get(step.place, 0) & unset[step]:
            output = callees.output(step.call, step.argument)
            if output.read_first or output.unset_when:
                outputs.setdefault(step.place, {})[step.call] = output
    return outputs


def _macro_written(graph: Graph) -> set[Variable]:
    """An undeclared callee is a macro that writes its argument if nothing else has and it is then used."""
    unwritten = never_written(graph)
    return {
        step.place.variable
        for step, live in liveness(graph).at_steps()
        if isinstance(step, Load)
        and step in unwritten
        and step.use is Use.UNSURE_ARGUMENT
        and step.place.variable.bit & live
    }


def never_written(graph: Graph) -> set[Step]:
    """The reads and escapes of a variable that no write to any part of it reaches."""

    def effect(step: Step) -> Effect | None:
        if isinstance(step, Declare):
            return 0, step.variable.bit
        return (place.variable.bit, 0) if (place := _written(step)) else None

    return {
        step
        for step, written in Bits(graph, Direction.FORWARD, effect).at_steps()
        if isinstance(step, Load | Escape) and not step.place.variable.bit & written
    }
