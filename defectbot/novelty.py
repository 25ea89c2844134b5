"""Tells the sites that a change introduces from those that it inherits.

Sites are matched before they are scored, so that a drift in confidence never looks like a new
defect. Each old site excuses one new site, so a copy of a defect is new.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from defectbot.edits import Edits, identifiers, squeezed
from defectbot.scoring import score
from defectbot.versions import Candidate, Function, Version


class _Traits(NamedTuple):
    """What a site may keep through an edit."""

    function: str
    file: str | None
    """None for a function that was added, removed, renamed or moved."""
    variable: str
    statement: str
    shape: str
    offset: int
    surroundings: tuple[str, ...]


# From the surest sign that two sites are one to the weakest. None means that the tier does not apply.
_TIERS: tuple[Callable[[_Traits], Hashable | None], ...] = (
    # Untouched. The surrounding lines tell which of two equal statements is the added one.
    lambda site: (site.file, site.function, site.variable, site.statement, site.surroundings),
    lambda site: (site.file, site.function, site.variable, site.statement),
    # Its variable was renamed.
    lambda site: (site.file, site.function, site.shape),
    # Its function was renamed, or it moved to another.
    lambda site: (site.variable, site.statement),
    # Its statement was edited.
    lambda site: (site.file, site.function, site.variable),
    # Its function and its variable were renamed at once.
    lambda site: (site.shape, site.offset) if site.file is None else None,
)


def introduced(candidates: Sequence[Candidate], edits: Edits) -> list[Candidate]:
    """The candidates that this parent did not have."""
    if not candidates:
        return []
    # Old functions are analysed only if they share a name or a variable, or may have been renamed.
    names = {candidate.function.name for candidate in candidates}
    variables = {word for candidate in candidates for word in identifiers(candidate.site.variable)}
    words = variables.union(*(identifiers(name)[-1:] for name in names))
    own_paths = {candidate.function.path for candidate in candidates}
    newcomers = {len(each.function.lines) for each in candidates if not edits.stayed(each.function)}

    def may_matter(function: Function) -> bool:
        is_related = (
            function.name in names
            or (
                (function.path in own_paths or len(function.lines) in newcomers)
                and not edits.stayed(function)
            )
            or not variables.isdisjoint(identifiers("\n".join(function.lines)))
        )
        return is_related and not edits.only_moved(function)

    old_paths = sorted(
        own_paths | edits.old_files_with(words) | (edits.deleted_files() if newcomers else set())
    )
    old_functions = [f for path in old_paths for f in edits.of_file(path).old_functions if may_matter(f)]
    old = _candidates(edits.before, old_functions)

    predecessors: dict[Candidate, Candidate] = {}
    if old:
        # Files that this run does not report on have their claims too, or batches would disagree.
        new_paths = sorted(own_paths | edits.new_files_with(words))
        new_functions = [f for path in new_paths for f in edits.of_file(path).new_functions if may_matter(f)]
        predecessors = _match(_candidates(edits.after, new_functions), old, edits)

    unanalysed = list(_unanalysed_code(edits, old_paths, old_functions))
    return [
        candidate
        for candidate in candidates
        if (
            _became_certain(candidate, predecessors[candidate])
            if candidate in predecessors
            else not any(code.holds(candidate, edits) for code in unanalysed)
        )
    ]


def _candidates(version: Version, functions: Iterable[Function]) -> list[Candidate]:
    return [candidate for function in functions for candidate in version.analyse(function).candidates]


def _match(new: Sequence[Candidate], old: Sequence[Candidate], edits: Edits) -> dict[Candidate, Candidate]:
    """The old site that each new one continues, for those that do."""
    traits = {candidate: _traits(candidate, edits) for candidate in (*new, *old)}
    predecessors: dict[Candidate, Candidate] = {}
    for tier in _TIERS:
        taken = set(predecessors.values())
        waiting: defaultdict[Hashable, deque[Candidate]] = defaultdict(deque)
        for candidate in old:
            if candidate not in taken and (key := tier(traits[candidate])) is not None:
                waiting[candidate.site.rule, key].append(candidate)
        for candidate in new:
            alike = waiting[candidate.site.rule, tier(traits[candidate])]
            if alike and candidate not in predecessors:
                predecessors[candidate] = alike.popleft()
    return predecessors


def _traits(candidate: Candidate, edits: Edits) -> _Traits:
    site, function, offset = candidate.site, candidate.function, candidate.offset
    return _Traits(
        function=function.name,
        file=function.path if edits.stayed(function) else None,
        variable=site.variable,
        statement=site.statement,
        shape=site.shape,
        offset=offset,
        surroundings=squeezed(function.lines[max(offset - 1, 0) : offset + 2]),
    )


def _became_certain(new: Candidate, old: Candidate) -> bool:
    """The flow is generous, so an old site may have been a mere suspicion that the change made true."""
    return new.site.proved and not old.site.proved and not score([old.site])[0].reportable


class _UnanalysedCode(NamedTuple):
    """Old lines whose sites are unknown. They get the benefit of the doubt."""

    path: str
    function: str | None
    lines: frozenset[str]

    def holds(self, candidate: Candidate, edits: Edits) -> bool:
        function = candidate.function
        return (
            self.function in (None, function.name)
            and (self.path == function.path or not edits.stayed(function))
            and self.lines.issuperset(squeezed(function.lines[candidate.offset : candidate.offset + 1]))
        )


def _unanalysed_code(
    edits: Edits, paths: Sequence[str], functions: Sequence[Function]
) -> Iterator[_UnanalysedCode]:
    for function in functions:
        if edits.before.analyse(function).failure is not None:
            yield _UnanalysedCode(function.path, function.name, frozenset(squeezed(function.lines)))
    for path in paths:
        for gap in edits.of_file(path).old_gaps:
            yield _UnanalysedCode(path, None, frozenset(squeezed(gap.lines)))
