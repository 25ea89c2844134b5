"""What every rule consists of."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from defectbot.core.findings import Evidence, Severity
from defectbot.ir.values import Place
from defectbot.rules.body import Body

Facts = dict[str, float]


@dataclass
class Proposal:
    """A site as one configuration of a function shows it."""

    token: int
    place: Place
    variable: str
    """What the message calls the place."""
    message: str
    label: str
    evidence: list[Evidence]
    proved: bool
    facts: Facts
    roles: dict[int, str]
    """The other tokens that path contexts should start from."""
    evident: bool = False
    offset: int | None = None
    """Where it is reported, if not at its token."""
    removable: bool = False


@dataclass(frozen=True)
class Rule:
    name: str
    cwe: int | None
    summary: str
    hint: str
    documentation: str
    default_severity: Severity
    propose: Callable[[Body], Iterable[Proposal]]
    needs_every_configuration: bool = False
