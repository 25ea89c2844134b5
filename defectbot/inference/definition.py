"""One configuration of a function that is being read for its callers' sake."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce

from defectbot.core.effects import Line
from defectbot.core.ranges import NOTHING, Range, union
from defectbot.flow.callees import Callees
from defectbot.flow.paths import Paths
from defectbot.flow.tracking import Witness
from defectbot.ir.steps import Graph, Return
from defectbot.ir.values import Place


@dataclass
class Definition:
    name: str
    graph: Graph
    callees: Callees
    cpp: bool
    returns_a_pointer: bool
    line: Callable[[int], Line]
    """Where a token was written."""

    def parameter(self, index: int) -> Place | None:
        variable = self.graph.parameters[index] if 0 <= index < len(self.graph.parameters) else None
        return Place(variable) if variable and not variable.obscured else None

    def paths(self, with_results: bool = True) -> Paths:
        paths = Paths(self.graph, self.callees, for_callers=True)
        if with_results:
            paths.learn_results(step.value for step in self.graph.steps if isinstance(step, Return))
        return paths


def returned_by(witnesses: Iterable[Witness]) -> Range:
    return reduce(union, (witness.returned for witness in witnesses), NOTHING)
