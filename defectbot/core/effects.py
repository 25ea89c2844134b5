"""What a callee does, in parts that are worked out separately. Each default means "nothing is known".

A `…_when` range holds the return values under which the effect is certain. `shared_with` gives what
two definitions of one name agree on. Answers are cached as JSON, so compare enumerations with `==`.
"""

from __future__ import annotations

from enum import IntEnum, StrEnum
from typing import NamedTuple

from defectbot.core.ranges import ANYTHING, NOTHING, Range, intersection, union

Line = tuple[str, int]
"""The path and number of the line that causes an effect."""


class Ending(NamedTuple):
    never_returns: bool = False

    def shared_with(self, other: Ending) -> Ending:
        return min(self, other)


class Nullness(IntEnum):
    """Why a result may be null, from the rarest reason to the most ordinary."""

    UNKNOWN = 0
    BAD_ARGUMENT = 1
    OUT_OF_MEMORY = 2
    STATE = 3
    """Something that it reads is empty or unset, which its caller may well know."""
    NOT_FOUND = 4
    FAILURE = 5
    """Something that it calls has failed."""
    STATED = 6
    """The configuration says so."""


class Result(NamedTuple):
    values: Range = ANYTHING
    null: int = Nullness.UNKNOWN
    line: Line | None = None

    def shared_with(self, other: Result) -> Result:
        return min(self, other, key=lambda each: each.null)._replace(values=union(self.values, other.values))


class Resource(StrEnum):
    MEMORY = "memory"
    HANDLE = "handle"
    """A pointer to something other than memory, such as a `FILE`."""
    DESCRIPTOR = "descriptor"


class Source(StrEnum):
    """Where a result, or what is stored through an argument, comes from."""

    UNKNOWN = "unknown"
    BORROWED = "borrowed"
    FRESH = "fresh"
    """The caller owns it."""


class Acquisition(NamedTuple):
    source: str = Source.UNKNOWN
    resource: str = Resource.MEMORY
    when: Range = ANYTHING
    unset: bool = False
    """It is raw memory, which nothing has written yet."""
    doubtful: bool = False
    """It rests on a name, or the value also went to an unknown function."""
    line: Line | None = None

    def shared_with(self, other: Acquisition) -> Acquisition:
        if self.source != other.source or self.resource != other.resource:
            return Acquisition()
        return self._replace(
            when=intersection(self.when, other.when),
            unset=self.unset and other.unset,
            doubtful=self.doubtful or other.doubtful,
        )


class Handling(NamedTuple):
    """What becomes of an argument that the caller owns. Under other return values it may be gone."""

    known: bool = False
    borrowed_when: Range = NOTHING
    released_when: Range = NOTHING
    may_release: bool = False
    returned: bool = False
    """The result may be the argument, or point into it."""
    line: Line | None = None

    def shared_with(self, other: Handling) -> Handling:
        return Handling(
            self.known and other.known,
            intersection(self.borrowed_when, other.borrowed_when),
            intersection(self.released_when, other.released_when),
            self.may_release or other.may_release,
            self.returned or other.returned,
            self.line,
        )


BORROWS = Handling(known=True, borrowed_when=ANYTHING)
KEEPS = Handling(known=True)
RELEASES = Handling(known=True, released_when=ANYTHING, may_release=True)


class NullArgument(NamedTuple):
    """What happens when an argument is null."""

    dereferenced: bool = False
    values: Range = ANYTHING
    line: Line | None = None

    def shared_with(self, other: NullArgument) -> NullArgument:
        return NullArgument(
            self.dereferenced and other.dereferenced, union(self.values, other.values), self.line
        )


class Output(NamedTuple):
    """What happens to a variable whose address, or a reference to which, is the argument."""

    unset_when: Range = NOTHING
    read_first: bool = False
    line: Line | None = None

    def shared_with(self, other: Output) -> Output:
        return Output(
            intersection(self.unset_when, other.unset_when), self.read_first and other.read_first, self.line
        )
