"""Sites that the flow proposes, and the findings and skips that a run reports."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"
    OFF = "off"


class Evidence(NamedTuple):
    """One step of a witness. Lines and columns start at 1, and columns count characters."""

    line: int
    column: int
    length: int
    note: str
    path: str | None = None
    """Set where the step lies in a callee, which may be in another file."""


class PathContext(NamedTuple):
    """Two leaves of a syntax tree and the node types between them."""

    start: str
    path: str
    end: str


@dataclass(frozen=True)
class Site:
    """A place where a defect is possible, with everything that the model may read about it."""

    rule: str
    path: str
    function: str
    variable: str
    line: int
    column: int
    length: int
    message: str
    label: str
    """A few words to print under the faulty use or store."""
    evidence: tuple[Evidence, ...]
    proved: bool
    statement: str
    """The tokens of the faulty statement, free of layout and comments."""
    shape: str
    """`statement` with the function's own variables made anonymous, so that it survives a renaming."""
    facts: Mapping[str, float]
    """What the flow knows, by name, each from 0 to 1. An absent fact is 0."""
    contexts: tuple[PathContext, ...]
    evident: bool = False
    """The witness is plain enough to be reported whatever the model says, though it is no proof."""
    removable: bool = False
    """Deleting its whole line repairs it and keeps the program's behaviour."""
    function_line: int = 0
    """Tells overloads apart."""

    @classmethod
    def of_file(cls, rule: str, path: str, variable: str, message: str, label: str, kind: str) -> Site:
        """One that is about a whole file. `kind` stands for its statement."""
        return cls(rule, path, "", variable, 1, 1, 0, message, label, (), False, kind, kind, {}, ())

    @property
    def subject(self) -> tuple[str, str, int, str, str]:
        """Of the sites that share it, only one is reported."""
        return self.path, self.function, self.function_line, self.rule, self.variable


@dataclass(frozen=True)
class Finding:
    site: Site
    severity: Severity
    confidence: float
    fingerprint: str


@dataclass(frozen=True)
class Skip:
    """Code that was not analysed. `function` is None when that is the whole file."""

    path: str
    function: str | None
    reason: str

    @property
    def message(self) -> str:
        return f"skipped{'' if self.function is None else f' `{self.function}`'}: {self.reason}"
