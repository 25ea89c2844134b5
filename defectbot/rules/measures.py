"""Facts that every rule gives the model, and the scale they share."""

from __future__ import annotations

import math
import re

from defectbot.ir.values import Place
from defectbot.rules.body import Body
from defectbot.rules.rule import Facts

_TEST_CODE = re.compile(r"(?i)(^|[/_-])(unit_?)?(tests?|testsuite|examples?|samples?|demos?)[/_.-]")
_EXCUSE = re.compile(
    r"(?i)silence|suppress|\bwarning|compiler|\bgcc|unused|ignore|deliberate|intention|on purpose|\bleak"
    r"|dummy|just in case|safety|defensive|paranoi|not reached|never happen|can't happen"
)
_STATUS_NAME = re.compile(
    r"(?i)^(r[cv]?|ret\w*|res(ult)?|e|err\w*|status|stat|ok|success|hr)\d?$|_(ret|rc|err|status)$"
)


def scaled(count: int, large: int) -> float:
    """A count on a logarithmic scale that reaches 1 at `large`."""
    return min(math.log1p(max(count, 0)) / math.log1p(large), 1.0)


def is_short_lived(body: Body) -> bool:
    """A test or a small tool, whose failure is likely the end of its process."""
    return bool(_TEST_CODE.search(body.unit.path)) or "main" in body.unit.outline.contents.definitions


def _only_main_calls_it(body: Body) -> bool:
    """Then its failure is likely the end of the process."""
    functions, name = body.unit.outline.contents.functions, body.function.region.name
    if "main" not in body.unit.outline.contents.definitions:
        return False
    return {each.name for each in functions if name in body.code[each.body : each.end]} == {"main"}


def _comment_excuses(body: Body, offset: int) -> bool:
    """A comment on the line, or on one of the two above it, says that it is meant."""
    text = body.unit.text
    start, end = offset, text.find("\n", offset)
    for _ in range(3):
        start = max(text.rfind("\n", 0, start), 0)
    return any(not body.code[start + match.start()].strip() for match in _EXCUSE.finditer(text[start:end]))


def general_facts(body: Body, place: Place, offset: int) -> Facts:
    variable, region = place.variable, body.function.region
    return {
        "c++": body.function.cpp,
        "test-code": bool(_TEST_CODE.search(body.unit.path)),
        "file-has-main": "main" in body.unit.outline.contents.definitions,
        "only-main-calls-it": _only_main_calls_it(body),
        "comment-excuses": _comment_excuses(body, offset),
        "static-function": "static" in region.prefix,
        "function-size": scaled(body.code.count("\n", region.body, region.end), 1000),
        f"variable-{variable.storage}": 1,
        f"type-{variable.kind}": 1,
        "variable-is-member": bool(place.path),
        "variable-is-status": bool(_STATUS_NAME.search(variable.name)),
    }
