"""Follows one value along the paths that the function's own conditions allow.

A fact is dropped as soon as no later test could consult it, so the bound on states is seldom reached.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import reduce

from defectbot.core.errors import Unanalysable
from defectbot.core.ranges import ANYTHING, NOTHING, Range, union
from defectbot.flow import facts as known
from defectbot.flow.callees import Callees
from defectbot.flow.facts import Facts, Same
from defectbot.flow.relevance import relevance_in
from defectbot.flow.solver import Direction, solve
from defectbot.flow.states import State, Trail, add, unwind
from defectbot.flow.tracking import MOST_STATES, Tracker, Witness
from defectbot.ir.steps import (
    Assign,
    Assume,
    Block,
    Branch,
    Call,
    Declare,
    Dereference,
    Escape,
    Graph,
    Return,
    Step,
)
from defectbot.ir.values import Operation, Place, Value, places_in

# How many states a block may hold for each suspicion, by how much work the search has taken so far.
STATE_BOUNDS = ((15_000, MOST_STATES), (40_000, 3))
MOST_STATES_FOR_CALLERS = 3
EARLIER_SEARCHES_DISCOUNT = 6
MAX_WORK = 1_500_000
MAX_WITNESS_TURNS = 5_000_000
MAX_RESULTS_ASKED = 12
MOST_PASSING_FACTS = 24
_TOO_MUCH_WORK = "following its paths takes more work than the limit allows"

# Of two witnesses, the one without these turns is the more convincing.
_DOUBT = {Branch.LOOP_ENTRY: 20, Branch.NO_CASE: 30, Branch.CATCH: 20}


class Paths:
    """What the searches in one graph share. With `for_callers`, returned values are followed too."""

    def __init__(self, graph: Graph, callees: Callees, for_callers: bool = False) -> None:
        self.graph = graph
        self.callees = callees
        self.work = self._witness_turns = 0
        self._for_callers = for_callers
        self.most_states = MOST_STATES_FOR_CALLERS if for_callers else MOST_STATES
        self.dead_ends = {call for call in graph.calls if callees.summary(call.callee).never_returns}
        self.results: dict[Call, Range] = {
            call: ((1, 2**64),) for call in graph.calls if call.callee == "new"
        }
        self._asked_ending: set[Call] = set()
        self.relevance = relevance_in(graph, returns_matter=for_callers)

    def witnesses(self, tracker: Tracker) -> list[Witness]:
        """Callees are read only where they bear on a witness, which is then sought again."""
        while True:
            found = self.search(tracker)
            turns = dict.fromkeys(step for witness in found for step in witness.trail)
            ended = self._learn_endings(step for step in turns if isinstance(step, Call))
            tests = (step.condition for step in turns if isinstance(step, Assume))
            if not ended and (self._for_callers or not self.learn_results(tests)):
                return found

    def search(self, tracker: Tracker) -> list[Witness]:
        """With what is known of the callees so far."""
        search = _Search(self, tracker)
        solve(self.graph, search)
        found = [search.witness(*fault) for fault in search.faults]
        self._witness_turns += sum(len(witness.trail) for witness in found)
        if self._witness_turns > MAX_WITNESS_TURNS:
            raise Unanalysable(_TOO_MUCH_WORK)
        return found

    def _learn_endings(self, calls: Iterable[Call]) -> bool:
        fresh = [call for call in calls if call not in self._asked_ending]
        self._asked_ending.update(fresh)
        ending = {call for call in fresh if self.callees.never_returns(call)}
        self.dead_ends |= ending
        return bool(ending)

    def learn_results(self, values: Iterable[Value]) -> bool:
        """Asks what the calls behind these values can return, and says whether that told anything."""
        parts = {part for value in values for part in _parts(value)}
        parts |= {step.value for step in self.graph.assignments if step.place in parts} - {None}
        fresh = [call for call in self.graph.calls if call.result in parts and call not in self.results]
        for call in fresh:
            asks = len(self.results) < MAX_RESULTS_ASKED
            self.results[call] = self.callees.result(call).values if asks else ANYTHING
        return any(self.results[call] != ANYTHING for call in fresh)


def _parts(value: Value) -> Iterator[Value]:
    if isinstance(value, Place | Operation):
        yield value
    if isinstance(value, Operation):
        for operand in value.operands:
            yield from _parts(operand)


def _leading_to(graph: Graph, is_wanted: Callable[[Step], bool]) -> set[Block]:
    found: set[Block] = set()
    for start in reversed(graph.blocks):
        if start not in found and any(map(is_wanted, start.steps)):
            found.add(start)
            pending = [start]
            while pending:
                fresh = [block for block in pending.pop().predecessors if block not in found]
                found.update(fresh)
                pending += fresh
    return found


class _Search:
    direction = Direction.FORWARD

    def __init__(self, paths: Paths, tracker: Tracker) -> None:
        self._paths = paths
        self._tracker = tracker
        self._work = paths.work // EARLIER_SEARCHES_DISCOUNT
        self._relevance = paths.relevance
        self._own_bits = reduce(int.__or__, (self._relevance.bits[place] for place in tracker.watched), 0)
        self._before_a_fault = _leading_to(paths.graph, tracker.may_fault)
        self._before_a_start = _leading_to(paths.graph, tracker.may_start)
        self._worth_keeping: dict[Value, bool] = {}
        self._done: dict[Block, list[State]] = {}
        self.faults: dict[tuple[Step, Hashable], list[State]] = defaultdict(list)

    def initial(self, block: Block) -> list[State] | None:
        return None if block.index else [State(None, self._tracker.given)]

    def transfer(self, block: Block, fact: list[State]) -> list[State]:
        done = {id(state) for state in self._done.get(block, ())}
        self._done[block] = fact
        pending = [(0, state) for state in reversed(fact) if id(state) not in done]
        leaving = []
        while pending:
            self._spend(1 + len(block.steps) // 4)
            if after := self._run(block, *pending.pop(), pending):
                leaving.append(after)
        return leaving

    def _spend(self, work: int) -> None:
        self._work += work
        self._paths.work += work
        if self._paths.work > MAX_WORK:
            raise Unanalysable(_TOO_MUCH_WORK)

    def _run(self, block: Block, start: int, state: State, forks: list[tuple[int, State]]) -> State | None:
        """The state at the block's end. A call with several outcomes adds them to `forks` instead."""
        tracker, turns = self._tracker, self._relevance.turns
        suspicion, facts, necessary, trail, cost, blurred = state
        for index in range(start, len(block.steps)):
            step = block.steps[index]
            if suspicion and (kind := tracker.fault(step, suspicion, facts)):
                self.faults[step, kind].append(State(suspicion, facts, necessary, trail, cost, blurred))
                return None  # what follows a fault is not worth a second finding
            after = self._facts_after(step, facts)
            if after is None:
                return None
            if suspicion and step in turns and isinstance(step, Assume | Call):
                trail = Trail(step, trail)
                if (
                    after is not facts
                    or isinstance(step, Call)
                    or known.resolve(step.condition, facts) is None
                ):
                    necessary |= turns[step]
                    cost += 1 + _doubt(step)
            facts = after
            if isinstance(step, Call) and (outcomes := tracker.outcomes(step, suspicion, facts)) is not None:
                self._worth_keeping[step.result] = True
                for numbers, latest in outcomes if step.result is not None else outcomes[:1]:
                    if (narrowed := known.narrow(facts, step.result, numbers)) is not None:
                        goes_on = latest and suspicion and latest.origin is suspicion.origin
                        history = (necessary, trail, cost) if goes_on else (0, None, 0)
                        forks.append((index + 1, State(latest, narrowed, *history, blurred)))
                return None
            latest = tracker.advance(step, suspicion, facts)
            if latest is not suspicion and not (latest and suspicion and latest.origin is suspicion.origin):
                necessary, trail, cost = 0, None, 0
            suspicion = latest
        return State(suspicion, facts, necessary, trail, cost, blurred)

    def _facts_after(self, step: Step, facts: Facts) -> Facts | None:
        paths = self._paths
        if isinstance(step, Assume):
            ends_loop = not step.holds and step.branch in (Branch.LOOP, Branch.LOOP_ENTRY)
            return known.assume(facts, step.condition, step.holds, ends_loop)
        if isinstance(step, Assign):
            is_followed = step.place in self._relevance.consulted or step.place in self._tracker.watched
            return known.assign(facts, step.place, step.value if is_followed else None)
        if isinstance(step, Call):
            if step in paths.dead_ends:
                return None
            if step.result in facts and (
                isinstance(step.result, Place) or step.result not in self._relevance.repeated_calls
            ):
                facts = {subject: fact for subject, fact in facts.items() if subject != step.result}
            if (numbers := paths.results.get(step, ANYTHING)) != ANYTHING:
                self._worth_keeping[step.result] = True
                return known.narrow(facts, step.result, numbers)
        elif isinstance(step, Dereference):
            if step.pointer in self._relevance.consulted and not step.callee:
                return known.assume(facts, step.pointer, True) or facts
        elif isinstance(step, Declare):
            return known.forget(facts, Place(step.variable))
        elif isinstance(step, Escape) and step.certain:
            return known.forget(facts, step.place)
        return facts

    def join(self, known: list[State] | None, incoming: list[State], block: Block) -> list[State] | None:
        if block not in self._before_a_fault:
            return None
        live = self._relevance.tested_later[block.index] | self._own_bits
        states = list(known or ())
        changed = False
        bound = next((bound for work, bound in STATE_BOUNDS if self._work < work), 1)
        for state in incoming:
            if state.suspicion or block in self._before_a_start:
                self._spend(len(states) // 2 + len(state.facts) // 8)
                most = min(bound, self._tracker.most_states(state.suspicion), self._paths.most_states)
                facts = state.facts and self._trimmed(state.facts, live)
                changed |= add(states, State(state.suspicion, facts, *state[2:]), most)
        return states if changed else None

    def _trimmed(self, facts: Facts, live: int) -> Facts:
        bits, worth = self._relevance.bits, self._worth_keeping
        for subject, fact in facts.items():
            if type(fact) is Same and bits[subject] & live:
                live |= bits[fact.value]
        dead = ~live
        useless = {
            each
            for each in facts
            if bits[each] & dead or not (worth.get(each) or self._is_worth_keeping(each))
        }
        if len(facts) - len(useless) > MOST_PASSING_FACTS:
            useless.update([each for each in facts if self._is_passing(each)][: -MOST_PASSING_FACTS // 2])
        return (
            {subject: fact for subject, fact in facts.items() if subject not in useless} if useless else facts
        )

    def _is_passing(self, subject: Place | Operation) -> bool:
        """Only one test asks about it, so keeping it for long would only make the work quadratic."""
        if isinstance(subject, Place):
            return bool(subject.path) and not (
                subject in self._relevance.consulted or subject in self._tracker.watched
            )
        return subject in self._relevance.single_calls

    def _is_worth_keeping(self, subject: Place | Operation) -> bool:
        if subject not in self._worth_keeping:
            places = list(places_in(subject))
            self._worth_keeping[subject] = any(place in self._tracker.watched for place in places) or all(
                place in self._relevance.consulted for place in places
            )
        return self._worth_keeping[subject]

    def witness(self, fault: Step, kind: Hashable) -> Witness:
        states = self.faults[fault, kind]
        best = min(states, key=lambda state: (state.blurred, state.cost))
        assert best.suspicion
        origins = [state.suspicion.origin for state in states if state.suspicion]
        necessary, returned = -1, NOTHING
        for state, origin in zip(states, origins, strict=True):
            necessary &= state.necessary if origin is best.suspicion.origin else -1
            if isinstance(fault, Return):
                returned = union(
                    returned, known.range_of(known.resolve(fault.value, state.facts), state.facts)
                )
        trail = list(unwind(best.trail))[::-1]
        unavoidable = [step for step in dict.fromkeys(trail) if self._relevance.turns[step] & necessary]
        count = len({origin.token for origin in origins})
        return Witness(best.suspicion, fault, kind, trail, unavoidable, count, best.blurred, returned)


def _doubt(step: Assume | Call) -> int:
    if isinstance(step, Call):
        return 2
    return 0 if step.holds and step.branch is Branch.LOOP_ENTRY else _DOUBT.get(step.branch, 0)
