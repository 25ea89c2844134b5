"""Answers questions about names from the declarations that one file can see."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from defectbot.core.summary import FunctionHints, Summary
from defectbot.core.types import TypeKind
from defectbot.project.library import library
from defectbot.syntax.declarations import Prototype, prototype
from defectbot.syntax.outline import Contents, Outline

_SAYS_NEVER_RETURNS = re.compile(r"(?i)no_?return|\w_noret\b|\b__dead2?\b|never_returns")
_NOT_A_REAL_VALUE = re.compile(r"(?i)max|count|last|num|total|end$|invalid|unknown|undefined|none|sentinel")


class VisibleNames:
    def __init__(self, outlines: Sequence[Outline], hints: FunctionHints) -> None:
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

    def summary(self, name: str) -> Summary:
        if name not in self._summaries:
            self._summaries[name] = self._with_hints(name, self._inferred(name))
        return self._summaries[name]

    def prototypes(self, name: str) -> list[Prototype]:
        last = unqualified(name)
        texts = {text: None for contents in self._contents for text in contents.declarations.get(last, ())}
        return [found for text in texts if (found := prototype(text, last))]

    def _inferred(self, name: str) -> Summary:
        prototypes = [] if name.startswith("std::") else self.prototypes(name)
        # A namesake that takes a reference is a method or an overload, not the library's function.
        is_own = any("&" in parameter for each in prototypes for parameter in each.parameters)
        if not is_own and (standard := library().summary(name)):
            return standard
        if not prototypes:
            return Summary()
        marked = [bool(_SAYS_NEVER_RETURNS.search(f"{each.before} {each.after}")) for each in prototypes]
        is_variadic = [bool(each.parameters) and each.parameters[-1] == "..." for each in prototypes]
        results = {self._result_kind(each) for each in prototypes}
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

    def _result_kind(self, declared: Prototype) -> TypeKind:
        written = re.search(r"(?:([\w:]+)\s+|(\*)\s*)(?:\w+::)*$", declared.before[-200:])
        if not written:
            return TypeKind.UNKNOWN
        return TypeKind.POINTER if written[2] else self.type_kind(written[1])

    def _is_reference(self, parameter: list[str]) -> bool:
        """One that the callee can write through. The list is empty where an overload lacks it."""
        text = "".join(parameter)
        if "&" in text:
            return "&&" in text or "*" in text or "const" not in text
        return any(self.type_kind(word) is TypeKind.REFERENCE for word in re.findall(r"\w+", text)[:1])

    def _with_hints(self, name: str, summary: Summary) -> Summary:
        spellings = {name, unqualified(name)}
        if spellings & self._hints.never_return:
            summary = replace(summary, never_returns=True)
        if spellings & self._hints.may_return_null:
            summary = replace(summary, may_return_null=True)
        if spellings & self._hints.never_null:
            summary = replace(summary, may_return_null=False, never_null=True)
        return summary


def unqualified(name: str) -> str:
    return name.rpartition("::")[2].lstrip(".")
