"""The functions that a change breaks by altering what one of their callees does."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from defectbot.core.findings import Evidence, Site, Skip
from defectbot.core.naming import unqualified
from defectbot.core.tree import HEADER_SUFFIXES
from defectbot.edits import Edits, identifiers, squeezed
from defectbot.project.contracts import Breach, breaches
from defectbot.scoring import score
from defectbot.versions import Candidate, Function, reason_for

MAX_CALLERS = 400
MAX_WRAPPER_DEPTH = 3


class _Cause(NamedTuple):
    function: Function
    """The function whose callers are at risk: the edited one, or a wrapper around it."""
    evidence: Evidence
    depth: int = 0


class Callers:
    def __init__(self, edits: Edits, checked: Callable[[Collection[str]], list[str]]) -> None:
        """`checked` picks the files that are not excluded."""
        self._edits = edits
        self._checked = checked
        self.skipped: list[Skip] = []
        self.analysed: set[Function] = set()
        self._newly_nullable: set[str] = set()

    def broken_by(self, changed: Sequence[Function]) -> list[Candidate]:
        causes = [cause for function in changed if (cause := self._cause(function))]
        broken: list[Candidate] = []
        for cause in causes:  # it grows
            callers = [each for each in self._callers(cause.function) if each not in self.analysed]
            if len(self.analysed) + len(callers) > MAX_CALLERS:
                reason = f"its effects changed, and it has more than the limit of {MAX_CALLERS} callers"
                self.skipped.append(Skip(cause.function.path, cause.function.name, reason))
                continue
            for caller in callers:
                if old := self._unchanged_twin(caller):
                    self.analysed.add(caller)
                    broken += self._new_candidates(caller, old, cause.evidence)
                    causes += self._passed_on(caller, cause)
                else:
                    broken += self._in_edited_caller(caller, cause)
        return broken

    def _cause(self, function: Function) -> _Cause | None:
        olds = [
            each for each in self._edits.of_file(function.path).old_functions if each.name == function.name
        ]
        if not olds or (self._is_private(function) and not any(self._callers(function))):
            return None
        old_lines, new_lines = squeezed(olds[0].lines), squeezed(function.lines)
        changes = [
            each for each in SequenceMatcher(None, old_lines, new_lines).get_opcodes() if each[0] != "equal"
        ]
        texts = [text for _, a, b, c, d in changes for text in (*olds[0].lines[a:b], *function.lines[c:d])]
        words = frozenset(identifiers("\n".join(texts)))
        breach = self._breach(function, words)
        if breach is None:
            return None
        # Where lines were only deleted, the one that follows stands for them.
        edited = [
            min(offset, len(new_lines) - 1) for *_, c, d in changes for offset in range(c, max(d, c + 1))
        ]
        decisive = (
            breach.line[1] - function.first_line if breach.line and breach.line[0] == function.path else 0
        )
        offset = min(edited, key=lambda each: abs(each - decisive), default=0)
        text = function.lines[offset]
        note = f"with this change, `{unqualified(function.name)}` {breach.effect}"
        column = len(text) - len(text.lstrip()) + 1
        return _Cause(
            function, Evidence(function.first_line + offset, column, len(text.strip()), note, function.path)
        )

    def _is_private(self, function: Function) -> bool:
        is_static = "static" in self._edits.after.unit(function.path).functions[function.index].region.prefix
        return is_static and "::" not in function.name and not function.path.endswith(HEADER_SUFFIXES)

    def _breach(self, function: Function, words: Collection[str]) -> Breach | None:
        try:
            before, after = (side.unit(function.path) for side in (self._edits.before, self._edits.after))
            breach = next(breaches(before, after, after.functions[function.index], words), None)
        except Exception as error:
            self.skipped.append(
                Skip(function.path, function.name, f"its callers were not checked: {reason_for(error)}")
            )
            return None
        if breach and breach.is_null:
            self._newly_nullable.add(unqualified(function.name))
        return breach

    def _passed_on(self, caller: Function, cause: _Cause) -> Iterator[_Cause]:
        name = unqualified(cause.function.name)
        words = frozenset(identifiers("\n".join(line for line in caller.lines if name in line)))
        if cause.depth < MAX_WRAPPER_DEPTH and self._breach(caller, words):
            yield _Cause(caller, cause.evidence, cause.depth + 1)

    def _callers(self, function: Function) -> Iterator[Function]:
        after = self._edits.after
        names, is_private = identifiers(function.name)[-1:], self._is_private(function)
        paths = {function.path} if is_private else set(after.tree.search(names))
        if macros := [macro for path in sorted(paths) for macro in after.macros_using(path, names[0])]:
            names += macros
            paths |= set() if is_private else set(after.tree.search(macros))
        calls = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")
        for path in paths if is_private else self._checked(paths):
            file = after.file(path)
            if file.failure:
                self.skipped.append(Skip(path, None, f"it calls `{names[0]}`, but {file.failure}"))
            yield from (
                each
                for each in file.functions
                if each is not function and calls.search("\n".join(each.lines))
            )

    def _unchanged_twin(self, function: Function) -> Function | None:
        before = self._edits.before
        olds = before.file(function.path).functions if function.path in before.tree.paths() else ()
        return next((each for each in olds if each.digest == function.digest), None)

    def _in_edited_caller(self, caller: Function, cause: _Cause) -> Iterator[Candidate]:
        """Only the sites that rest on the callee. The others are judged like those of any edited function."""
        edits, callee = self._edits, cause.function
        olds = [each for each in edits.of_file(caller.path).old_functions if each.name == caller.name]
        if not any(unqualified(callee.name) in line for old in olds for line in old.lines):
            return
        lines = range(callee.first_line, callee.first_line + len(callee.lines))
        for candidate in edits.after.analyse_caller(caller, self._newly_nullable).candidates:
            site = candidate.site
            if any(step.path == callee.path and step.line in lines for step in site.evidence):
                earlier = (each.site for old in olds for each in edits.before.analyse(old).candidates)
                if all((each.rule, each.variable) != (site.rule, site.variable) for each in earlier):
                    yield _blamed(candidate, cause.evidence, evident=True)

    def _new_candidates(self, caller: Function, old: Function, cause: Evidence) -> Iterator[Candidate]:
        analysis = self._edits.after.analyse_caller(caller, self._newly_nullable)
        if analysis.failure is not None:
            self.skipped.append(Skip(caller.path, caller.name, analysis.failure))
        if not analysis.candidates:
            return
        old_sites = [each.site for each in self._edits.before.analyse(old).candidates]
        # An old suspicion excuses nothing if it was too weak to report and what it rests on has changed.
        facts = [each.site.facts for each in analysis.candidates]
        excuses = Counter(
            _identity(site) for site in old_sites if site.facts in facts or score([site])[0].reportable
        )
        for candidate in analysis.candidates:
            site = candidate.site
            excuses[_identity(site)] -= 1
            if excuses[_identity(site)] < 0:
                yield _blamed(candidate, cause, _identity(site) not in map(_identity, old_sites))


def _blamed(candidate: Candidate, cause: Evidence, evident: bool) -> Candidate:
    """The model knows callers that have long lived with their callee, so it cannot judge a fresh breach."""
    site = candidate.site
    others = (each for each in site.evidence if (each.path, each.line) != (cause.path, cause.line))
    return Candidate(
        replace(site, evidence=(*others, cause), evident=site.evident or evident), candidate.function
    )


def _identity(site: Site) -> tuple[str, str, str]:
    return site.rule, site.variable, site.statement
