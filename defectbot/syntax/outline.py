"""Everything that one file says by itself: includes, macros, declarations and where functions lie.

Braces are matched on the text rather than by a parser, so that one unreadable function cannot
swallow its neighbours and an unchanged one is never parsed.
"""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from defectbot.core.types import TypeKind
from defectbot.syntax.declarations import aliases, enumerators
from defectbot.syntax.directives import ALTERNATIVES, OPENERS, Directive, separate
from defectbot.syntax.heads import Head, Opens, read_head
from defectbot.syntax.records import RecordText
from defectbot.syntax.text import Lines, mask

# A head is read again at each brace in it; this keeps that linear.
MAX_HEAD_LENGTH = 20_000

_PUNCTUATION = re.compile(r"[{};]")
_CALLED = re.compile(r"\b(\w+)\s*\(")
_INCLUDED = re.compile(r'include(?:_next)?\s*([<"])([^">\n]+)|import\s*([<"])([^">\n]+)')
_MACRO_NAME = re.compile(r"\s*([\w$]+)")
_RECORD_IN_MACRO = re.compile(r"\b(?:struct|union|class)\b[\w\s:]*$")
_ALIASED_RECORD = re.compile(r"typedef\s+struct\s+(\w+)")
_POINTER = re.compile(r"\(\s*\*\s*(\w+)\s*\)")
_OLD_STYLE = re.compile(r"\b(\w+)\s*(\(\s*\w+(?:\s*,\s*\w+)*\s*\))\s*\w[^{}()=]*(?:\([^{}=]*)?;\s*$")


class Include(NamedTuple):
    name: str
    quoted: bool


class Region(NamedTuple):
    """A function, as offsets into the file."""

    name: str
    start: int
    parameters: tuple[int, int] | None
    initialisers: int | None
    body: int
    end: int
    form: str
    """`function`, `old-style` (parameters declared after the list) or `data` (holds lambdas)."""
    prefix: str
    """Its specifiers and return type."""


class Hole(NamedTuple):
    """Code in which no function could be delimited."""

    start: int
    end: int
    reason: str


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self.code, self.directives, self.disabled = separate(mask(text))
        self.includes: list[Include] = []
        self.macros: dict[str, list[Directive]] = defaultdict(list)
        """Each name's `#define` and `#undef` lines, in order."""
        for directive in self.directives:
            if directive.name in ("define", "undef"):
                if name := _MACRO_NAME.match(directive.argument):
                    self.macros[name[1]].append(directive)
            elif directive.name in ("include", "include_next", "import") and (
                found := _INCLUDED.search(text, directive.start, directive.end)
            ):
                self.includes.append(Include(found[2] or found[4], (found[1] or found[3]) == '"'))

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def contents(self) -> Contents:
        contents = Contents(self, trust_margin=False)
        return contents if contents.balanced else Contents(self, trust_margin=True)


class _Scope(NamedTuple):
    name: str
    head: str
    """The text before a record's brace, which its closing declaration continues."""
    start: int = 0


class _State(NamedTuple):
    scopes: tuple[_Scope, ...] = ()
    start: int = 0
    """Where the declaration being read begins."""
    carried: str = ""
    depth: int = 0
    """Open braces of the body being passed over."""
    head: Head = Head(Opens.DATA)
    head_start: int = 0
    body: int = 0


class Contents:
    """The declarations of a file. With `trust_margin`, a brace in column 1 closes any open body."""

    def __init__(self, outline: Outline, trust_margin: bool) -> None:
        self._code = outline.code
        self._directives = outline.directives
        self._trust_margin = trust_margin
        self._regions: dict[int, Region] = {}
        self._state = _State()
        self._last_brace = 0
        self.holes: list[Hole] = []
        self.balanced = True
        self.declarations: dict[str, list[str]] = defaultdict(list)
        """Prototypes and function heads, under each name that may be the declared one."""
        self.types: dict[str, list[TypeKind | str]] = defaultdict(list)
        self.records: dict[str, list[RecordText | str]] = defaultdict(list)
        """Under each name of a struct or class: its text, or another of its names."""
        self._last_record: RecordText | None = None
        self.pointers: set[str] = set()
        """Pointers to functions that are given a target where they are declared."""
        self.enumerators: dict[str, int | None] = {}
        self.enumerations: list[frozenset[str]] = []
        self._scan_arms(outline.directives)
        if self._state.depth:
            self.balanced = False
            self.holes.append(Hole(self._state.body, len(self._code), "a brace is never closed"))
        self.functions = sorted(self._regions.values(), key=lambda region: region.start)
        self.definitions: dict[str, list[Region]] = defaultdict(list)
        for region in self.functions:
            self.definitions[region.name.rpartition("::")[2]].append(region)

    def _scan_arms(self, directives: list[Directive]) -> None:
        """Each arm starts from the state at its `#if`; the one that moves furthest is kept."""
        groups: list[list[_State]] = []
        position = 0
        for directive in directives:
            name = directive.name
            if name in OPENERS or (groups and (name in ALTERNATIVES or name == "endif")):
                self._scan(position, directive.start)
                position = directive.end
                if name in OPENERS:
                    groups.append([self._state])
                elif name != "endif":
                    groups[-1].append(self._state)
                    self._resume(groups[-1][0], position)
                else:
                    entry, *arms = groups.pop()
                    moves = [abs(_nesting(arm) - _nesting(entry)) for arm in (self._state, *arms)]
                    if max(moves) > moves[0]:
                        self._resume(arms[moves.index(max(moves)) - 1], position)
        self._scan(position, len(self._code))

    def _resume(self, state: _State, position: int) -> None:
        """A head goes on across the arm that was left, unless that arm completed something."""
        completed = not state.depth and state != self._state
        self._state = state._replace(start=position) if completed else state

    def _scan(self, start: int, end: int) -> None:
        code, depth = self._code, self._state.depth
        for match in _PUNCTUATION.finditer(code, start, end):
            mark = match[0]
            if depth:
                if mark == "{":
                    depth += 1
                elif mark == "}":
                    at_margin = self._trust_margin and code[match.start() - 1] == "\n"
                    depth = 0 if at_margin else depth - 1
                    if not depth:
                        self._close_body(match.end())
            elif mark == ";":
                self._declare(self._state.carried + code[self._state.start : match.start()])
                self._state = _State(self._state.scopes, match.end())
            elif mark == "{":
                depth = self._open(match.start())
            else:
                self._close_scope(match.end())
        self._state = self._state._replace(depth=depth)

    def _declare(self, text: str) -> None:
        if "typedef" in text or "using" in text:
            for name, meaning in aliases(text):
                self.types[name].append(meaning)
                if self._state.carried and self._last_record:
                    self.records[name].append(self._last_record)
                elif tag := _ALIASED_RECORD.search(text):
                    self.records[name].append(tag[1])
        elif "(" in text and len(text) < MAX_HEAD_LENGTH:
            self.pointers.update(_POINTER.findall(text) if "=" in text else ())
            for name in _CALLED.findall(text):
                self.declarations[name].append(text)

    def _open(self, brace: int) -> int:
        state = self._state
        start = max(state.start, brace - MAX_HEAD_LENGTH)
        text = self._code[start:brace]
        if state.head.opens is Opens.DATA and state.body and start > state.start:
            head = state.head
        elif text.strip() or not (old := self._old_style_head(brace)):
            head = read_head(text)
        else:
            start, head = 0, old
        if head.name and head.opens in (Opens.RECORD, Opens.ENUM):
            self.types[head.name].append(TypeKind.SCALAR if head.opens is Opens.ENUM else TypeKind.CLASS)
        if head.opens in (Opens.NAMESPACE, Opens.RECORD):
            scope = _Scope(head.name, text, brace + 1) if head.opens is Opens.RECORD else _Scope("", "")
            self._state = _State((*state.scopes, scope), brace + 1)
            return 0
        self._state = state._replace(head=head, head_start=start, body=brace)
        return 1

    def _old_style_head(self, brace: int) -> Head | None:
        matches = [*_CALLED.finditer(self._code, max(self._last_brace, brace - 2000), brace)]
        for called in reversed(matches):
            if match := _OLD_STYLE.match(self._code, called.start(), brace):
                return Head(Opens.FUNCTION, match[1], match.start(), match.span(2))
        return None

    def _close_scope(self, end: int) -> None:
        scopes = self._state.scopes
        if not scopes and end > 1 and self._code[end - 2] == "\n" and self._regions:
            # The last function closed early, so what followed it was not read as part of one.
            self.holes.append(Hole(self._last_brace, end, "its braces do not match"))
        if scopes and scopes[-1].start:
            self._last_record = RecordText(
                scopes[-1].head, self._code, scopes[-1].start, end - 1, self._directives
            )
            self.records[scopes[-1].name].append(self._last_record)
        self._state = _State(scopes[:-1], end, scopes[-1].head + " " if scopes else "")
        self._last_brace = end

    def _close_body(self, end: int) -> None:
        state, code = self._state, self._code
        head, base, body = state.head, state.head_start, state.body
        self._last_brace = end
        if head.opens is Opens.ENUM:
            members = dict(enumerators(code[body + 1 : end - 1]))
            self._last_record = None
            self.enumerations.append(frozenset(members))
            for name, value in members.items():
                self.enumerators[name] = value if self.enumerators.get(name, value) == value else None
            self._state = _State(state.scopes, end, code[state.start : body] + " ")
            return
        if head.opens is Opens.STATEMENT:
            # One hole covers a run of them.
            continues = self.holes and self.holes[-1].start > max(self._regions, default=0)
            start = self.holes.pop().start if continues else body
            self.holes.append(Hole(start, end, "these statements belong to a function that a macro opens"))
        elif head.opens is not Opens.DATA:
            self._add_function(state, end)
        elif code.find(";", body, end) >= 0 and not _RECORD_IN_MACRO.search(code, base, body):
            form = "data" if re.search(r"[=(,]", code[base:body]) else "function"
            self._regions[body] = Region("(unnamed)", body, None, None, body, end, form, "")
            if form == "function":
                self._state = _State(state.scopes, end)
        if head.opens in (Opens.FUNCTION, Opens.STATEMENT):
            self._state = _State(state.scopes, end)

    def _add_function(self, state: _State, end: int) -> None:
        head, base, code = state.head, state.head_start, self._code
        start = base + head.name_start
        parameters = head.parameters and (base + head.parameters[0], base + head.parameters[1])
        name = "::".join([*(scope.name for scope in state.scopes if scope.name), head.name])
        if (
            parameters and head.name.isupper() and "::" not in name
        ):  # TEST(suite, case) is known by its arguments
            name += "".join(code[slice(*parameters)].split())[:80]
        old_style = parameters and code[parameters[1] : state.body].rstrip().endswith(";")
        prefix = code[max(state.start, start - 200) : start]
        self._regions[state.body] = Region(
            name,
            start,
            parameters,
            None if head.initialisers is None else base + head.initialisers,
            state.body,
            end,
            "old-style" if old_style else "function",
            prefix,
        )
        if parameters:
            self.declarations[head.name.rpartition("::")[2]].append(prefix + code[start : state.body])


def _nesting(state: _State) -> int:
    return state.depth + len(state.scopes)
