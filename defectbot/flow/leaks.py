"""The values that a function comes to own, and the paths on which it loses them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from defectbot.core.effects import Acquisition, Resource, Source
from defectbot.core.naming import sounds_acquiring, sounds_borrowing, sounds_releasing
from defectbot.core.ranges import ANYTHING, ZERO, Range
from defectbot.core.types import TypeKind
from defectbot.flow.callees import RESULT, Callees
from defectbot.flow.ownership import VALID, Custody, Exit, Owned, Reach
from defectbot.flow.paths import Paths
from defectbot.flow.tracking import Suspicion, Witness
from defectbot.ir.steps import Assume, Block, Call, Escape, Graph
from defectbot.ir.values import Operation, Place, Storage, addressed

_MAY_BE_A_DESCRIPTOR = ("fd", "sock", "sd", "desc", "file", "handle")


class Candidate(NamedTuple):
    call: Call
    argument: int
    """`RESULT`, or the argument through which the value comes."""
    holder: Place
    taker: Place | None = None
    """The place that the value is first put in."""
    releases: Sequence[Call] = ()
    """The calls that release that place, by their names."""


class Leak(NamedTuple):
    candidate: Candidate
    acquisition: Acquisition
    tracker: Owned
    exits: list[Witness]
    """Every way in which a path ends for the value, the losses among them."""


def exit_of(witness: Witness) -> Exit:
    assert isinstance(witness.kind, Exit)
    return witness.kind


def leaks(
    graph: Graph,
    callees: Callees,
    paths: Callable[[], Paths],
    has_a_releaser: Callable[[str], bool],
    cpp: bool,
) -> Iterator[Leak]:
    """Each step reads more than the one before, and most values pass the first."""
    for candidate in _candidates(graph):
        if candidate.releases and not _is_lost_at_a_glance(graph, candidate, callees, paths(), cpp):
            continue
        acquisition = callees.acquisition(candidate.call, candidate.argument)
        if not _is_plausible(candidate, acquisition, has_a_releaser):
            continue
        tracker = owned(graph, candidate, acquisition, callees, Reach.FUNCTION, cpp)
        glance = owned(graph, candidate, acquisition, callees, Reach.GLANCE, cpp)
        if candidate.releases or any(exit_of(witness).is_lost for witness in paths().search(glance)):
            yield Leak(candidate, acquisition, tracker, paths().witnesses(tracker))


def _is_plausible(
    candidate: Candidate, acquisition: Acquisition, has_a_releaser: Callable[[str], bool]
) -> bool:
    """Many functions that are named like allocators give a status, or something that they go on owning."""
    name, taker = candidate.call.callee, candidate.taker or candidate.holder
    is_pointer = bool(taker.path) or TypeKind.POINTER in (taker.variable.kind, candidate.holder.variable.kind)
    is_vague = candidate.argument != RESULT or acquisition.source != Source.FRESH
    if is_vague and (taker.variable.to_const or "err" in taker.variable.name.lower()) and not taker.path:
        return False  # an error object comes only with a failure
    if acquisition.source == Source.FRESH:
        return acquisition.resource == Resource.DESCRIPTOR or (
            is_pointer and taker.variable.kind is not TypeKind.SCALAR
        )
    is_accessor = sounds_borrowing(name) or (name.startswith(".") and not sounds_acquiring(name))
    if acquisition.source == Source.BORROWED or is_accessor:
        return False
    plain_releases = [call for call in candidate.releases if len(call.arguments) == 1 and not call.receiver]
    if is_pointer:
        return bool(plain_releases) or (candidate.argument == RESULT and has_a_releaser(name))
    release = "close" if taker.variable.kind is TypeKind.SCALAR else "close|free|destroy|unref"
    return sounds_acquiring(name) and any(re.search(release, call.callee.lower()) for call in plain_releases)


def _is_lost_at_a_glance(
    graph: Graph, candidate: Candidate, callees: Callees, paths: Paths, cpp: bool
) -> bool:
    tracker = owned(graph, candidate, Acquisition(), callees, Reach.GLANCE, cpp)
    return any(exit_of(witness).is_lost for witness in paths.search(tracker))


def owned(
    graph: Graph, candidate: Candidate, acquisition: Acquisition, callees: Callees, reach: Reach, cpp: bool
) -> Owned:
    when, custody = VALID, Custody.HELD
    if candidate.argument != RESULT:
        when = _success(graph, candidate.call) if acquisition.when == ANYTHING else acquisition.when
        is_sure = candidate.call.result is None and acquisition.source == Source.FRESH
        if when == ANYTHING and not is_sure and reach is not Reach.CALLERS:
            custody = Custody.UNCONFIRMED
    first = Suspicion(candidate.call, frozenset([candidate.holder]), custody)
    return Owned(
        graph, first, when, callees, reach, cpp, cache(partial(_is_released_after, graph, candidate))
    )


def _is_released_after(graph: Graph, candidate: Candidate, call: Call) -> bool:
    """The function releases the value whichever way the call goes, so it was only lent."""
    home, releases = graph.block_of[call], {graph.block_of[each] for each in candidate.releases}
    if any(step in candidate.releases for step in home.steps[home.steps.index(call) :]):
        return True

    def leads_to_a_release(start: Block) -> bool:
        pending, seen = [start], {start, graph.block_of[candidate.call]}
        while pending and pending[-1] not in releases:
            fresh = set(pending.pop().successors) - seen
            seen |= fresh
            pending += fresh
        return bool(pending)

    ways = [leads_to_a_release(block) for block in home.successors]
    return bool(ways) and (any if call.result is None else all)(ways)


def _success(graph: Graph, call: Call) -> Range:
    """Only `< 0` says which results mean failure: `if (call())` is written both ways."""
    results = {call.result, *(step.place for step in graph.assignments if step.value == call.result)}
    conditions = (step.condition for step in graph.steps if isinstance(step, Assume))
    tests = (each for each in conditions if isinstance(each, Operation) and each.operator == "<")
    is_signed = call.result is not None and any(
        each.operands[0] in results and each.operands[1] == 0 for each in tests
    )
    return ZERO if is_signed else ANYTHING


def _candidates(graph: Graph) -> Iterator[Candidate]:
    releases: dict[Place, list[Call]] = {}
    for call in graph.calls:
        for value in call.arguments if sounds_releasing(call.callee) else ():
            if isinstance(place := addressed(value) or value, Place):
                releases.setdefault(place, []).append(call)
    takers = {step.value: step.place for step in graph.assignments}
    seen: set[int] = set()  # a loop's condition is lowered twice
    for step in graph.steps:
        if isinstance(step, Call) and isinstance(step.result, Place) and step.token not in seen:
            seen.add(step.token)
            taker = takers.get(step.result, step.result)
            if _may_own(taker, step.result, taker in releases) and not sounds_releasing(step.callee):
                yield Candidate(step, RESULT, step.result, taker, releases.get(taker, []))
        elif isinstance(step, Escape) and step.call and step.certain and not step.place.path:
            variable = step.place.variable
            is_pointer = variable.kind is TypeKind.POINTER and variable.storage is Storage.LOCAL
            if is_pointer and not (
                variable.excused or variable.obscured or sounds_releasing(step.call.callee)
            ):
                yield Candidate(
                    step.call, step.argument, step.place, step.place, releases.get(step.place, [])
                )


def _may_own(taker: Place, result: Place, is_released: bool) -> bool:
    variable = taker.variable
    if variable.storage is Storage.OUTER or variable.excused or variable.obscured:
        return False
    if taker.path or taker == result:
        return result.variable.kind is TypeKind.POINTER
    if variable.kind is TypeKind.SCALAR:
        name = variable.name.lower()
        return is_released or len(name) == 1 or any(word in name for word in _MAY_BE_A_DESCRIPTOR)
    return variable.kind in (TypeKind.POINTER, TypeKind.UNKNOWN)


def resource_of(leak: Leak) -> str:
    """For an unknown callee, its releaser tells what it gives."""
    if leak.acquisition.source == Source.FRESH:
        return leak.acquisition.resource
    closes = any("close" in call.callee.lower() for call in leak.candidate.releases)
    return Resource.HANDLE if closes or "open" in leak.candidate.call.callee.lower() else Resource.MEMORY
