"""What lowering needs to know of a callee, which its declaration alone tells."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from defectbot.core.types import TypeKind


@dataclass(frozen=True)
class Summary:
    """The effects of one function. The defaults describe a callee that nothing is known about."""

    declared: bool = False
    """It is a function and not an unseen macro, so it evaluates its arguments."""
    library: bool = False
    """It belongs to the standard library, so it leaves the project's own data alone."""
    never_returns: bool = False
    result: TypeKind = TypeKind.UNKNOWN
    by_value: frozenset[int] | None = None
    """In C++, the arguments (from 0) that no overload takes by reference. None when unknown."""
    variadic_from: int | None = None
    dereferences: frozenset[int] = frozenset()
    """Arguments that must not be null."""

    def takes_by_value(self, argument: int) -> bool:
        is_variadic = self.variadic_from is not None and argument >= self.variadic_from
        return is_variadic or argument in (self.by_value or ())


@dataclass(frozen=True)
class FunctionHints:
    """The `functions:` section of the configuration, which overrides what is inferred."""

    never_return: frozenset[str] = frozenset()
    may_return_null: frozenset[str] = frozenset()
    never_null: frozenset[str] = frozenset()
    allocators: Mapping[str, str] = field(default_factory=dict)
    takes_ownership: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def names(self) -> frozenset[str]:
        lists = self.never_return, self.may_return_null, self.never_null, self.takes_ownership
        return frozenset(self.allocators).union(self.allocators.values(), *lists)

    def canonical(self) -> str:
        lists = self.never_return, self.may_return_null, self.never_null
        return repr(
            [sorted(each) for each in (*lists, self.allocators.items(), self.takes_ownership.items())]
        )
