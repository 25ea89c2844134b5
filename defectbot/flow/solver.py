"""The worklist solver, and the analysis over sets of bits that most clients need."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Generic, Protocol, TypeVar

from defectbot.ir.steps import Block, Graph, Step

Fact = TypeVar("Fact")


class Direction(Enum):
    FORWARD = auto()
    BACKWARD = auto()


class Analysis(Protocol, Generic[Fact]):
    direction: Direction

    def initial(self, block: Block) -> Fact | None:
        """What holds on reaching the block before anything flows in. None until something does."""

    def join(self, known: Fact | None, incoming: Fact, block: Block) -> Fact | None:
        """The combination of the two, or None if `incoming` adds nothing."""

    def transfer(self, block: Block, fact: Fact) -> Fact: ...


def solve(graph: Graph, analysis: Analysis[Fact]) -> list[Fact | None]:
    """What holds on reaching each block, in the analysis's direction, by block index."""
    forward = analysis.direction is Direction.FORWARD
    order = graph.blocks if forward else graph.blocks[::-1]
    facts = [analysis.initial(block) for block in graph.blocks]
    waiting = {block for block in order if facts[block.index] is not None}
    # Whole sweeps, since settling each inner loop first would multiply the work of nested ones.
    while waiting:
        for block in order:
            if block not in waiting:
                continue
            waiting.remove(block)
            reaching = facts[block.index]
            assert reaching is not None
            leaving = analysis.transfer(block, reaching)
            for neighbour in block.successors if forward else block.predecessors:
                joined = analysis.join(facts[neighbour.index], leaving, neighbour)
                if joined is not None:
                    facts[neighbour.index] = joined
                    waiting.add(neighbour)
    return facts


Effect = tuple[int, int]
"""The bits that a step sets, and those that it clears first."""


class Bits:
    """Which bits some path can carry to each step."""

    def __init__(self, graph: Graph, direction: Direction, effect: Callable[[Step], Effect | None]) -> None:
        self.direction = direction
        self._graph = graph
        self._effects: dict[Step, Effect] = {}
        self._summaries: list[Effect] = []
        self._is_forward = direction is Direction.FORWARD
        for block in graph.blocks:
            sets = clears = 0
            for step in block.steps if self._is_forward else reversed(block.steps):
                if found := effect(step):
                    self._effects[step] = found
                    sets = sets & ~found[1] | found[0]
                    clears |= found[1]
            self._summaries.append((sets, clears))
        self._reaching = solve(graph, self)

    def initial(self, block: Block) -> int | None:
        """Nothing need be passed on from a block until it has a bit."""
        return 0 if self._summaries[block.index][0] else None

    def join(self, known: int | None, incoming: int, block: Block) -> int | None:
        return (known or 0) | incoming if incoming & ~(known or 0) else None

    def transfer(self, block: Block, fact: int) -> int:
        sets, clears = self._summaries[block.index]
        return fact & ~clears | sets

    def leaving(self, block: Block) -> int:
        """In a backward analysis, this is what holds at the block's first step."""
        return self.transfer(block, self._reaching[block.index] or 0)

    def at_steps(self) -> Iterator[tuple[Step, int]]:
        """Each step with the bits that reach it, before its own effect."""
        effects = self._effects
        for block, reaching in zip(self._graph.blocks, self._reaching, strict=True):
            bits = reaching or 0
            for step in block.steps if self._is_forward else reversed(block.steps):
                yield step, bits
                if step in effects:
                    sets, clears = effects[step]
                    bits = bits & ~clears | sets
