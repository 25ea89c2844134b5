"""Whether the caller owns what a function returns, or stores through an argument."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from defectbot.core.effects import Acquisition, Resource, Source
from defectbot.core.ranges import ANYTHING, ZERO, difference
from defectbot.core.types import TypeKind
from defectbot.flow.callees import RESULT
from defectbot.flow.changes import is_plain_local
from defectbot.flow.leaks import Candidate, exit_of, owned
from defectbot.flow.ownership import Custody, Reach
from defectbot.inference.definition import Definition, returned_by
from defectbot.ir.steps import Escape, Graph, Return
from defectbot.ir.values import DEREFERENCE, Operation, Place, Storage, Value, addressed, is_indirect

MAX_SOURCES = 6
_FILLS = re.compile(r"(?i)memset|zero|cpy|init|clear")


@dataclass
class _Sources:
    """Where some values come from, with no regard to the order of steps."""

    graph: Graph
    calls: list[Candidate] = field(default_factory=list)
    places: set[Place] = field(default_factory=set)
    has_existing: bool = False
    """A parameter, a member or a global is among them."""

    def add(self, value: Value) -> None:
        target = addressed(value)
        if target and is_indirect(target) and not is_indirect(Place(target.variable, target.path[1:])):
            self.add(Place(target.variable))
        elif isinstance(value, Operation) and value.operator in ("+", "-") and len(value.operands) == 2:
            self.add(value.operands[0])
        elif isinstance(value, Place) and value in self.graph.call_giving:
            self.calls.append(Candidate(self.graph.call_giving[value], RESULT, value))
        elif isinstance(value, Place) and is_plain_local(value):
            self.has_existing |= (
                value.variable.storage is Storage.PARAMETER or value.variable.kind is TypeKind.ARRAY
            )
            self.add_writes(value)
        elif value is not None and not isinstance(value, int):
            self.has_existing = True

    def add_writes(self, place: Place) -> None:
        if place in self.places:
            return
        self.places.add(place)
        for step in self.graph.assignments:
            if step.place == place:
                self.add(step.value)
        for escape in self.graph.steps:
            if isinstance(escape, Escape) and escape.place == place and escape.call and escape.certain:
                self.calls.append(Candidate(escape.call, escape.argument, place))


def acquisition(definition: Definition, index: int) -> Acquisition:
    sources = _sources(definition, index)
    if sources is None or len(sources.calls) > MAX_SOURCES:
        return Acquisition()
    found = [(each, definition.callees.acquisition(each.call, each.argument)) for each in sources.calls]
    fresh = [pair for pair in found if pair[1].source == Source.FRESH]
    if not fresh:
        is_known = all(answer.source == Source.BORROWED for _, answer in found) and bool(found)
        return Acquisition(
            Source.BORROWED if is_known or (sources.has_existing and not found) else Source.UNKNOWN
        )
    others = [
        answer for each, answer in found if answer.source != Source.FRESH and not _passes_on(definition, each)
    ]
    is_mixed = sources.has_existing or any(answer.source == Source.BORROWED for answer in others)
    # Beside a descriptor, the other values are error codes.
    if is_mixed and fresh[0][1].resource != Resource.DESCRIPTOR:
        return Acquisition()
    answers = [_handed_over(definition, index, *pair) for pair in fresh]
    if any(answer.source == Source.BORROWED for answer in answers):
        return Acquisition(Source.BORROWED)
    handed = [answer for answer in answers if answer.source == Source.FRESH]
    if not handed:
        return Acquisition()
    return handed[0]._replace(
        unset=all(answer.unset for answer in handed) and not _fills(definition.graph),
        doubtful=bool(others) or any(answer.doubtful for answer in handed),
    )


def _sources(definition: Definition, index: int) -> _Sources | None:
    graph = definition.graph
    sources = _Sources(graph)
    if index == RESULT:
        for step in graph.steps:
            if isinstance(step, Return):
                sources.add(step.value)
        for each in list(sources.calls):  # `return memcpy(copy, text, size);`
            if definition.callees.summary(each.call.callee).library and _passes_on(definition, each):
                sources.add(each.call.arguments[0] if "realloc" not in each.call.callee else None)
        return sources
    parameter = definition.parameter(index)
    if parameter is None:
        return None
    target = parameter if parameter.variable.kind is TypeKind.REFERENCE else parameter.then(DEREFERENCE)
    sources.add_writes(target)
    for call in graph.calls if target != parameter else ():
        sources.calls += [
            Candidate(call, at, target) for at, value in enumerate(call.arguments) if value == parameter
        ]
    return sources


def _passes_on(definition: Definition, source: Candidate) -> bool:
    """It gives back one of its arguments, as `append(text, more)` and `complain("why", NULL)` do."""
    call, callees = source.call, definition.callees
    if source.argument != RESULT:
        return False
    ends = dict.fromkeys((0, len(call.arguments) - 1)) if call.arguments else ()
    return (
        any(callees.handling(call, index).returned for index in ends) or callees.result(call).values == ZERO
    )


def _handed_over(definition: Definition, index: int, candidate: Candidate, inner: Acquisition) -> Acquisition:
    graph = definition.graph
    tracker = owned(graph, candidate, inner, definition.callees, Reach.CALLERS, definition.cpp)
    exits = definition.paths(with_results=index != RESULT).witnesses(tracker)
    kept = [each for each in exits if exit_of(each).custody is Custody.KEPT]
    if index == RESULT:
        handing = [each for each in exits if exit_of(each).is_returned]
        when = ANYTHING
        if any(isinstance(each.fault, Return) and not isinstance(each.fault.value, int) for each in kept):
            return Acquisition(Source.BORROWED)
    else:
        handing = [each for each in exits if exit_of(each).output == definition.parameter(index)]
        when = difference(returned_by(handing), returned_by(kept))
        if kept and not when:
            return Acquisition(Source.BORROWED)
    if not handing:
        return Acquisition()
    doubtful = inner.doubtful or any(exit_of(each).custody is Custody.LENT for each in handing)
    return inner._replace(when=when, doubtful=doubtful, line=definition.line(candidate.call.token))


def _fills(graph: Graph) -> bool:
    writes_members = any(len(step.place.path) > 1 and step.place.variable.depth for step in graph.assignments)
    return writes_members or any(_FILLS.search(call.callee) for call in graph.calls)
