"""A model's `config.json`: its inputs and outputs, and how its scores become verdicts."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from defectbot.core.verdict import Verdict

CLEAN = "clean"


@dataclass(frozen=True)
class Decision:
    """One rule's calibration and thresholds. A threshold of None is never reached."""

    slope: float = 1.0
    intercept: float = 0.0
    report: float | None = None
    block: float | None = None
    audited_sites: int = 0
    """How many verdicts the other fields rest on."""

    def confidence(self, margin: float) -> float:
        # The logistic function, in a form that cannot overflow.
        return (1 + math.tanh((self.slope * margin + self.intercept) / 2)) / 2

    def verdict(self, margin: float) -> Verdict:
        confidence = self.confidence(margin)
        return Verdict(
            confidence,
            reportable=self.report is not None and confidence >= self.report,
            confident=self.block is not None and confidence >= self.block,
        )


@dataclass(frozen=True)
class ModelConfig:
    labels: tuple[str, ...]
    """The network's classes, in order: clean, then the rules."""
    facts: tuple[str, ...]
    max_contexts: int
    sizes: Mapping[str, int]
    rules: Mapping[str, Decision]

    @classmethod
    def from_json(cls, text: str) -> ModelConfig:
        data = json.loads(text)
        decisions = {rule: Decision(**fields) for rule, fields in data["rules"].items()}
        return cls(
            tuple(data["labels"]), tuple(data["facts"]), data["max_contexts"], data["sizes"], decisions
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"
