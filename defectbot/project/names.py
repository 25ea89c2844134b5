"""Answers questions about names from the declarations that one file can see."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from defectbot.core.naming import unqualified
from defectbot.core.summary import FunctionHints, Summary
from defectbot.core.types import Member, Record, TypeKind
from defectbot.project.library import library
from defectbot.syntax.declarations import Prototype, prototype
from defectbot.syntax.outline import Contents, Outline
from defectbot.syntax.records import RecordText, data_members

_SAYS_NEVER_RETURNS = re.compile(r"(?i)no_?return|\w_noret\b|\b__dead2?\b|never_returns")
_NOT_A_REAL_VALUE = re.compile(r"(?i)max|count|last|num|total|end$|invalid|unknown|undefined|none|sentinel")


class VisibleNames:
    def __init__(self, outlines: Sequence[Outline], hints: FunctionHints, is_c: bool) -> None:
        self._is_c = is_c
        self._records: dict[str, Record | None] = {}
        self._prototypes: dict[str, list[Prototype]] = {}
        self._outlines = outlines
        self._hints = hints
        self._kinds: dict[str, TypeKind] = {}
        self._enumerators: dict[str, tuple[bool, int | None]] = {}
        self._summaries: dict[str, Summary] = {}

    @cached_property
    def _contents(self) -> list[Contents]:
        return [outline.contents for outline in self._outlines]

    def type_kind(self, name: str) -> TypeKind:
        if name not in self._kinds:
            self._kinds[name] = TypeKind.UNKNOWN  # the answer for a typedef that leads back to itself
            self._kinds[name] = self._resolve_type(name)
        return self._kinds[name]

    def _resolve_type(self, name: str) -> TypeKind:
        scope, _, last = name.rpartition("::")
        if known := library().type_kind(last):
            return known
        if scope.startswith("std") or "<" in scope:
            return TypeKind.SCALAR if last in ("size_type", "difference_type") else TypeKind.CLASS
        kinds = {
            meaning if isinstance(meaning, TypeKind) else self.type_kind(meaning)
            for contents in self._contents
            for meaning in contents.types.get(last, ())
            if meaning != last
        }
        return kinds.pop() if len(kinds) == 1 else TypeKind.UNKNOWN

    def enumerator(self, name: str) -> tuple[bool, int | None]:
        if name not in self._enumerators:
            values = {
                contents.enumerators[name] for contents in self._contents if name in contents.enumerators
            }
            self._enumerators[name] = bool(values), next(iter(values)) if len(values) == 1 else None
        return self._enumerators[name]

    def is_exhaustive(self, labels: Collection[str]) -> bool:
        names = {unqualified(label) for label in labels}
        return any(
            names <= members and all(_NOT_A_REAL_VALUE.search(name) for name in members - names)
            for contents in self._contents
            if names <= contents.enumerators.keys()
            for members in contents.enumerations
        )

    def record(self, name: str) -> Record | None:
        if name not in self._records:
            self._records[name] = self._read_record(name)
        return self._records[name]

    def record_text(self, name: str) -> RecordText | None:
        found = (
            [each for contents in self._contents for each in contents.records.get(name, ())] if name else []
        )
        tags = {each for each in found if isinstance(each, str) and each != name}
        found += [
            each for tag in tags for contents in self._contents for each in contents.records.get(tag, ())
        ]
        texts = {(id(each.code), each.start): each for each in found if isinstance(each, RecordText)}
        return next(iter(texts.values())) if len(texts) == 1 else None

    def _read_record(self, name: str) -> Record | None:
        text = self.record_text(name)
        if text is None or re.search(r"\bunion\b", text.head):
            return None
        members = tuple(
            Member(name, meaning if isinstance(meaning, TypeKind) else self.type_kind(meaning), has_default)
            for name, meaning, has_default in data_members(text.body_in_every_build)
        )
        has_base = bool(re.search(r"(?<!:):(?!:)[^:]*\w\s*$", text.head.rpartition("struct")[2]))
        has_constructor = bool(re.search(rf"\b{re.escape(name)}\s*\(", text.body))
        return Record(members, has_base or has_constructor or any(member.has_default for member in members))

    def summary(self, name: str) -> Summary:
        if name not in self._summaries:
            summary = self._inferred(name)
            if {name, unqualified(name)} & self._hints.never_return:
                summary = replace(summary, never_returns=True)
            self._summaries[name] = summary
        return self._summaries[name]

    def prototypes(self, name: str) -> list[Prototype]:
        if name not in self._prototypes:
            last = "" if name.startswith("*") else unqualified(name)
            texts = {
                text: None for contents in self._contents for text in contents.declarations.get(last, ())
            }
            self._prototypes[name] = [found for text in texts if (found := prototype(text, last))]
        return self._prototypes[name]

    def is_virtual(self, name: str) -> bool:
        return any("virtual" in each.before or "override" in each.after for each in self.prototypes(name))

    def is_constant_argument(self, name: str, index: int) -> bool:
        declared = ["".join(each.parameters[index : index + 1]) for each in self.prototypes(name)]
        return bool(declared) and all(re.search(r"\bconst\b.*\*", text) for text in declared)

    def _inferred(self, name: str) -> Summary:
        prototypes = (
            []
            if name.startswith(("std::", "new(")) or (name in ("new", "delete") and not self._is_c)
            else self.prototypes(name)
        )
        # In C++ a namesake is a method or an overload. In C it is the library's, or stands in for it.
        is_own = not name.startswith("::") and any(
            not self._is_c or "&" in "".join(each.parameters) for each in prototypes
        )
        is_own |= name in self._outlines[0].contents.definitions
        if not is_own and (standard := library().summary(name)):
            return standard
        if not prototypes:
            return Summary()
        marked = [bool(_SAYS_NEVER_RETURNS.search(f"{each.before} {each.after}")) for each in prototypes]
        is_variadic = [bool(each.parameters) and each.parameters[-1] == "..." for each in prototypes]
        results = {self.result_kind(each.before) for each in prototypes}
        longest = max(len(each.parameters) for each in prototypes)
        return Summary(
            declared=True,
            never_returns=all(marked) if name.startswith(".") else any(marked),
            by_value=frozenset(
                index
                for index in range(longest)
                if not any(self._is_reference(each.parameters[index : index + 1]) for each in prototypes)
            ),
            result=results.pop() if len(results) == 1 else TypeKind.UNKNOWN,
            variadic_from=longest - 1 if all(is_variadic) else None,
        )

    def result_kind(self, before_name: str) -> TypeKind:
        written = re.search(r"(?:([\w:]+)\s+|(\*)[\sA-Z_]*?)(?:\w+::)*$", before_name[-200:])
        if not written:
            return TypeKind.UNKNOWN
        return TypeKind.POINTER if written[2] else self.type_kind(written[1])

    def _is_reference(self, parameter: list[str]) -> bool:
        """One that the callee can write through. The list is empty where an overload lacks it."""
        text = "".join(parameter)
        if "&" in text:
            return "&&" in text or "*" in text or "const" not in text
        return any(self.type_kind(word) is TypeKind.REFERENCE for word in re.findall(r"\w+", text)[:1])
