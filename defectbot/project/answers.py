"""Puts questions to the definitions in one file, and remembers the answers.

An answer depends only on the project and on the depth of calls left to it, never on what was asked
before. So a cache cannot change a finding, and recursion ends.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from defectbot.core.effects import Line
from defectbot.core.errors import Unanalysable
from defectbot.core.naming import unqualified
from defectbot.core.types import Record, TypeKind
from defectbot.inference.definition import Definition
from defectbot.project.dependencies import Dependencies
from defectbot.project.questions import Answer, AnyQuestion, Question
from defectbot.project.targets import targets_of
from defectbot.syntax.functions import ParsedFunction
from defectbot.syntax.outline import Outline, Region
from defectbot.syntax.tokens import written_at

if TYPE_CHECKING:
    from defectbot.project.project import Project
    from defectbot.project.unit import Unit

MAX_DEPTH = 9
MAX_BODY_CHARACTERS = 16_000
MAX_BLOCKS = 400
MAX_NAMESAKES = 6
WRAPPER_CHARACTERS = 300
"""A body this short uses up one level of depth, whatever the question."""


class Subject(NamedTuple):
    path: str
    name: str
    """With its class, if the call tells it."""
    argument: int
    from_outside: bool
    """The caller cannot see the file's static functions."""


@dataclass
class _Work:
    """What has gone into an answer so far."""

    least_depth: int
    dependencies: Dependencies = field(default_factory=dict)


class _Entry(NamedTuple):
    answer: Any
    depth_used: int
    dependencies: Dependencies


class Answers:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._entries: dict[tuple[str, Subject, int | None], _Entry | None] = {}
        self._work: list[_Work] = []

    def note(self, dependencies: Dependencies) -> None:
        if self._work:
            self._work[-1].dependencies |= dependencies

    def ask(self, question: Question[Answer], subject: Subject, depth: int) -> Answer | None:
        """None if the file has no such definition."""
        entry = self._recall(question, subject, None)
        if entry is None or entry.depth_used > depth:
            entry = self._recall(question, subject, depth) or self._work_out(question, subject, depth)
        self.note(entry.dependencies)
        if self._work:
            self._work[-1].least_depth = min(self._work[-1].least_depth, depth - entry.depth_used)
        return cast("Answer | None", entry.answer)

    def _recall(self, question: AnyQuestion, subject: Subject, depth: int | None) -> _Entry | None:
        """An answer that ran out of depth is filed under the depth that it had."""
        key = question.name, subject, depth
        if key not in self._entries:
            self._entries[key] = None
            if text := self._project.cache.store.get(self._stored_key(*key)):
                fields, depth_used, dependencies = json.loads(text)
                if self._project.ledger.still_hold(dependencies):
                    answer = fields and question.answer(*_as_tuples(fields))
                    self._entries[key] = _Entry(answer, depth_used, dependencies)
        return self._entries[key]

    def _stored_key(self, question: str, subject: Subject, depth: int | None) -> str:
        project = self._project
        return repr(
            (project.files.tree.version(subject.path), *subject, question, depth, project.settings_digest)
        )

    def _work_out(self, question: AnyQuestion, subject: Subject, depth: int) -> _Entry:
        work = _Work(depth, self._project.ledger.on_file(subject.path))
        self._work.append(work)
        try:
            answers = list(self._answers(question, subject, depth, work))
        except Unanalysable:
            answers = [question.answer()]
        finally:
            self._work.pop()
        answer = reduce(lambda first, second: first.shared_with(second), answers) if answers else None
        entry = _Entry(answer, depth - work.least_depth, work.dependencies)
        key = question.name, subject, depth if work.least_depth < 0 else None
        self._entries[key] = entry
        self._project.cache.store.put(self._stored_key(*key), json.dumps(entry))
        return entry

    def _answers(
        self, question: Question[Answer], subject: Subject, depth: int, work: _Work
    ) -> Iterator[Answer]:
        outline = self._project.files.outline(subject.path)
        regions = definitions_in(outline, subject.name, subject.from_outside)
        if len(regions) > MAX_NAMESAKES:
            raise Unanalysable("too many definitions")
        for region in regions:
            body = outline.code[region.body : region.end]
            if (
                answer := question.at_a_glance(body, parameter_name(outline, region, subject.argument))
            ) is not None:
                yield answer
                continue
            left = depth - (1 if len(body) <= WRAPPER_CHARACTERS else question.cost)
            work.least_depth = min(work.least_depth, left)
            if left < 0 or len(body) > MAX_BODY_CHARACTERS:
                raise Unanalysable("too deep or too long")
            unit = self._unit(subject.path)
            for function, graphs in unit.lowered(region):
                if len(graphs[0].blocks) > MAX_BLOCKS:
                    raise Unanalysable("too many branches")
                line = partial(_line, unit.path, function)
                is_pointer = unit.names.result_kind(region.prefix) is TypeKind.POINTER
                definition = Definition(
                    region.name, graphs[0], unit.callees.within(left), function.cpp, is_pointer, line
                )
                yield question.infer(definition, subject.argument)

        def record(type_name: str) -> Record | None:
            return self._unit(subject.path).names.record(type_name)

        if not regions and (targets := targets_of(subject.name, outline, record)[:MAX_NAMESAKES]):
            work.least_depth = min(work.least_depth, depth - 1)
            if depth < 1:
                raise Unanalysable("too deep")
            unit = self._unit(subject.path)
            for target in targets:
                if unit.names.summary(target).declared:
                    yield unit.callees.within(depth - 1).ask(question, target, subject.argument)

    def _unit(self, path: str) -> Unit:
        unit = self._project.unit(path)
        self.note(self._project.ledger.on_unit(unit))
        return unit


def definitions_in(outline: Outline, name: str, from_outside: bool) -> list[Region]:
    if name.startswith("*"):
        return []
    regions = outline.contents.definitions.get(unqualified(name), [])
    if "::" in name.lstrip(".:"):
        ending = "::" + "::".join(name.lstrip(".").split("::")[-2:])
        exact = [region for region in regions if f"::{region.name}".endswith(ending)]
        # A namespace is not part of a region's name, but a class is.
        regions = exact or [region for region in regions if "::" not in region.name and name[0] != "."]
    elif name.startswith("."):
        regions = [region for region in regions if "::" in region.name]
    if from_outside:
        return [each for each in regions if "::" in each.name or not re.search(r"\bstatic\b", each.prefix)]
    return regions


def parameter_name(outline: Outline, region: Region, index: int) -> str:
    declared = outline.code[slice(*region.parameters)].split(",") if region.parameters else []
    names = re.findall(r"\w+", re.split(r"[=\[]", declared[index])[0]) if 0 <= index < len(declared) else []
    return names[-1] if names else ""


def _line(path: str, function: ParsedFunction, token: int) -> Line:
    return path, function.outline.lines.line(written_at(function.tokens[token]))


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
