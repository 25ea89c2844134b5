"""Follows one place along the paths that the function's own conditions allow.

Each block holds a bounded set of path states. States merge without loss where they can, and a
fact is dropped as soon as no later test could consult it, so the bound is seldom reached.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from defectbot.core.errors import Unanalysable
from defectbot.flow import facts as known
from defectbot.flow.facts import Facts, Same
from defectbot.flow.solver import Bits, Direction, Effect, solve
from defectbot.ir.steps import Assign, Assume, Block, Branch, Call, Declare, Dereference, Escape, Graph, Step
from defectbot.ir.values import Operation, Place, Value, places_in, variable_bits

# How many states a block may hold for each origin, by how much work its function has taken so far.
STATE_BOUNDS = ((15_000, 12), (40_000, 3))
MAX_WORK = 1_000_000

# Of two witnesses, the one without these turns is the more convincing.
_DOUBT = {Branch.LOOP_ENTRY: 20, Branch.NO_CASE: 30, Branch.CATCH: 20}


class Tracker(Protocol):
    """The life of one suspicious value: where it starts, what ends it and where it does harm."""

    place: Place

    def may_start(self, step: Step) -> bool: ...

    def is_fault(self, step: Step) -> bool: ...

    def repairs(self, step: Step) -> bool:
        """Whether the step may give the place a sound value."""

    def advance(self, step: Step, origin: Step | None, facts: Facts) -> Step | None:
        """The step that made the place suspicious, once `step` has run and `facts` hold."""


class Trail(NamedTuple):
    step: Assume | Call
    earlier: Trail | None


class State(NamedTuple):
    origin: Step | None
    facts: Facts
    necessary: int = 0
    """The turns that every path in this state has taken since its origin, as bits."""
    trail: Trail | None = None
    cost: int = 0
    blurred: bool = False


class Witness(NamedTuple):
    origin: Step
    fault: Step
    trail: list[Assume | Call]
    """The turns of the plainest path, and the calls that might not have returned."""
    necessary: list[Assume | Call]
    """Those of them that no path from any origin avoids."""
    origins: int
    blurred: bool
    """States were merged with loss on the way."""


class Paths:
    """What the searches in one graph share."""

    def __init__(self, graph: Graph, never_returns: Callable[[str], bool]) -> None:
        self.graph = graph
        self.work = 0
        calls = [step for step in graph.steps if isinstance(step, Call)]
        self.dead_ends = {call for call in calls if never_returns(call.callee)}
        self.turns: dict[Step, int] = {}
        for block in graph.blocks:
            last_call = [step for step in block.steps if isinstance(step, Call)][-1:]
            for step in block.steps:
                if isinstance(step, Assume) or (step in last_call and last_call[0].result is None):
                    self.turns[step] = 1 << len(self.turns)
        sites = Counter(result for result, _ in {(call.result, call.token) for call in calls})
        self.repeated_calls = {result for result, count in sites.items() if count > 1}
        self._bits: dict[Value, int] = {}
        self.consulted = self._consulted_places()
        self.tested_later = Bits(graph, Direction.BACKWARD, self._test_effect)

    def bits(self, value: Value) -> int:
        if value not in self._bits:
            self._bits[value] = variable_bits(value)
        return self._bits[value]

    def _consulted_places(self) -> set[Place]:
        """A place tested once, and never given a value here, correlates with nothing."""
        tests: dict[Place, set[int]] = defaultdict(set)
        for step in self.graph.steps:
            if isinstance(step, Assume):
                for place in places_in(step.condition):
                    tests[place].add(step.token)
        assignments = [
            step for step in self.graph.steps if isinstance(step, Assign) and step.value is not None
        ]
        for step in reversed(assignments * 2):
            if step.place in tests:
                tests[step.place].add(~step.token)
                for place in places_in(step.value):
                    tests[place] |= tests[step.place]
        return {place for place, tokens in tests.items() if len(tokens) > 1}

    def _test_effect(self, step: Step) -> Effect | None:
        if isinstance(step, Assume):
            return self.bits(step.condition), 0
        if isinstance(step, Assign):
            feeds = self.bits(step.value) if step.place in self.consulted else 0
            return feeds, 0 if step.place.path else step.place.variable.bit
        if isinstance(step, Call) and isinstance(step.result, Place):
            return 0, step.result.variable.bit
        return None

    def witnesses(self, tracker: Tracker) -> list[Witness]:
        search = _Search(self, tracker)
        solve(self.graph, search)
        return [search.witness(fault) for fault in search.faults]


_FAULT_AHEAD, _START_AHEAD = 1, 2


class _Search:
    direction = Direction.FORWARD

    def __init__(self, paths: Paths, tracker: Tracker) -> None:
        self._paths = paths
        self._tracker = tracker
        self._own_bits = paths.bits(tracker.place)
        self._ahead = Bits(paths.graph, Direction.BACKWARD, self._ahead_effect)
        self._worth_keeping: dict[Value, bool] = {}
        self._done: dict[Block, list[State]] = {}
        self.faults: dict[Step, list[State]] = defaultdict(list)

    def _ahead_effect(self, step: Step) -> Effect | None:
        bits = _FAULT_AHEAD * self._tracker.is_fault(step) | _START_AHEAD * self._tracker.may_start(step)
        return (bits, 0) if bits else None

    def initial(self, block: Block) -> list[State] | None:
        return None if block.index else [State(None, {})]

    def transfer(self, block: Block, fact: list[State]) -> list[State]:
        done = {id(state) for state in self._done.get(block, ())}
        self._done[block] = fact
        fresh = [state for state in fact if id(state) not in done]
        self._spend(len(fresh) * (1 + len(block.steps) // 4))
        return [after for state in fresh if (after := self._run(block, state))]

    def _spend(self, work: int) -> None:
        self._paths.work += work
        if self._paths.work > MAX_WORK:
            raise Unanalysable("following its paths takes more work than the limit allows")

    def _run(self, block: Block, state: State) -> State | None:
        tracker, turns = self._tracker, self._paths.turns
        origin, facts, necessary, trail, cost, blurred = state
        for step in block.steps:
            if origin and tracker.is_fault(step):
                self.faults[step].append(State(origin, facts, necessary, trail, cost, blurred))
                return None  # what follows a fault is not worth a second finding
            after = self._facts_after(step, facts)
            if after is None:
                return None
            is_free_choice = after is not facts or not isinstance(step, Assume) or _is_unknown(step, facts)
            facts = after
            if (latest := tracker.advance(step, origin, facts)) is not origin:
                origin, necessary, trail, cost = latest, 0, None, 0
            elif origin and step in turns and isinstance(step, Assume | Call):
                trail = Trail(step, trail)
                if is_free_choice:
                    necessary |= turns[step]
                    cost += 1 + _doubt(step)
        return State(origin, facts, necessary, trail, cost, blurred)

    def _facts_after(self, step: Step, facts: Facts) -> Facts | None:
        if isinstance(step, Assume):
            ends_loop = not step.holds and step.branch in (Branch.LOOP, Branch.LOOP_ENTRY)
            return known.assume(facts, step.condition, step.holds, ends_loop)
        if isinstance(step, Assign):
            is_followed = step.place in self._paths.consulted or step.place == self._tracker.place
            return known.assign(facts, step.place, step.value if is_followed else None)
        if isinstance(step, Call):
            if step in self._paths.dead_ends:
                return None
            if step.result in facts and step.result not in self._paths.repeated_calls:
                return {subject: fact for subject, fact in facts.items() if subject != step.result}
        elif isinstance(step, Dereference):
            if step.pointer in self._paths.consulted and not step.callee:
                return known.assume(facts, step.pointer, True) or facts
        elif isinstance(step, Declare):
            return known.forget(facts, Place(step.variable))
        elif isinstance(step, Escape) and step.certain:
            return known.forget(facts, step.place)
        return facts

    def join(self, known: list[State] | None, incoming: list[State], block: Block) -> list[State] | None:
        ahead = self._ahead.leaving(block)
        if not ahead & _FAULT_AHEAD:
            return None
        live = self._paths.tested_later.leaving(block) | self._own_bits
        states = list(known or ())
        changed = False
        bound = next((bound for work, bound in STATE_BOUNDS if self._paths.work < work), 1)
        for state in incoming:
            if state.origin or ahead & _START_AHEAD:
                self._spend(len(states) // 2 + len(state.facts) // 8)
                changed |= _add(states, state._replace(facts=self._trimmed(state.facts, live)), bound)
        return states if changed else None

    def _trimmed(self, facts: Facts, live: int) -> Facts:
        bits = self._paths.bits
        for subject, fact in facts.items():
            if isinstance(fact, Same) and bits(subject) & live:
                live |= bits(fact.value)
        kept = {
            subject: fact
            for subject, fact in facts.items()
            if not bits(subject) & ~live and self._is_worth_keeping(subject)
        }
        return facts if len(kept) == len(facts) else kept

    def _is_worth_keeping(self, subject: Place | Operation) -> bool:
        if subject not in self._worth_keeping:
            places = list(places_in(subject))
            self._worth_keeping[subject] = self._tracker.place in places or all(
                place in self._paths.consulted for place in places
            )
        return self._worth_keeping[subject]

    def witness(self, fault: Step) -> Witness:
        states = self.faults[fault]
        best = min(states, key=lambda state: (state.blurred, state.cost))
        assert best.origin
        necessary = -1
        for state in states:
            necessary &= state.necessary if state.origin is best.origin else -1
        trail = list(_unwind(best.trail))[::-1]
        unavoidable = [step for step in dict.fromkeys(trail) if self._paths.turns[step] & necessary]
        origins = len({state.origin.token for state in states if state.origin})
        return Witness(best.origin, fault, trail, unavoidable, origins, best.blurred)


def _is_unknown(step: Assume, facts: Facts) -> bool:
    return known.resolve(step.condition, facts) is None


def _doubt(step: Assume | Call) -> int:
    if isinstance(step, Call):
        return 2
    return 0 if step.holds and step.branch is Branch.LOOP_ENTRY else _DOUBT.get(step.branch, 0)


def _unwind(trail: Trail | None) -> Iterator[Assume | Call]:
    while trail:
        yield trail.step
        trail = trail.earlier


def _add(states: list[State], new: State, bound: int) -> bool:
    """Puts a state among a block's states, and says whether that told anything new."""
    peers = [index for index, state in enumerate(states) if state.origin is new.origin]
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
            _add(states, _combine(old, new, known.blend(old.facts, new.facts)), bound)
            return True
    if len(peers) < bound:
        states.append(new)
        return True
    old = states.pop(min(peers, key=lambda index: known.differences(states[index].facts, new.facts)))
    _add(states, _combine(old, new, known.blend(old.facts, new.facts))._replace(blurred=True), bound)
    return True


def _combine(old: State, new: State, facts: Facts) -> State:
    best = new if new.cost < old.cost else old
    return State(old.origin, facts, old.necessary & new.necessary, best.trail, best.cost, best.blurred)
