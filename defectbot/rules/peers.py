"""How the other calls of a function treat its result. What most callers do is likely what it needs."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from defectbot.core.errors import Unanalysable
from defectbot.core.naming import words_of
from defectbot.ir.steps import Call
from defectbot.rules.body import Body

MAX_PEERS = 60
_TAKER = re.compile(r"([\w.>\[\]*-]+)\s*=\s*(?:\([^()]*\)\s*|\w+<[^<>]*>\s*\(\s*)?[\w.>:-]*$")
_IN_A_TEST = re.compile(r"(?:\b(?:if|while|\w*(?i:assert|check)\w*)\s*\(|&&|\|\|)[^;{}]*$")
_BEFORE_A_USE = r"(!|==|!=|&&|\|\||\b(?:if|while|[A-Z_]{2,}|\w*assert\w*)\s*\(|return)?\s*"
_AFTER_A_USE = r"\s*(->|\[|==|!=|\?|&&|\|\|)?"
_RELEASING_WORDS = "free|destroy|delete|release|unref|close|dispose"


class Peers(NamedTuple):
    checked: int
    unchecked: int

    @property
    def share_checked(self) -> float:
        return self.checked / (self.checked + self.unchecked or 1)


def null_checks(body: Body, call: Call, defining_path: str | None) -> Peers:
    """Counted in this file and in the callee's own. A result that is only passed on counts for neither."""
    name = body.callee_name(call)
    codes = [body.code]
    if defining_path and defining_path != body.unit.path:
        with suppress(Unanalysable):
            codes.append(body.unit.project.files.outline(defining_path).code)
    verdicts = [
        _is_checked(code, match)
        for code in codes
        for match in _calls_of(name, code)[:MAX_PEERS]
        if code is not body.code or match.start() != body.offset(call.token)
    ]
    return Peers(verdicts.count(True), verdicts.count(False))


def _calls_of(name: str, code: str) -> list[re.Match[str]]:
    found = re.finditer(rf"{re.escape(name)}\s*\(", code) if name else ()
    return [
        match for match in found if not (code[match.start() - 1].isalnum() or code[match.start() - 1] == "_")
    ]


def _is_checked(code: str, call: re.Match[str]) -> bool | None:
    before, after = code[max(call.start() - 100, 0) : call.start()], code[call.end() : call.end() + 400]
    statement, _, following = after.partition(";")
    if re.match(r"[^()]*(\([^()]*\)[^()]*)*\)\s*->", statement):
        return False
    test = _IN_A_TEST.search(before)
    if test and (test[0].count("(") > test[0].count(")") or test[0][0] in "&|"):
        return True
    taker = _TAKER.search(before)
    if not taker:
        return None
    use = re.search(
        rf"{_BEFORE_A_USE}(?<![\w.>]){re.escape(taker[1].lstrip('*'))}\b{_AFTER_A_USE}", following
    )
    if use is None or (use[1] == "return" and not use[2]):
        return None
    return use[2] not in ("->", "[") and bool(use[1] or use[2])


def has_a_releaser(body: Body, name: str) -> bool:
    """Whether the file releases things of the family that a name such as `widget_new` makes."""
    family = re.fullmatch(r"(\w{3,}?)_?(?i:new|create|alloc|dup|open)(_\w+)?", name)
    if not family or len(words_of(name)) < 2:
        return False
    return bool(re.search(rf"{family[1]}_?(?i:{_RELEASING_WORDS})\w*\s*\(", body.code))


def share_released(body: Body, call: Call) -> float | None:
    """Of the file's other calls that put the result in a variable, the share that go on to release it."""
    verdicts = []
    for match in _calls_of(body.callee_name(call), body.code)[:MAX_PEERS]:
        taker = _TAKER.search(body.code[max(match.start() - 100, 0) : match.start()])
        if taker and match.start() != body.offset(call.token) and taker[1].lstrip("*").isidentifier():
            rest = body.code[match.end() : match.end() + 4000].partition("\n}")[0]
            verdicts.append(
                bool(re.search(rf"(?i:{_RELEASING_WORDS})[\w\s(&\[\]]*\b{taker[1].lstrip('*')}\b", rest))
            )
    return sum(verdicts) / len(verdicts) if verdicts else None
