"""A model folder, loaded into onnxruntime."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

import onnxruntime  # type: ignore[import-untyped]

from defectbot.core.errors import UsageError
from defectbot.core.findings import Site
from defectbot.core.verdict import Verdict
from defectbot.scoring import PROVED
from defectbot.scoring.config import CLEAN, ModelConfig
from defectbot.scoring.features import Vocabulary, encode

NETWORK_FILE = "model.onnx"
VOCABULARY_FILE = "vocabulary.json"
CONFIG_FILE = "config.json"


class Model:
    def __init__(self, network: bytes, vocabulary: Vocabulary, config: ModelConfig) -> None:
        self.vocabulary = vocabulary
        self.config = config
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Expands the int8 weights once, rather than fusing them into kernels that round activations too.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])

    @classmethod
    def load(cls, folder: Traversable) -> Model:
        for name in (NETWORK_FILE, VOCABULARY_FILE, CONFIG_FILE):
            if not (folder / name).is_file():
                raise UsageError(f"{folder / name} is missing; `defectbot train export` writes it")
        return cls(
            (folder / NETWORK_FILE).read_bytes(),
            Vocabulary.from_json((folder / VOCABULARY_FILE).read_text(encoding="utf-8")),
            ModelConfig.from_json((folder / CONFIG_FILE).read_text(encoding="utf-8")),
        )

    def margin(self, site: Site) -> float:
        """The log odds of the site's rule against clean, before calibration."""
        # One site a run: rounding would otherwise vary with the size of the batch.
        inputs = encode([site], self.vocabulary, self.config)
        (logits,) = self._session.run(
            None, {each.name: inputs[each.name] for each in self._session.get_inputs()}
        )
        labels = self.config.labels
        return float(logits[0, labels.index(site.rule)] - logits[0, labels.index(CLEAN)])

    def verdict(self, site: Site) -> Verdict:
        if site.proved:
            return PROVED
        verdict = self.config.rules[site.rule].verdict(self.margin(site))
        return replace(verdict, reportable=True) if site.evident else verdict


@cache
def shipped_model() -> Model:
    return Model.load(files("defectbot.models") / "defects")
