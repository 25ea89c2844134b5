"""Whether a function can return at all."""

from __future__ import annotations

from collections.abc import Callable

from defectbot.core.effects import Ending
from defectbot.flow.facts import assume
from defectbot.inference.definition import Definition
from defectbot.ir.steps import Assume, Call, Graph, Return


def ending(definition: Definition, _: int) -> Ending:
    return Ending(not _can_return(definition.graph, definition.callees.never_returns))


def _can_return(graph: Graph, never_returns: Callable[[Call], bool]) -> bool:
    pending, seen = [graph.blocks[0]], {graph.blocks[0]}
    while pending:
        block = pending.pop()
        for step in block.steps:
            if isinstance(step, Return):
                return True
            if isinstance(step, Assume) and assume({}, step.condition, step.holds) is None:
                break
            if isinstance(step, Call) and never_returns(step):
                break
        else:
            pending += [successor for successor in block.successors if successor not in seen]
            seen.update(block.successors)
    return False
