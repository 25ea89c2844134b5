"""Chooses one definition for each macro, and expands a function's tokens."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from defectbot.core.errors import Unanalysable
from defectbot.syntax import prelude
from defectbot.syntax.directives import Directive
from defectbot.syntax.outline import Outline
from defectbot.syntax.tokens import KEYWORDS, STRING, Token, tokenise, written_at

MAX_EXPANDED_TOKENS = 400_000
MAX_MACRO_NESTING = 200

_DEFINITION = re.compile(r"\s*[\w$]+(?:\(([^)]*)\))?")
_PROTECTED = KEYWORDS | {"__attribute__", "true", "false", "typeof", "__typeof__", "asm", "__asm__"}


class Macro(NamedTuple):
    parameters: tuple[str, ...] | None
    variadic: bool
    body: tuple[str, ...]

    def used_parameters(self) -> int:
        return sum(parameter in self.body for parameter in self.parameters or ())


@lru_cache(maxsize=2**16)
def _read_macro(definition: str) -> Macro:
    head = _DEFINITION.match(definition)
    assert head
    body = tuple(text for text, _ in tokenise(definition, head.end(), len(definition)))
    if head[1] is None:
        return Macro(None, False, body)
    names = [name.strip() for name in head[1].split(",") if name.strip()]
    variadic = bool(names) and names[-1].endswith("...")
    if variadic:
        names[-1] = names[-1][:-3].strip() or "__VA_ARGS__"
    return Macro(tuple(names), variadic, body)


@cache
def _built_in(text: str) -> dict[str, Macro]:
    return {name: _read_macro(lines[0].argument) for name, lines in Outline(text).macros.items()}


class MacroTable:
    """The macros visible in one file. Names in `opaque` stay as they are written."""

    def __init__(
        self,
        own: Outline,
        headers: Sequence[Outline],
        opaque: Collection[str],
        is_standard: Callable[[str], bool],
    ) -> None:
        self._is_standard = is_standard
        self._own = own.macros
        self._headers = [header.macros for header in headers]
        self._opaque = opaque
        self._chosen: dict[tuple[str, int], Macro | None] = {}
        self.names = set(self._own).union(
            *self._headers, _built_in(prelude.OVERRIDES), _built_in(prelude.DEFAULTS)
        )
        self.names -= _PROTECTED

    def find(self, name: str, offset: int) -> Macro | None:
        own = [line for line in self._own.get(name, ()) if line.start < offset]
        key = name, len(own)
        if key not in self._chosen:
            self._chosen[key] = self._choose(name, own)
        return self._chosen[key]

    def _choose(self, name: str, own: list[Directive]) -> Macro | None:
        if override := _built_in(prelude.OVERRIDES).get(name):
            return override
        if name in self._opaque:
            return None
        lines = [line for table in self._headers for line in table.get(name, ()) if line.name == "define"]
        for line in own:
            lines = [*lines, line] if line.name == "define" else []
        candidates = list(dict.fromkeys(_read_macro(line.argument) for line in lines))
        if not candidates:
            return _built_in(prelude.DEFAULTS).get(name)
        if self._is_standard(name) and all(_only_renames(name, macro) for macro in candidates):
            return None
        if len(candidates) > 1 and all(_is_number(macro) for macro in candidates):
            return None  # a setting: its value differs between builds
        # The fullest definition is the one that asserts, logs or locks; the others switch that off.
        macro = max(candidates, key=lambda macro: (macro.used_parameters(), len(macro.body)))
        if macro.parameters and _is_plain_assertion(name, macro):
            return None
        return macro


def _only_renames(name: str, macro: Macro) -> bool:
    """`#define open win32_open` gives one platform's version of a function that is known."""
    return bool(macro.body) and macro.body[0].endswith(name) and len(name) > 3 and "=" not in macro.body


def _is_number(macro: Macro) -> bool:
    values = [text for text in macro.body if text not in "()-"]
    return macro.parameters is None and len(values) == 1 and (values[0][0].isdigit() or values[0] in _TRUTHS)


_TRUTHS = ("true", "false", "TRUE", "FALSE")


def _is_plain_assertion(name: str, macro: Macro) -> bool:
    """Its name says more than its body, whose handler may be allowed to return."""
    assert macro.parameters
    if not re.search(r"(?i)(?<!static_)assert(_?(m|msg|true|fatal))?\d?$|^BUG_ON$", name):
        return False
    return len(macro.parameters) <= 1 + macro.variadic or macro.parameters[0] not in macro.body


class _Final(str):
    """A macro's name inside its own expansion, which is never expanded again."""

    __slots__ = ()


class Expander:
    def __init__(self, table: MacroTable, opaque: Collection[str]) -> None:
        self._table = table
        self._opaque = opaque
        self._budget = MAX_EXPANDED_TOKENS
        self.dropped: set[str] = set()
        """Words in arguments that a macro ignores. Another build may well read them."""

    def expand(self, tokens: list[Token], outer: frozenset[str] = frozenset(), depth: int = 0) -> list[Token]:
        if depth > MAX_MACRO_NESTING:
            raise Unanalysable(f"its macros nest deeper than the limit of {MAX_MACRO_NESTING}")
        names = self._table.names
        if not any(token[0] in names for token in tokens):
            return tokens
        output: list[Token] = []
        pending = tokens[::-1]
        # Each macro being rescanned, with how many tokens were pending beneath its expansion.
        active: list[tuple[str, int]] = []
        while pending:
            token = pending.pop()
            name = token[0]
            if name not in names or type(name) is _Final:
                output.append(token)
                continue
            while active and active[-1][1] > len(pending):
                active.pop()
            hidden = outer.union(entry[0] for entry in active)
            if name in hidden:
                output.append((_Final(name), token[1]))
                continue
            # If `std::min(a, b)` compiles, the macro of that name is not defined in this build.
            is_shadowed = name in self._opaque or (bool(output) and output[-1][0] == "::" and name.islower())
            macro = None if is_shadowed else self._table.find(name, written_at(token))
            arguments = None if macro is None else _take_arguments(macro, pending)
            if macro is None or arguments is None:
                output.append(token)
                continue
            while active and active[-1][1] > len(pending):
                active.pop()
            replacement = self._substitute(macro, arguments, ~written_at(token), hidden, depth)
            self._budget -= len(replacement) + 1
            if self._budget < 0:
                raise Unanalysable(f"its macros expand past the limit of {MAX_EXPANDED_TOKENS:,} tokens")
            active.append((name, len(pending)))
            pending += reversed(replacement)
        return output

    def _substitute(
        self, macro: Macro, arguments: dict[str, list[Token]], origin: int, hidden: frozenset[str], depth: int
    ) -> list[Token]:
        body = macro.body
        if not arguments and "##" not in body:
            return [(text, origin) for text in body]
        if "__VA_OPT__" in body and macro.parameters:
            body = _resolve_options(body, keep=bool(arguments[macro.parameters[-1]]))
        output: list[Token] = []
        expanded: dict[str, list[Token]] = {}
        used = set()
        glue = False
        for index, text in enumerate(body):
            previous = body[index - 1] if index else ""
            if text == "##":
                glue = bool(output) and (previous not in arguments or bool(arguments[previous]))
                continue
            if text == "#" and arguments:
                continue
            piece = [(text, origin)]
            if text in arguments:
                if previous == "#":
                    piece = [(STRING, origin)]
                elif "##" in (previous, *body[index + 1 : index + 2]):
                    piece = arguments[text]
                    used.add(text)
                else:
                    if text not in expanded:
                        expanded[text] = self.expand(arguments[text], hidden, depth + 1)
                    piece = expanded[text]
                    used.add(text)
            if glue and output[-1][0] == ",":  # GNU's `, ## __VA_ARGS__`
                output[-1:] = [output[-1], *piece] if piece else []
            elif glue and piece:
                pasted = output.pop()[0] + piece[0][0]
                output += [(STRING if pasted.endswith('"') else pasted, origin), *piece[1:]]
            else:
                output += piece
            glue = False
        for name in arguments.keys() - used:
            self.dropped.update(text for text, _ in arguments[name])
        return output


def _take_arguments(macro: Macro, pending: list[Token]) -> dict[str, list[Token]] | None:
    """Removes a use's arguments from `pending`. None, and nothing removed, if they do not fit."""
    if macro.parameters is None:
        return {}
    if not pending or pending[-1][0] != "(":
        return None
    count = len(macro.parameters)
    found: list[list[Token]] = [[]]
    depth = 0
    for index in range(len(pending) - 2, -1, -1):
        token = pending[index]
        text = token[0]
        if text == ")" and not depth:
            if macro.variadic and len(found) == count - 1:
                found.append([])
            if len(found) != count and (count or found != [[]]):
                return None
            del pending[index:]
            return dict(zip(macro.parameters, found, strict=False))
        if text == "," and not depth and not (macro.variadic and len(found) == count):
            found.append([])
        else:
            depth += (text == "(") - (text == ")")
            found[-1].append(token)
    return None


def _resolve_options(body: tuple[str, ...], keep: bool) -> tuple[str, ...]:
    output: list[str] = []
    depth = 0
    for index, text in enumerate(body):
        if depth or (index and body[index - 1] == "__VA_OPT__"):
            inside = depth > 0
            depth += (text == "(") - (text == ")")
            if keep and inside and depth:
                output.append(text)
        elif text != "__VA_OPT__":
            output.append(text)
    return tuple(output)
