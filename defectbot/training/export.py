"""A fitted network as a model folder: ONNX in float and int8, calibrated with the int8 file."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from defectbot.core.errors import UsageError
from defectbot.core.files import write_atomically
from defectbot.scoring.features import encode
from defectbot.scoring.model import CONFIG_FILE, NETWORK_FILE, VOCABULARY_FILE, Model
from defectbot.training.calibration import decide
from defectbot.training.fitting import Fitted, load_fitted
from defectbot.training.labels import Source
from defectbot.training.names import RULES, Variant, family_of
from defectbot.training.network import Explained
from defectbot.training.rows import Row
from defectbot.training.tables import markdown_table

FLOAT_FILE = "float.onnx"
MAX_BYTES = 5_000_000
OPSET = 17
MIN_QUANTISED_WEIGHTS = 512
"""Rounding a smaller matrix would cost accuracy and save nothing."""


def variant_folder(work: Path, variant: Variant) -> Path:
    return work / "export" / variant


def export(
    rows: Sequence[Row],
    variant: Variant,
    work: Path,
    model_folder: Path,
    report_precision: Mapping[str, float],
    block_precision: Mapping[str, float],
) -> None:
    """Writes the variant under `work`, and the full model to `model_folder` too."""
    fitted = load_fitted(work, variant)
    float_network = to_onnx(fitted, rows[0])
    int8_network = quantised(float_network)
    require_shippable(int8_network)

    model = Model(int8_network, fitted.vocabulary, fitted.config)
    audited = [r for r in rows if r.split == "validation" and r.source is Source.AUDIT and not r.site.proved]
    margins = list(zip(model.margins([row.site for row in audited]), audited, strict=True))
    scored = {rule: [(m, row.defect) for m, row in margins if row.site.rule == rule] for rule in RULES}
    decisions = {}
    for rule in RULES:
        kindred = [
            pair
            for other in RULES
            if other != rule and family_of(other) == family_of(rule)
            for pair in scored[other]
        ]
        decisions[rule] = decide(rule, scored[rule], report_precision[rule], block_precision[rule], kindred)

    files = {
        NETWORK_FILE: int8_network,
        VOCABULARY_FILE: fitted.vocabulary.to_json().encode(),
        CONFIG_FILE: replace(fitted.config, rules=decisions).to_json().encode(),
    }
    for name, content in (files | {FLOAT_FILE: float_network}).items():
        write_atomically(variant_folder(work, variant) / name, content)
    if variant is Variant.FULL:
        for name, content in files.items():
            write_atomically(model_folder / name, content)

    print(f"{variant}: {len(int8_network):,} bytes in int8, {len(float_network):,} in float\n")
    table = [
        (
            rule,
            each.audited_sites,
            each.slope,
            each.intercept,
            *("never" if t is None else t for t in (each.report, each.block)),
        )
        for rule, each in decisions.items()
    ]
    print(markdown_table(("Rule", "Audited sites", "Slope", "Intercept", "Report", "Block"), table))


def require_shippable(network: bytes) -> None:
    if len(network) > MAX_BYTES:
        raise UsageError(f"the int8 model takes {len(network):,} bytes; at most {MAX_BYTES:,} may ship")


def to_onnx(fitted: Fitted, example: Row) -> bytes:
    inputs = encode([example.site] * 2, fitted.vocabulary, fitted.config)
    buffer = io.BytesIO()
    # The newer exporter needs onnxscript, and writes local paths into the file.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Explained(fitted.network).eval(),
            tuple(map(torch.from_numpy, inputs.values())),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=["logits", "attention"],
            dynamic_axes={name: {0: "sites"} for name in (*inputs, "logits", "attention")},
            opset_version=OPSET,
            dynamo=False,
        )
    return buffer.getvalue()


def quantised(float_network: bytes) -> bytes:
    """Stores each large matrix in int8 with a scale for each row. Activations stay in float."""
    model = onnx.load_from_string(float_network)
    graph = model.graph
    for tensor in list(graph.initializer):
        weights = numpy_helper.to_array(tensor)
        if weights.ndim < 2 or weights.size < MIN_QUANTISED_WEIGHTS:
            continue
        name = tensor.name
        rows = weights.reshape(len(weights), -1)
        scales = np.maximum(np.abs(rows).max(axis=1), 1e-8) / np.float32(127)
        rounded = np.round(rows / scales[:, None]).astype(np.int8).reshape(weights.shape)
        tensor.CopyFrom(numpy_helper.from_array(rounded, f"{name}.int8"))
        graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
        graph.node.insert(
            0, helper.make_node("DequantizeLinear", [f"{name}.int8", f"{name}.scales"], [name], axis=0)
        )
    onnx.checker.check_model(model)
    content: bytes = model.SerializeToString()
    return content
