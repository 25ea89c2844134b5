"""Which steps may give a place another value."""

from __future__ import annotations

import re

from defectbot.flow.callees import Callees
from defectbot.ir.steps import Assign, Call, Declare, Escape, Graph, Step
from defectbot.ir.values import DEREFERENCE, Place, Storage, Value, addressed, is_named, places_in

_WRITES_ITS_FIRST = re.compile(r"mem(cpy|move|set)|zero|asprintf|getline|strsep")


class Changes:
    def __init__(self, graph: Graph, callees: Callees) -> None:
        self._callees = callees
        self._retained = graph.retained

    def is_shared(self, place: Place) -> bool:
        """Code that is not handed the place can still change it."""
        return place.variable.storage is Storage.OUTER or place in self._retained

    def may_change(self, step: Step, place: Place) -> bool:
        if isinstance(step, Assign | Escape):
            if any(step.place.contains(part) for part in places_in(place)):
                return True
            if isinstance(step, Escape) or not step.place.path:
                return False
            last = step.place.path[-1]
            return (last,) == place.path[-1:] or (last == DEREFERENCE and self.is_shared(place))
        if isinstance(step, Call):
            is_shared = self.is_shared(place)
            if not (is_shared or place.path):
                return False
            if self._callees.summary(step.callee).library:  # `memcpy(owner, …)` or `asprintf(out, …)`
                return bool(_WRITES_ITS_FIRST.search(step.callee)) and any(
                    owns(each, place) for each in step.arguments[:1]
                )
            return is_shared or any(owns(value, place) for value in (*step.arguments, step.receiver))
        return isinstance(step, Declare) and step.variable is place.variable


def owns(value: Value, place: Place) -> bool:
    """Whether the place can be reached from the value."""
    if target := addressed(value):
        return target.contains(place)
    return isinstance(value, Place) and value != place and value.contains(place)


def is_plain_local(value: Value) -> bool:
    return isinstance(value, Place) and not value.path and value.variable.storage is not Storage.OUTER


def plain_copies(graph: Graph) -> dict[Place, list[Place]]:
    """For each local variable, those that it is ever copied to or from."""
    copies: dict[Place, list[Place]] = {}
    for step in graph.assignments:
        if isinstance(step.value, Place) and all(
            is_plain_local(each) and is_named(each) for each in (step.place, step.value)
        ):
            for place, other in ((step.place, step.value), (step.value, step.place)):
                if other not in copies.setdefault(place, []):
                    copies[place].append(other)
    return copies
