"""A project's configuration, once it has been read and checked."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from defectbot.core.findings import Severity
from defectbot.core.summary import FunctionHints

ANY_LANGUAGE = "any"
OFF_BY_DEFAULT = ("code-as-image",)


@dataclass(frozen=True)
class RuleSetting:
    """What the project chose for one rule. None leaves the choice to the default."""

    severity: Severity | None = None
    min_confidence: float | None = None

    def overridden_by(self, later: RuleSetting) -> RuleSetting:
        return RuleSetting(
            self.severity if later.severity is None else later.severity,
            self.min_confidence if later.min_confidence is None else later.min_confidence,
        )


@dataclass(frozen=True)
class Override:
    paths: Container[str]
    rules: Mapping[str, RuleSetting]


@dataclass(frozen=True)
class Settings:
    """Paths given to the methods are relative to the project's root and use `/`."""

    rules: Mapping[str, RuleSetting] = field(default_factory=dict)
    exclude: Container[str] = frozenset()
    overrides: tuple[Override, ...] = ()
    hints: FunctionHints = field(default_factory=FunctionHints)
    extensions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further languages that an extension may hold."""
    fixtures: Container[str] | None = None
    """Files that are mislabelled on purpose. None stands for the usual folders."""
    risk_model: str | None = None

    def excludes(self, path: str) -> bool:
        return path in self.exclude

    def is_off(self, rule: str, path: str) -> bool:
        return self.for_rule(rule, path).severity is Severity.OFF

    def for_rule(self, rule: str, path: str) -> RuleSetting:
        setting = self.rules.get(rule, RuleSetting())
        for override in self.overrides:
            if rule in override.rules and path in override.paths:
                setting = setting.overridden_by(override.rules[rule])
        if rule in OFF_BY_DEFAULT and setting == RuleSetting():
            return RuleSetting(Severity.OFF)
        return setting
