"""Reads of a local variable that a path reaches before any write."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from defectbot.flow.facts import Facts
from defectbot.flow.liveness import liveness
from defectbot.flow.solver import Bits, Direction, Effect
from defectbot.ir.steps import Assign, Declare, Escape, Form, Graph, Load, Step, Use
from defectbot.ir.values import Place, Variable

_NO_READ = (Use.POSSIBLE, Use.DISCARD)


def _written(step: Step) -> Variable | None:
    """A write to any part counts for the whole. `x += 1` does not: it needs a value to start from."""
    if isinstance(step, Escape) or (
        isinstance(step, Assign) and step.form not in (Form.COMPOUND, Form.INCREMENT)
    ):
        return step.place.variable
    return None


@dataclass
class Unset:
    place: Place
    unsure_arguments_write: bool

    def may_start(self, step: Step) -> bool:
        return isinstance(step, Declare) and step.variable is self.place.variable

    def is_fault(self, step: Step) -> bool:
        return self._is_load(step) and not self.repairs(step)

    def repairs(self, step: Step) -> bool:
        if isinstance(step, Load):
            return self._is_load(step) and step.use is Use.UNSURE_ARGUMENT and self.unsure_arguments_write
        return _written(step) is self.place.variable

    def advance(self, step: Step, origin: Step | None, facts: Facts) -> Step | None:
        if self.may_start(step):
            return step
        return None if origin and self.repairs(step) else origin

    def _is_load(self, step: Step) -> bool:
        return (
            isinstance(step, Load) and step.place.variable is self.place.variable and step.use not in _NO_READ
        )


def suspects(graph: Graph, is_tracked: Callable[[Variable], bool]) -> list[Unset]:
    """The variables worth a search, found with no regard to conditions."""

    def effect(step: Step) -> Effect | None:
        if isinstance(step, Declare):
            return (step.variable.bit, 0) if is_tracked(step.variable) else None
        return (0, variable.bit) if (variable := _written(step)) else None

    if not any(isinstance(step, Declare) for step in graph.steps):
        return []
    found = {
        step.place.variable: None
        for step, unset in Bits(graph, Direction.FORWARD, effect).at_steps()
        if isinstance(step, Load) and step.place.variable.bit & unset and step.use not in _NO_READ
    }
    if not found:
        return []
    # An undeclared callee is a macro that writes its argument if nothing else has and it is then used.
    unwritten = never_written(graph)
    macro_written = {
        step.place.variable
        for step, live in liveness(graph).at_steps()
        if isinstance(step, Load)
        and step in unwritten
        and step.use is Use.UNSURE_ARGUMENT
        and step.place.variable.bit & live
    }
    return [Unset(Place(variable), variable in macro_written) for variable in found]


def never_written(graph: Graph) -> set[Load]:
    """The reads that no write reaches on any path."""

    def effect(step: Step) -> Effect | None:
        if isinstance(step, Declare):
            return 0, step.variable.bit
        return (variable.bit, 0) if (variable := _written(step)) else None

    return {
        step
        for step, written in Bits(graph, Direction.FORWARD, effect).at_steps()
        if isinstance(step, Load) and not step.place.variable.bit & written
    }
