"""A model folder, loaded into onnxruntime."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from defectbot.core.device import Device
from defectbot.core.findings import Site
from defectbot.core.verdict import Verdict
from defectbot.scoring import PROVED
from defectbot.scoring.config import CLEAN, ModelConfig
from defectbot.scoring.features import Vocabulary, encode
from defectbot.scoring.session import Session, read_model_file

# On a CPU a batch saves no time, and its size would show in the last digits of a score.
BATCH_SIZES = {Device.CPU: 1, Device.CUDA: 256}
NETWORK_FILE = "model.onnx"
VOCABULARY_FILE = "vocabulary.json"
CONFIG_FILE = "config.json"


class Model:
    def __init__(
        self, network: bytes, vocabulary: Vocabulary, config: ModelConfig, device: Device = Device.CPU
    ) -> None:
        self.vocabulary = vocabulary
        self.config = config
        self.session = Session(network, device)

    @classmethod
    def load(cls, folder: Traversable, device: Device = Device.CPU) -> Model:
        return cls(
            read_model_file(folder, NETWORK_FILE),
            Vocabulary.from_json(read_model_file(folder, VOCABULARY_FILE).decode()),
            ModelConfig.from_json(read_model_file(folder, CONFIG_FILE).decode()),
            device,
        )

    def margins(self, sites: Sequence[Site]) -> list[float]:
        """The log odds of each site's rule against clean, before calibration."""
        margins: list[float] = []
        size = BATCH_SIZES[self.session.device]
        for start in range(0, len(sites), size):
            inputs = encode(sites[start : start + size], self.vocabulary, self.config)
            clean = self.config.labels.index(CLEAN)
            rows = zip(self.session.run(inputs), inputs["rule"], strict=True)
            margins += [float(logits[rule] - logits[clean]) for logits, rule in rows]
        return margins

    def verdicts(self, sites: Sequence[Site]) -> list[Verdict]:
        margins = iter(self.margins([site for site in sites if not site.proved]))
        return [PROVED if site.proved else self._verdict(site, next(margins)) for site in sites]

    def verdict(self, site: Site) -> Verdict:
        return self.verdicts([site])[0]

    def reasons(self, site: Site) -> tuple[dict[str, float], list[float]]:
        """The probability of each class before calibration, and the attention on each context."""
        inputs = encode([site], self.vocabulary, self.config)
        odds = [math.exp(logit) for logit in self.session.run(inputs)[0].tolist()]
        classes = {label: each / sum(odds) for label, each in zip(self.config.labels, odds, strict=True)}
        return classes, self.session.run(inputs, 1)[0].tolist()

    def _verdict(self, site: Site, margin: float) -> Verdict:
        verdict = self.config.rules[site.rule].verdict(margin)
        # A summary ignores the caller's arguments, so one wrong summary would block at every call.
        rests_on_a_summary = any(step.path for step in site.evidence)
        return replace(
            verdict,
            reportable=verdict.reportable or site.evident,
            confident=verdict.confident and not rests_on_a_summary,
        )


@cache
def shipped_model(device: Device) -> Model:
    return Model.load(files("defectbot.models") / "defects", device)
