"""Uses and second releases that a path reaches after a release."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from defectbot.core.effects import RELEASES, Handling
from defectbot.core.naming import unqualified
from defectbot.core.ranges import complement, intersection
from defectbot.core.types import TypeKind
from defectbot.flow.callees import Callees
from defectbot.flow.changes import Changes, is_plain_local, owns, plain_copies
from defectbot.flow.facts import Facts, demand, range_of, resolve
from defectbot.flow.ownership import VALID
from defectbot.flow.solver import Bits, Direction, Effect
from defectbot.flow.tracking import Outcomes, Suspicion, Tracker
from defectbot.ir.steps import Assign, Assume, Call, Declare, Dereference, Escape, Form, Graph, Return, Step
from defectbot.ir.values import DEREFERENCE, Place, Storage, Value

_USING_OR_SETTING = frozenset({Assign, Call, Declare, Dereference, Return})
_GIVES_AN_ITERATOR = frozenset({"begin", "cbegin", "find", "find_if", "lower_bound", "upper_bound"})


class Reuse(NamedTuple):
    pointer: Place
    argument: int | None = None
    releases: bool = False


class Release(NamedTuple):
    call: Call
    place: Place
    handling: Handling


class Freed(Tracker):
    def __init__(self, release: Release, copies: list[Place], changes: Changes, callees: Callees) -> None:
        self.release = release
        self.watched = (release.place, *copies)
        self._changes = changes
        self._callees = callees

    def may_start(self, step: Step) -> bool:
        return step is self.release.call

    def may_fault(self, step: Step) -> bool:
        return any(value in self.watched for value in _used(step))

    def fault(self, step: Step, suspicion: Suspicion, facts: Facts) -> Reuse | None:
        for index, value in enumerate(_used(step)):
            if isinstance(value, Place) and value in suspicion.holders:
                if isinstance(step, Call):
                    if reuse := self._passed(step, index, value):
                        return reuse
                elif isinstance(step, Assign) and not self.release.call.receiver:
                    return None  # only an iterator is harmed by being advanced
                elif not (isinstance(step, Dereference) and step.callee):  # the call itself follows
                    return Reuse(value)
        return None

    def _passed(self, call: Call, index: int, pointer: Place) -> Reuse | None:
        """A pointer may still serve as a key after its release, so merely passing it is no fault."""
        if self._callees.release(call, index).released_when:
            return Reuse(pointer, index, releases=True)
        if _may_be_closed(call, pointer):
            return None
        is_used = (
            self._callees.summary(call.callee).library
            or self._callees.null_argument(call, index).dereferenced
        )
        return Reuse(pointer, index) if is_used else None

    def outcomes(self, call: Call, suspicion: Suspicion | None, facts: Facts) -> Outcomes | None:
        if call is not self.release.call:
            return None
        value = resolve(self.release.place, facts)
        if not intersection(range_of(value, facts), VALID):
            return None  # releasing null does nothing
        holders = frozenset(each for each in self.watched if resolve(each, facts) == value)
        when = self.release.handling.released_when
        return [(when, Suspicion(call, holders)), (complement(when), None)]

    def advance(self, step: Step, suspicion: Suspicion | None, facts: Facts) -> Suspicion | None:
        if suspicion is None:
            return None
        if isinstance(step, Assume):
            subject, numbers = demand(step.condition, step.holds)
            return None if subject in suspicion.holders and not intersection(numbers, VALID) else suspicion
        left = {each for each in suspicion.holders if not self._changes_it(step, each)}
        if isinstance(step, Assign) and step.value in suspicion.holders and step.place in self.watched:
            left.add(step.place)
        if left == suspicion.holders:
            return suspicion
        return suspicion._replace(holders=frozenset(left)) if left else None

    def _changes_it(self, step: Step, holder: Place) -> bool:
        if isinstance(step, Call) and _may_be_closed(step, holder):
            return True
        call = step.call if isinstance(step, Escape) and not step.certain else None
        return (call is None or call.callee.isupper()) and self._changes.may_change(step, holder)

    def repairs(self, step: Step) -> bool:
        return self._changes.may_change(step, self.release.place)


def _may_be_closed(call: Call, descriptor: Place) -> bool:
    """The call opens the descriptor again, or asks whether it is open."""
    name = unqualified(call.callee)
    if name in ("dup2", "dup3", "_dup2"):
        return call.arguments[1:2] == (descriptor,)
    return name == "fcntl" and len(call.arguments) == 2 and call.arguments[0] == descriptor


def _used(step: Step) -> tuple[Value, ...]:
    if isinstance(step, Call):
        return step.arguments
    if isinstance(step, Dereference):
        return (step.pointer,)
    if isinstance(step, Assign):
        return (step.place,) if step.form is Form.INCREMENT else ()
    return (step.value,) if isinstance(step, Return) else ()


def suspects(graph: Graph, callees: Callees) -> Iterator[Freed]:
    """Each release of something that a later step may still use."""
    copies = plain_copies(graph)

    def effect(step: Step) -> Effect | None:
        if type(step) not in _USING_OR_SETTING:
            return None
        if isinstance(step, Assign) and step.form is not Form.INCREMENT:
            return None if step.place.path else (0, step.place.variable.bit)
        used = 0
        for value in _used(step):
            used |= value.variable.bit if isinstance(value, Place) else 0
        return (0, step.variable.bit) if isinstance(step, Declare) else (used, 0)

    if not any(isinstance(each, Place) for call in graph.calls for each in call.arguments):
        return
    changes = Changes(graph, callees)
    for call, used_later in Bits(graph, Direction.BACKWARD, effect).at_steps():
        if not isinstance(call, Call):
            continue
        for index, place in enumerate(call.arguments):
            if not isinstance(place, Place) or not _is_tracked(place):
                continue
            aliases = list(filter(_is_tracked, copies.get(place, [])))
            if any(each.variable.bit & used_later for each in (place, *aliases)):
                handling = RELEASES if _erases(graph, call, place) else callees.release(call, index)
                if handling.released_when and not _may_be_replaced(call, place, callees):
                    yield Freed(Release(call, place, handling), aliases, changes, callees)


def _may_be_replaced(release: Call, place: Place, callees: Callees) -> bool:
    """A callee that frees `list->head` may well unlink it first."""
    is_reachable = place.path[-1:] == (DEREFERENCE,) or any(owns(each, place) for each in release.arguments)
    return is_reachable and not callees.summary(release.callee).library


def _is_tracked(place: Place) -> bool:
    variable = place.variable
    is_object = variable.kind in (TypeKind.ARRAY, TypeKind.CLASS) and "iterator" not in variable.type_name
    is_object |= variable.kind is TypeKind.UNKNOWN and variable.type_name.endswith(("string", "String"))
    return (
        variable.storage is not Storage.TEMPORARY
        and not variable.obscured
        and (bool(place.path) or not is_object)
    )


def _erases(graph: Graph, call: Call, place: Place) -> bool:
    """`container.erase(position)` ends the element that the iterator points to."""
    if not call.callee.startswith(".") or unqualified(call.callee) != "erase" or len(call.arguments) != 1:
        return False
    sources = (graph.call_giving.get(step.value) for step in graph.assignments if step.place == place)
    is_found = any(source and unqualified(source.callee) in _GIVES_AN_ITERATOR for source in sources)
    return is_plain_local(place) and (is_found or "iterator" in place.variable.type_name)
