"""What a function does with one argument: keeps or releases it, dereferences it, or writes through it."""

from __future__ import annotations

from defectbot.core.effects import BORROWS, KEEPS, Handling, NullArgument, Output
from defectbot.core.ranges import ANYTHING, ZERO, Range, complement, difference
from defectbot.core.types import TypeKind
from defectbot.flow.callees import Callees
from defectbot.flow.changes import Changes, owns
from defectbot.flow.facts import Facts
from defectbot.flow.leaks import exit_of
from defectbot.flow.nullness import Null, NullUse, tested_pointer
from defectbot.flow.ownership import GONE, VALID, Custody, Owned, Reach, carries
from defectbot.flow.tracking import Outcomes, Suspicion, Tracker, Witness
from defectbot.inference.definition import Definition, returned_by
from defectbot.ir.steps import (
    Access,
    Assign,
    Assume,
    Call,
    Dereference,
    Enter,
    Escape,
    Form,
    Keep,
    Load,
    Return,
    Step,
)
from defectbot.ir.values import DEREFERENCE, Place, Storage, places_in

MAX_CALLEES_GIVEN_IT = 8

_UNSET, _SET, _READ = "unset", "set", "read"


def release(definition: Definition, index: int) -> Handling:
    """Only the calls that lead towards a release are read."""
    return handling(definition, index, Reach.RELEASES)


def handling(definition: Definition, index: int, reach: Reach = Reach.CALLERS) -> Handling:
    graph, parameter = definition.graph, definition.parameter(index)
    if parameter is None or parameter.variable.kind in (TypeKind.CLASS, TypeKind.REFERENCE):
        return Handling()
    given_it = {
        call.callee for call in graph.calls if any(carries(each, [parameter]) for each in call.arguments)
    }
    if (
        reach is Reach.CALLERS
        and sum(not definition.callees.summary(name).library for name in given_it) > MAX_CALLEES_GIVEN_IT
    ):
        return Handling(borrowed_when=ANYTHING)
    passed_on = (step.value for step in graph.steps if isinstance(step, Assign | Keep | Return))
    escapes = any(isinstance(step, Escape) and step.place == parameter for step in graph.steps)
    tests = (step.condition for step in graph.steps if isinstance(step, Assume))
    may_end = bool(graph.calls) and any(parameter in places_in(condition) for condition in tests)
    if not (given_it or escapes or may_end or any(carries(value, [parameter]) for value in passed_on)):
        return BORROWS
    first = Suspicion(graph.steps[0], frozenset([parameter]), Custody.HELD)
    tracker = Owned(graph, first, ANYTHING, definition.callees, reach, definition.cpp)
    exits = definition.paths(with_results=False).witnesses(tracker)
    if not exits:
        return KEEPS  # it returns only for null, as `die_on_error(error)` does
    custodies = {exit_of(each).custody for each in exits}
    gone = [each for each in exits if exit_of(each).custody in (*GONE, Custody.MOVED) or exit_of(each).output]
    released = [each for each in exits if exit_of(each).custody is Custody.RELEASED]
    releases = [call for call, effect in tracker.handlings.items() if effect.may_release]
    return Handling(
        known=Custody.LENT not in custodies and all(tracker.handlings[call].known for call in releases),
        borrowed_when=_only(returned_by(each for each in exits if each not in gone), gone),
        released_when=_only(returned_by(released), [each for each in exits if each not in released]),
        may_release=bool(custodies & {Custody.RELEASED, Custody.MAYBE_RELEASED, Custody.MOVED}),
        returned=any(exit_of(each).is_returned for each in exits),
        line=definition.line(releases[0].token) if releases else None,
    )


def _only(numbers: Range, others: list[Witness]) -> Range:
    """The return values that tell some paths from all the others."""
    return difference(numbers, returned_by(others)) if others or not numbers else ANYTHING


class _NullOnEntry(Null):
    def may_fault(self, step: Step) -> bool:
        return isinstance(step, Return) or super().may_fault(step)

    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> object:
        if isinstance(step, Dereference) and step.access is Access.MEMBER_ADDRESS:
            return None
        return isinstance(step, Return) or super().fault(step, suspicion, facts)

    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        after = super().advance(step, suspicion, facts)
        return after or (suspicion and suspicion._replace(holders=frozenset()))


def null_argument(definition: Definition, index: int) -> NullArgument:
    graph, parameter = definition.graph, definition.parameter(index)
    if parameter is None or parameter.variable.kind is not TypeKind.POINTER:
        return NullArgument()
    tracker = _NullOnEntry(
        parameter, {graph.steps[0]}, Changes(graph, definition.callees), definition.callees
    )
    tracker.given = {parameter: ZERO}
    is_mentioned = any(isinstance(step, Load | Escape) and step.place == parameter for step in graph.steps)
    found = definition.paths(with_results=False).witnesses(tracker) if is_mentioned else []
    uses = [each for each in found if isinstance(each.kind, NullUse)]
    if uses and len(uses) == len(found):
        return NullArgument(dereferenced=True, line=definition.line(uses[0].fault.token))
    return NullArgument(values=ANYTHING if uses else returned_by(found) or ANYTHING)


class _Target(Tracker):
    """Whether what a parameter points to has been written yet."""

    def __init__(self, parameter: Place, callees: Callees) -> None:
        is_reference = parameter.variable.kind is TypeKind.REFERENCE
        self.given = {} if is_reference else {parameter: VALID}
        self._parameter = parameter
        self._target = parameter if is_reference else parameter.then(DEREFERENCE)
        self._callees = callees

    def may_start(self, step: Step) -> bool:
        return isinstance(step, Enter)

    def may_fault(self, step: Step) -> bool:
        return isinstance(step, Return)

    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> object:
        if suspicion.mark == _UNSET and self._reads(step):
            return _READ
        return isinstance(step, Return) and suspicion.mark

    def _reads(self, step: Step) -> bool:
        if isinstance(step, Assign):
            return step.place == self._target and step.form in (Form.COMPOUND, Form.INCREMENT)
        return isinstance(step, Assume) and self._target in places_in(step.condition)

    def outcomes(self, call: Call, suspicion: Suspicion | None, facts: Facts) -> Outcomes | None:
        if suspicion is None or suspicion.mark == _SET:
            return None
        written = suspicion._replace(mark=_SET)
        if self._parameter in call.arguments:
            unset_when = self._callees.output(call, call.arguments.index(self._parameter)).unset_when
            return [(complement(unset_when), written), (unset_when, suspicion)]
        is_reached = any(carries(each, [self._parameter]) for each in (*call.arguments, call.receiver))
        return [(ANYTHING, written)] if is_reached else None

    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        if suspicion is None:
            return Suspicion(step, mark=_UNSET)
        is_copied = isinstance(step, Assign | Keep) and carries(step.value, [self._parameter])
        is_touched = isinstance(step, Assign) or (isinstance(step, Escape) and not step.call)
        if is_copied or (is_touched and isinstance(step, Assign | Escape) and self._is_its(step.place)):
            return suspicion._replace(mark=_SET)
        return suspicion

    def _is_its(self, place: Place) -> bool:
        return place == self._parameter or owns(self._parameter, place)


def output(definition: Definition, index: int) -> Output:
    parameter = definition.parameter(index)
    if parameter is None or parameter.variable.kind not in (TypeKind.POINTER, TypeKind.REFERENCE):
        return Output()
    tracker = _Target(parameter, definition.callees)
    found = definition.paths(with_results=False).search(tracker)
    if {_UNSET, _SET} <= {each.kind for each in found}:
        found = definition.paths().witnesses(tracker)
    unset, written, read = ([each for each in found if each.kind == kind] for kind in (_UNSET, _SET, _READ))
    if read:
        return Output(read_first=len(read) == len(found), line=definition.line(read[0].fault.token))
    telling = [each for each in unset if written and difference(each.returned, returned_by(written))]
    # An exit whose value is unknown is most likely a failure that callers do test for.
    telling = [each for each in telling if each.returned != ANYTHING]
    telling = [each for each in telling if not _refuses_null(each)]
    if not telling:
        return Output()
    return Output(
        difference(returned_by(telling), returned_by(written)), line=definition.line(telling[0].fault.token)
    )


def _refuses_null(witness: Witness) -> bool:
    """Callers seldom pass null, so they need not expect the failure that it gives."""
    tests = [tested_pointer(step) for step in witness.trail if isinstance(step, Assume)]
    place, finds_null = (tests[-1] if tests else None) or (None, False)
    return finds_null and place is not None and not place.path and place.variable.storage is Storage.PARAMETER
