"""The bounded set of path states that a block holds. States merge without loss where they can."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from defectbot.flow import facts as known
from defectbot.flow.facts import Facts
from defectbot.flow.tracking import Suspicion
from defectbot.ir.steps import Assume, Call


class Trail(NamedTuple):
    step: Assume | Call
    earlier: Trail | None


class State(NamedTuple):
    suspicion: Suspicion | None
    facts: Facts
    necessary: int = 0
    """The turns that every path in this state has taken since its origin, as bits."""
    trail: Trail | None = None
    cost: int = 0
    blurred: bool = False


def unwind(trail: Trail | None) -> Iterator[Assume | Call]:
    while trail:
        yield trail.step
        trail = trail.earlier


def add(states: list[State], new: State, bound: int) -> bool:
    """Puts a state among a block's states, and says whether that told anything new."""
    peers = [index for index, state in enumerate(states) if state.suspicion == new.suspicion]
    for index in peers:
        old = states[index]
        if known.covers(old.facts, new.facts):
            if new.cost >= old.cost and (bound == 1 or not old.necessary & ~new.necessary):
                return False
            states[index] = _combine(old, new, old.facts)
            return True
    for index in peers:
        old = states[index]
        if known.covers(new.facts, old.facts) or known.blends_exactly(old.facts, new.facts):
            del states[index]
            add(states, _combine(old, new, known.blend(old.facts, new.facts)), bound)
            return True
    if len(peers) < bound:
        states.append(new)
        return True
    old = states.pop(min(peers, key=lambda index: known.differences(states[index].facts, new.facts)))
    add(states, _combine(old, new, known.blend(old.facts, new.facts))._replace(blurred=True), bound)
    return True


def _combine(old: State, new: State, facts: Facts) -> State:
    best = new if new.cost < old.cost else old
    return State(old.suspicion, facts, old.necessary & new.necessary, best.trail, best.cost, best.blurred)
