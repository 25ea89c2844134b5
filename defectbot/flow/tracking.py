"""What a path search follows, and what it finds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from defectbot.core.ranges import Range
from defectbot.flow.facts import Facts
from defectbot.ir.steps import Assume, Call, Step
from defectbot.ir.values import Place

MOST_STATES = 12


class Suspicion(NamedTuple):
    origin: Step
    holders: frozenset[Place] = frozenset()
    """The places that hold the suspicious value now."""
    mark: Hashable = None
    """Whatever else its tracker needs to remember."""


Outcomes = Sequence[tuple[Range, Suspicion | None]]
"""What becomes of a suspicion under each range of a call's results, likeliest first. Others end the path."""


class Tracker(ABC):
    """The life of one suspicious value: where it starts, what ends it and where it does harm."""

    watched: Collection[Place] = ()
    """Places whose values are followed even if no test consults them."""
    given: Facts = {}  # noqa: RUF012
    """What holds on entry."""

    @abstractmethod
    def may_start(self, step: Step) -> bool: ...

    @abstractmethod
    def may_fault(self, step: Step) -> bool: ...

    @abstractmethod
    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> object:
        """Something true that tells kinds of fault apart, if the path ends in one here."""

    @abstractmethod
    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        """The suspicion once `step` has run and `facts` hold."""

    def outcomes(self, call: Call, suspicion: Suspicion | None, facts: Facts) -> Outcomes | None:
        """Takes the place of `advance` where the result matters."""
        return None

    def most_states(self, suspicion: Suspicion | None) -> int:
        """How many states with this suspicion are worth telling apart in a block."""
        return MOST_STATES if suspicion else MOST_STATES // 2

    def repairs(self, step: Step) -> bool:
        """Whether the step may end the suspicion."""
        return False


class Witness(NamedTuple):
    suspicion: Suspicion
    fault: Step
    kind: Hashable
    trail: list[Assume | Call]
    """The turns of the plainest path, and the calls that might not have returned."""
    necessary: list[Assume | Call]
    """Those of them that no path from any origin avoids."""
    origins: int
    blurred: bool
    """States were merged with loss on the way."""
    returned: Range
    """Where the fault is a return, what any of its paths may return."""

    @property
    def origin(self) -> Step:
        return self.suspicion.origin
