"""The functions that a pointer is given in one file."""

from __future__ import annotations

import re
from collections.abc import Callable

from defectbot.core.naming import unqualified
from defectbot.core.types import Record
from defectbot.syntax.outline import Outline

_CAST = r"(?:\([^()]*\)\s*)?&?"


def targets_of(name: str, outline: Outline, record: Callable[[str], Record | None]) -> list[str]:
    """Those it is initialised with or, failing that, assigned. `*table::member` is a global's member."""
    table, pointer = name.lstrip("*").rpartition("::")[0], unqualified(name)
    if table and name.startswith("*") and (listed := _in_initialiser(table, pointer, outline, record)):
        return listed
    if not pointer or pointer not in outline.code:
        return []
    given = rf"{re.escape(pointer)}\s*(?:\)\s*\([^()]*\)\s*)?=\s*{_CAST}([A-Za-z_]\w*)\s*[;,}}]"
    matches = [
        each for each in re.finditer(given, outline.code) if not outline.code[each.start() - 1].isalnum()
    ]
    functions = outline.contents.functions
    defaults = [each for each in matches if not any(f.body < each.start() < f.end for f in functions)]
    return list(dict.fromkeys(each[1] for each in defaults or matches))


def _in_initialiser(
    table: str, member: str, outline: Outline, record: Callable[[str], Record | None]
) -> list[str]:
    """An initialiser that lists its members by position."""
    found = (
        re.search(rf"\b{re.escape(table)}\s*=\s*\{{([^;{{}}=]*)\}}", outline.code)
        if table in outline.code
        else None
    )
    type_names = re.findall(r"\w+", outline.code[max(found.start() - 80, 0) : found.start()]) if found else []
    declared = record(type_names[-1]) if type_names else None
    if not found or not declared:
        return []
    values = dict(zip((each.name for each in declared.members), found[1].split(","), strict=False))
    return re.findall(rf"^\s*{_CAST}([A-Za-z_]\w*)\s*$", values.get(member, ""))
