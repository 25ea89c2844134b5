"""A fitted classifier as a model folder: int8 ONNX, its vocabulary, and what each extension claims."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper, parser
from torch import Tensor, nn

from defectbot.core.files import write_atomically
from defectbot.core.tree import CPP_SUFFIXES
from defectbot.identify.catalogue import CONFIG_FILE, CPP, OTHER, C, Catalogue, Language
from defectbot.identify.model import NETWORK_FILE, VOCABULARY_FILE
from defectbot.training.export import OPSET, require_shippable
from defectbot.training.filetypes.fitting import load_fitted, targets_of
from defectbot.training.filetypes.linguist import Linguist, extension_of
from defectbot.training.filetypes.samples import Splits

MIN_FILES_OF_AN_EXTENSION = 15
CONFUSED_FROM = 0.05
_MIN_MISTAKES = 3

# The first layer stays in int8, and only the rows that a file uses are expanded.
_GRAPH = """
<ir_version: 8, opset_import: ["": %d]>
filetypes (int64[n] entries, float[n] weights) => (float[m] outputs) {
    rows = Gather(table, entries)
    expanded = Cast<to = 1>(rows)
    row_scales = Gather(scales, entries)
    scaled = Mul(weights, row_scales)
    summed = MatMul(scaled, expanded)
    first = Add(summed, bias)
    product = MatMul(first, hidden_weights)
    second = Add(product, hidden_bias)
    active = Relu(second)
    scores = MatMul(active, output_weights)
    logits = Add(scores, output_bias)
    leanings = Gather(cpp_weights, entries)
    leaning = MatMul(weights, leanings)
    cpp_odds = Add(leaning, cpp_bias)
    outputs = Concat<axis = 0>(logits, cpp_odds)
}"""


def export(splits: Splits, linguist: Linguist, work: Path, folder: Path) -> None:
    fitted = load_fitted(work)
    targets = targets_of(splits.validation, splits)
    network = _to_onnx(fitted, _temperature(fitted["validation"], targets))
    require_shippable(network)
    labels = [*splits.languages, OTHER]
    answers = [labels[index] for index in fitted["validation"].argmax(1).tolist()]
    groups = confusion_groups([sample.language for sample in splits.validation], answers)
    write_atomically(folder / NETWORK_FILE, network)
    write_atomically(folder / VOCABULARY_FILE, fitted["vocabulary"].numpy().astype("<u4").tobytes())
    write_atomically(folder / CONFIG_FILE, _catalogue(splits, linguist, groups).to_json().encode())
    print(f"{len(splits.languages)} languages in {len(network):,} bytes")


def confusion_groups(truths: Sequence[str], answers: Iterable[str]) -> dict[str, set[str]]:
    """Each language's partners. They are not chained, or one group would swallow all that use braces."""
    sizes = Counter(truths)
    groups = defaultdict(set)
    for (truth, answer), mistakes in Counter(zip(truths, answers, strict=True)).items():
        is_frequent = mistakes >= _MIN_MISTAKES and mistakes > CONFUSED_FROM * sizes[truth]
        if is_frequent and truth != answer and OTHER not in (truth, answer):
            groups[truth].add(answer)
            groups[answer].add(truth)
    return groups


def _temperature(logits: Tensor, targets: Tensor) -> float:
    return min(
        (tenths / 10 for tenths in range(5, 40)),
        key=lambda each: float(nn.functional.cross_entropy(logits / each, targets)),
    )


def _to_onnx(fitted: Mapping[str, Any], temperature: float) -> bytes:
    state = fitted["network"]
    scales = state["table.weight"].abs().amax(1).clamp(min=1e-8) / 127
    tensors = {
        "table": (state["table.weight"] / scales[:, None]).round().to(torch.int8),
        "scales": scales,
        "bias": state["bias"],
        "hidden_weights": state["layers.0.weight"].T,
        "hidden_bias": state["layers.0.bias"],
        "output_weights": state["layers.1.weight"].T / temperature,
        "output_bias": state["layers.1.bias"] / temperature,
        "cpp_weights": fitted["second stage"][:-1, None],
        "cpp_bias": fitted["second stage"][-1:],
    }
    model = parser.parse_model(_GRAPH % OPSET)
    for name, tensor in tensors.items():
        model.graph.initializer.append(numpy_helper.from_array(np.ascontiguousarray(tensor.numpy()), name))
    onnx.checker.check_model(model)
    content: bytes = model.SerializeToString()
    return content


def _catalogue(splits: Splits, linguist: Linguist, groups: Mapping[str, set[str]]) -> Catalogue:
    seen = Counter((each.language, extension_of(each.path)) for each in (*splits.train, *splits.test))
    languages = {}
    for name in splits.languages:
        fields, listed = linguist.languages[name], linguist.extensions(name)
        common = [each for each in listed[1:] if seen[name, each] >= MIN_FILES_OF_AN_EXTENSION]
        common.sort(key=lambda each: (each == "h", -seen[name, each]))
        languages[name] = Language(
            [*listed[:1], *common],
            fields["type"] == "programming",
            fields.get("interpreters", []),
            sorted(groups.get(name, ())),
        )
    claims = {"h": [C, CPP, "Objective-C"]}
    for name, language in languages.items():
        more = [each[1:] for each in (*CPP_SUFFIXES, ".hh", ".hxx") if name == CPP and each.islower()]
        for extension in (*language.extensions, *more):
            if linguist.usual_language(extension) == name:
                others = linguist.by_extension[extension]
                claims[extension] = [name, *(each for each in others if each != name and each in languages)]
    names = sorted(name for name in linguist.by_file_name if extension_of(name) in claims)
    return Catalogue(languages, dict(sorted(claims.items())), names)
