"""Stores whose value no later step can read."""

from __future__ import annotations

from typing import NamedTuple

from defectbot.flow.solver import Bits, Direction, Effect
from defectbot.ir.steps import Assign, Block, Declare, Escape, Graph, Load, Step
from defectbot.ir.values import Storage


def liveness(graph: Graph) -> Bits:
    """The variables that some later step may read."""
    return Bits(graph, Direction.BACKWARD, _liveness)


def dead_stores(graph: Graph) -> list[Assign]:
    """Constant conditions and calls that never return cut no path here: another build may take it."""
    dead = [
        step
        for step, live in liveness(graph).at_steps()
        if isinstance(step, Assign)
        and not step.place.path
        and step.place.variable.storage in (Storage.LOCAL, Storage.PARAMETER)
        and not step.place.variable.bit & live
    ]
    if not dead:
        return []
    shared = dict(Bits(graph, Direction.FORWARD, _sharing).at_steps())
    unread = {step for step in dead if not shared[step] & step.place.variable.bit}
    # A loop's condition is lowered twice, and a macro may repeat its argument.
    read = {
        step.token
        for step in graph.steps
        if isinstance(step, Assign) and step not in unread and _is_named(step)
    }
    return list({step.token: step for step in dead if step.token not in read}.values())


def _is_named(step: Assign) -> bool:
    return step.place.variable.storage is not Storage.TEMPORARY


def _liveness(step: Step) -> Effect | None:
    if isinstance(step, Load | Escape):
        return step.place.variable.bit, 0
    if isinstance(step, Assign):
        bit = step.place.variable.bit
        return (bit, 0) if step.place.path else (0, bit)
    return (0, step.variable.bit) if isinstance(step, Declare) else None


def _sharing(step: Step) -> Effect | None:
    """Once its address is out, a variable can be read from anywhere."""
    if isinstance(step, Escape) and not step.place.path and (step.certain or step.retained):
        return step.place.variable.bit, 0
    return None


class Fate(NamedTuple):
    overwrites: list[Assign]
    reaches_end: bool


def fate(graph: Graph, store: Assign) -> Fate:
    """Where a dead value is lost."""
    overwrites: list[Assign] = []
    reaches_end = False
    home = graph.block_of[store]
    pending: list[tuple[Block, int]] = [(home, home.steps.index(store) + 1)]
    seen: set[Block] = set()
    while pending:
        block, start = pending.pop()
        for step in block.steps[start:]:
            if isinstance(step, Assign) and step.place == store.place:
                overwrites.append(step)
                break
        else:
            reaches_end |= not block.successors
            pending += [(successor, 0) for successor in block.successors if successor not in seen]
            seen.update(block.successors)
    return Fate(sorted(overwrites, key=lambda step: step.token), reaches_end)
