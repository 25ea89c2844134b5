"""Makes sense of macros whose definitions the project does not hold."""

from __future__ import annotations

import re
from collections.abc import Iterable

from defectbot.syntax import prelude
from defectbot.syntax.dialect import UNUSED_MARK, made, opaque_call
from defectbot.syntax.text import Lines
from defectbot.syntax.tokens import KEYWORDS, Token, closer, integer, is_name, written_at

_LOOP_NAME = re.compile(r"(?i)each|for_?all|iterate|loop|walk|traverse|(^|_)for($|_)|^for")
_ANNOTATION = re.compile(r"[A-Z_][A-Z\d_]+|_\w+")
_BEFORE_STATEMENT = frozenset({";", "{", "}", ":", "else", "do", ")"})
_STATEMENT_WORDS = frozenset({"if", "for", "while", "do", "switch", "return", "goto", "break", "continue"})
_STATEMENT_WORDS |= {"case", "default", "else", "try", "}"}
_TYPE_WORDS = KEYWORDS - _STATEMENT_WORDS


def statement_macros(tokens: list[Token], body: int, lines: Lines, eager: bool) -> list[Token]:
    """Completes unseen macros that open a loop, name a type or bring their own semicolon.

    Until a parse has failed (`eager`), only names in capitals or those of loops are touched.
    """
    output = tokens[:body]
    resume = body
    for index in range(body, len(tokens)):
        if index < resume:
            continue
        token = tokens[index]
        name = token[0]
        if output and output[-1][0] in _BEFORE_STATEMENT and is_name(name) and index + 2 < len(tokens):
            end = closer(tokens, index + 1) if tokens[index + 1][0] == "(" else index
            suspect = name.isupper() or _LOOP_NAME.search(name)
            if end + 1 < len(tokens) and (eager or (suspect and tokens[end + 1][0] != "*")):
                replacement = _complete(tokens[index : end + 1], tokens[end + 1], output[-1][0], lines)
                if replacement is not None:
                    output += replacement
                    resume = end + 1
                    continue
        output.append(token)
    return output


def _complete(use: list[Token], following: Token, previous: str, lines: Lines) -> list[Token] | None:
    name, after = use[0][0], following[0]
    if not (after.isidentifier() or after in ("{", "}", "*")):
        return None
    new_line = lines.line(written_at(following)) > lines.line(written_at(use[-1]))
    has_arguments = len(use) > 1
    if (has_arguments and after == "{") or (has_arguments and after != "}" and _LOOP_NAME.search(name)):
        header = opaque_call(prelude.LOOP, use[1:], use[0])
        return [*made(["while", "("], use[0]), *header, *made(")", use[0])]
    if after == "}" and previous in ("{", ")"):
        return None  # the last element of an initialiser
    if after in _STATEMENT_WORDS or (new_line and (has_arguments or _ANNOTATION.fullmatch(name))):
        return [*use, *made(";", use[0])]
    if has_arguments and previous != ")" and _ANNOTATION.fullmatch(name):
        return made([prelude.ANY_TYPE], use[0])
    return None


def bracket_assignments(tokens: list[Token]) -> list[Token]:
    """The C++ grammar cannot read `(a = b, c)`, but it can `((a = b), c)`."""
    output = list(tokens)
    for index in range(len(tokens) - 3, 0, -1):
        if tokens[index][0] == "(" and tokens[index + 2][0] == "=" and tokens[index - 1][0] != "for":
            end = index + 3
            while end < len(output) and output[end][0] not in (",", ")"):
                end = (closer(output, end) if output[end][0] in "([{" else end) + 1
            if end < len(output) and output[end][0] == ",":
                output[index + 1 : end] = [tokens[index], *output[index + 1 : end], *made(")", output[end])]
    return output


def around_errors(tokens: list[Token], places: Iterable[int]) -> list[Token]:
    """Drops an unseen annotation beside each error, or else blurs the arguments that hold it."""
    output = list(tokens)
    untouched_before = len(tokens)
    for place in sorted({min(place, len(tokens) - 1) for place in places}, reverse=True):
        if place + 1 >= untouched_before:
            continue
        if _has_odd_suffix(output, place):
            untouched_before = place
        elif (annotation := _annotation_near(output, place)) is not None:
            # It may well stand for `unused` or `cleanup`.
            output[annotation : annotation + 1] = made([UNUSED_MARK], output[annotation])
            untouched_before = annotation
        elif (opening := _enclosing_call(output, place)) is not None:
            end = closer(output, opening)
            inside = output[opening + 1 : end]
            # Arguments that jump cannot be blurred without losing paths.
            if not any(text in ("return", "goto") for text, _ in inside):
                output[opening + 1 : end] = opaque_call(prelude.UNKNOWN_CODE, inside, output[opening])
                untouched_before = opening
    return output


def _has_odd_suffix(tokens: list[Token], place: int) -> bool:
    """Rewrites a literal such as `1ui64` as an unknown value."""
    text = tokens[place][0]
    if text[0].isdigit() and integer(text) is None:
        tokens[place] = prelude.ANY_VALUE, tokens[place][1]
        return True
    return False


def _annotation_near(tokens: list[Token], place: int) -> int | None:
    """One word too many in a declaration, such as `FAR` in `char FAR *text`."""
    for index in (place, place - 1, place + 1, place - 2):
        if not (0 < index < len(tokens) - 2 and is_name(tokens[index][0])):
            continue
        if not _ANNOTATION.fullmatch(tokens[index][0]) and tokens[index - 1][0] not in (";", "{", "}"):
            continue
        before, after, beyond = tokens[index - 1][0], tokens[index + 1][0], tokens[index + 2][0]
        if tokens[index][0] == UNUSED_MARK or before in ("struct", "union", "enum", "class", "const"):
            continue
        follows_type = is_name(before) or before in _TYPE_WORDS
        if follows_type and (is_name(after) or after == "*" or (is_name(before) and after in ";=,)")):
            return index
        if after in _TYPE_WORDS or (is_name(after) and (before == "*" or is_name(beyond) or beyond == "*")):
            return index
    return None


def _enclosing_call(tokens: list[Token], place: int) -> int | None:
    depth = 0
    for index in range(place - (tokens[place][0] in "()"), max(0, place - 400), -1):
        text = tokens[index][0]
        depth += (text == ")") - (text == "(")
        if depth < 0:
            if is_name(tokens[index - 1][0]) and tokens[index - 1][0] != prelude.UNKNOWN_CODE:
                return index
            depth = 0
    return None
