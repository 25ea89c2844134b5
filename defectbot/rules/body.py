"""One graph of one configuration, with the way back to the source that rules quote."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, TypeVar, cast

from defectbot.core.effects import Line
from defectbot.core.findings import Evidence
from defectbot.core.naming import unqualified
from defectbot.flow.paths import Paths
from defectbot.flow.tracking import Tracker, Witness
from defectbot.ir.steps import Assign, Call, Form, Graph, Step
from defectbot.ir.values import Place
from defectbot.project import Unit
from defectbot.syntax.functions import ParsedFunction
from defectbot.syntax.tokens import token_length, written_at

_MAX_QUOTED = 60

Shared = TypeVar("Shared")


class Body:
    def __init__(
        self, unit: Unit, function: ParsedFunction, graph: Graph, newly_nullable: Collection[str]
    ) -> None:
        self.unit = unit
        self.newly_nullable = newly_nullable
        """Callees that the change lets return null, which none of their callers can have expected."""
        self.function = function
        self.graph = graph
        self.code = function.outline.code
        self.callees = unit.callees
        self._shared: dict[object, Any] = {}

    def shared(self, compute: Callable[[Body], Shared]) -> Shared:
        """What several rules need, computed once."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return cast(Shared, self._shared[compute])

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.graph, self.callees)

    def witnesses(self, tracker: Tracker) -> list[Witness]:
        return self.paths.witnesses(tracker)

    def offset(self, token: int) -> int:
        return written_at(self.function.tokens[token])

    def line(self, token: int) -> int:
        return self.function.outline.lines.line(self.offset(token))

    def is_written(self, token: int) -> bool:
        return self.function.tokens[token][1] >= 0

    def follows(self, token: int, text: str) -> bool:
        return self.function.tokens[token - 1][0] == text

    def macro_around(self, token: int) -> str:
        """The macro whose expansion holds the token, even if only as an argument; otherwise empty."""
        tokens = self.function.tokens
        if not self.is_written(token):
            return self._word_at(self.offset(token))
        offset = self.offset(token)
        for index in range(token + 1, min(token + 40, len(tokens))):
            use = ~tokens[index][1]
            if 0 <= use < offset:
                return self._word_at(use)
        return ""

    def macro_also_writes(self, token: int, place: Place) -> bool:
        """A macro that sets its argument may first use it to work out an offset or a type."""
        offset = self.offset(token)
        return bool(self.macro_around(token)) and any(
            isinstance(step, Assign)
            and step.form is Form.PLAIN
            and step.place == place
            and self.offset(step.token) == offset
            for step in self.graph.steps
        )

    def _word_at(self, offset: int) -> str:
        return self.code[offset : offset + token_length(self.code, offset)]

    def extent(self, first: int, last: int) -> tuple[int, int]:
        """The source of a run of tokens, with the brackets that a macro in it swallowed."""
        offsets = [self.offset(token) for token in range(first, last + 1)]
        start, end = min(offsets), max(offsets) + token_length(self.code, max(offsets))
        end += self.code.startswith("(", end)
        while self.code.count("(", start, end) > self.code.count(")", start, end):
            if not (closing := self.code.find(")", end, end + 200) + 1):
                break
            end = closing
        return start, end

    def quote(self, first: int, last: int) -> str:
        start, end = self.extent(first, last)
        text = " ".join(self.unit.text[start : min(end, start + 10 * _MAX_QUOTED)].split())
        return text if len(text) <= _MAX_QUOTED else text[: _MAX_QUOTED - 3] + "..."

    def evidence(self, first: int, last: int, note: str) -> Evidence:
        start, end = self.extent(first, last)
        line_end = self.unit.text.find("\n", start, end)
        length = (end if line_end < 0 else line_end) - start
        return Evidence(*self.function.outline.lines.position(start), max(length, 1), note)

    def in_callee(self, line: Line | None, note: str) -> list[Evidence]:
        """The line of a callee's definition that causes an effect, if there is one."""
        if line is None:
            return []
        path, number = line
        outline = self.unit.project.files.outline(path)
        text = outline.lines.text_of(outline.text, number)
        return [Evidence(number, len(text) - len(text.lstrip()) + 1, len(text.strip()), note, path)]

    def name_of(self, place: Place) -> str:
        """A result that no variable takes is named after its call."""
        call = self.graph.call_giving.get(Place(place.variable))
        if call is None:
            return str(place)
        made = f"new {call.created}" if call.created else f"{unqualified(call.callee)}()"
        return str(place).replace(place.variable.name, made)

    def callee_name(self, call: Call) -> str:
        """As the author wrote it, which may be a macro."""
        return unqualified(call.callee) if self.is_written(call.token) else self.macro_around(call.token)

    def source_of_statement(self, token: int) -> str:
        """Code from the token to the next semicolon."""
        return self.code[self.offset(token) :][:400].partition(";")[0]

    def source_after(self, token: int, length: int) -> str:
        """Code from the end of the token's statement on."""
        end = self.code.find(";", self.offset(token), self.function.region.end) + 1
        return self.code[end : end + length].lstrip() if end else ""

    def in_loop(self, step: Step) -> bool:
        index = self.graph.block_of[step].index
        return any(first <= index <= last for first, last in self.loops)

    @cached_property
    def loops(self) -> list[tuple[int, int]]:
        """The first and last block of each."""
        return [
            (successor.index, block.index)
            for block in self.graph.blocks
            for successor in block.successors
            if successor.index <= block.index
        ]

    def named_outside_configuration(self, name: str) -> list[int]:
        """Where the name stands in the `#if` arms that this configuration leaves out."""
        word = re.compile(rf"(?<![\w.>]){re.escape(name)}\b")
        text = self.unit.text
        return [
            match.start()
            for arm in self.function.arms
            if arm not in self.function.active
            for match in word.finditer(text, arm.start, arm.end)
        ]
