"""The questions that the flow asks about a call. `project` answers them, reading definitions on demand."""

from __future__ import annotations

from typing import Protocol

from defectbot.core.effects import Acquisition, Handling, NullArgument, Output, Result
from defectbot.core.summary import Summary
from defectbot.ir.steps import Call

RESULT = -1
"""Stands for the result, or in `handling` for the receiver, where an argument's index is expected."""


class Callees(Protocol):
    def summary(self, name: str) -> Summary:
        """What the declaration says. This alone is free."""

    def never_returns(self, call: Call) -> bool: ...

    def result(self, call: Call) -> Result: ...

    def acquisition(self, call: Call, index: int) -> Acquisition: ...

    def handling(self, call: Call, index: int) -> Handling: ...

    def release(self, call: Call, index: int) -> Handling:
        """`handling`, with no trouble taken over a callee that releases nothing."""

    def null_argument(self, call: Call, index: int) -> NullArgument: ...

    def output(self, call: Call, index: int) -> Output: ...
