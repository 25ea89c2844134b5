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
        self._effects = {step: found for step in graph.steps if (found := effect(step))}
        self._summaries = [self._summarise(block) for block in graph.blocks]
        self._reaching = solve(graph, self)

    def initial(self, block: Block) -> int:
        return 0

    def join(self, known: int | None, incoming: int, block: Block) -> int | None:
        joined = (known or 0) | incoming
        return None if joined == known else joined

    def transfer(self, block: Block, fact: int) -> int:
        sets, clears = self._summaries[block.index]
        return fact & ~clears | sets

    def leaving(self, block: Block) -> int:
        """In a backward analysis, this is what holds at the block's first step."""
        return self.transfer(block, self._reaching[block.index] or 0)

    def at_steps(self) -> Iterator[tuple[Step, int]]:
        """Each step with the bits that reach it, before its own effect."""
        for block in self._graph.blocks:
            bits = self._reaching[block.index] or 0
            for step in self._ordered(block):
                yield step, bits
                if effect := self._effects.get(step):
                    bits = bits & ~effect[1] | effect[0]

    def _ordered(self, block: Block) -> list[Step]:
        return block.steps if self.direction is Direction.FORWARD else block.steps[::-1]

    def _summarise(self, block: Block) -> Effect:
        sets = clears = 0
        for step in self._ordered(block):
            if effect := self._effects.get(step):
                sets = sets & ~effect[1] | effect[0]
                clears |= effect[1]
        return sets, clears
