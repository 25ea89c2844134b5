"""Reads what stands before a brace at file, namespace or class level, without parsing it."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple


class Opens(Enum):
    NAMESPACE = auto()
    RECORD = auto()
    ENUM = auto()
    FUNCTION = auto()
    LAMBDA = auto()
    DATA = auto()
    STATEMENT = auto()


class Head(NamedTuple):
    """Offsets are relative to the text that was read."""

    opens: Opens
    name: str = ""
    name_start: int = 0
    parameters: tuple[int, int] | None = None
    """From the opening parenthesis to just after the closing one."""
    initialisers: int | None = None
    """The colon of a constructor's initialiser list."""


_NAMESPACE = re.compile(r'\bnamespace\b\s*([\w:]*)[\w\s:]*(?:\(.*\)\s*)?$|\bextern\s*" *"\s*$', re.DOTALL)
_RECORD = re.compile(r"\b(enum|class|struct|union)\b")
_STATEMENT = re.compile(r"\b(?:if|for|while|switch)\s*\(|\b(?:else|do)\s*$")
_LAMBDA = re.compile(r"[=(,]\s*\[[^\[\]]*\]\s*(\((?:[^()]|\([^()]*\))*\))?[\w\s:<>*&,-]*$")
_TEMPLATE_ARGUMENTS = re.compile(r"(?<=[\w\s])(?<!operator)(?<!operator )<[^<>]*>")
_OPERATOR = re.compile(r"\boperator\b\s*(?:\(\s*\)|[^(]*)")
_MARK = re.compile(r"[()=]|(?<!:):(?!:)")
_NAME_BACKWARDS = re.compile(r"\s*([\w$]+~?(?:\s*::\s*\w+)*)")
_ANNOTATION = re.compile(
    r"__attribute(__)?|__declspec|alignas|_Alignas|noexcept|throw|decltype|requires|explicit|"
    r"__(acquires|releases|must_hold|printf|aligned|nonnull|typeof(__)?)|typeof|sizeof|void|int|char"
)
_ACCESS = re.compile(r"\b(?:public|private|protected|signals|slots|Q_SLOTS|Q_SIGNALS)\s*$")


def without_template_arguments(text: str) -> str:
    """`text` at the same length, with everything in angle brackets blank."""
    for _ in range(16):
        if "<" not in text:
            break
        text, count = _TEMPLATE_ARGUMENTS.subn(lambda match: " " * len(match[0]), text)
        if not count:
            break
    return text


def read_head(text: str) -> Head:
    if ("namespace" in text or "extern" in text) and (match := _NAMESPACE.search(text)):
        return Head(Opens.NAMESPACE, match[1] or "")
    if "[" in text and (match := _LAMBDA.search(text)):
        return Head(Opens.LAMBDA, "lambda", match.start() + 1, match.span(1) if match[1] else None)
    if _STATEMENT.search(text):
        return Head(Opens.STATEMENT)
    plain = without_template_arguments(text)
    function = find_function(plain)
    if function and function.opens is Opens.DATA:
        return function
    records = [*_RECORD.finditer(plain)]
    if function and function.parameters:
        records = [record for record in records if _starts_record(plain, record, function)]
    if records:
        keyword = records[-1]
        is_enum = any(record[1] == "enum" for record in records[-2:])
        declared = re.split(r"(?<!:):(?!:)", re.sub(r"\w+\s*\(.*\)", "", plain[keyword.end() :]))[0]
        names = [name for name in re.findall(r"\w+", declared) if name != "final"]
        return Head(Opens.ENUM if is_enum else Opens.RECORD, names[-1] if names else "")
    if function is None:
        return Head(Opens.DATA)
    in_arguments = text.count("(") > text.count(")")
    if function.initialisers is not None and (in_arguments or re.search(r"[\w>]\s*$", text)):
        return Head(Opens.DATA)  # the braces of a member's initialiser, not yet the body
    return function


def _starts_record(plain: str, keyword: re.Match[str], function: Head) -> bool:
    """False where the keyword only belongs to a return or parameter type."""
    assert function.parameters
    opening, closing = function.parameters
    if keyword.start() >= closing:
        after = plain[closing : keyword.start()]
        return "->" not in after and after.count("(") == after.count(")")
    between = plain[keyword.end() : function.name_start]
    return keyword.start() < opening and (not between.strip() or bool(re.search(r"(?<!:):(?!:)", between)))


def find_function(plain: str) -> Head | None:
    """The function that a head or prototype declares; DATA if it is an initialiser instead."""
    operator = _OPERATOR.search(plain) if "operator" in plain else None
    if operator:
        plain = plain[: operator.start()] + "_" * len(operator[0]) + plain[operator.end() :]
    best: Head | None = None
    depth = opening = 0
    for mark in _MARK.finditer(plain):
        if mark[0] == "(":
            depth += 1
            opening = mark.start() if depth == 1 else opening
        elif mark[0] == ")":
            depth -= 1
            if depth == 0 and (found := _candidate(plain, opening, mark.end())):
                # Macros such as LOCKS_EXCLUDED(mutex) stand on either side of the real name.
                best = found if best is None or best.name.isupper() or not found.name.isupper() else best
        elif depth == 0 and mark[0] == "=":
            return Head(Opens.DATA, parameters=best and best.parameters)
        elif depth == 0 and best:
            before = plain[max(0, mark.start() - 40) : mark.start()]
            if _ACCESS.search(before):
                best = None
            else:
                best = best._replace(initialisers=mark.start())
                break
    if depth > 0:
        return Head(Opens.DATA)
    if best and operator and best.name.endswith("_" * len(operator[0])):
        return best._replace(name=best.name[: -len(operator[0])] + " ".join(operator[0].split()))
    return best


def _candidate(plain: str, opening: int, closing: int) -> Head | None:
    inside = plain[opening + 1 : closing - 1]
    if inside.lstrip().startswith("*"):  # it returns a pointer to a function or an array
        inner = find_function(" " * (opening + 1) + inside)
        return inner if inner and inner.opens is Opens.FUNCTION else None
    before = plain[max(0, opening - 300) : opening]
    if wrapped := re.search(r"\(\s*(\w+)\s*\)\s*$", before[-80:]):  # int (isalpha)(int c)
        return Head(Opens.FUNCTION, wrapped[1], opening - len(wrapped[0]), (opening, closing))
    match = _NAME_BACKWARDS.match(before[::-1])
    if not match:
        return None
    name = "".join(match[1][::-1].split())
    if _ANNOTATION.fullmatch(name):
        return None
    return Head(Opens.FUNCTION, name, opening - match.end(), (opening, closing))
