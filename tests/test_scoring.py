"""Scoring without a fitted network. The round trip is in test_training_model.py."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from training_support import make_site

from defectbot.core.errors import UsageError
from defectbot.core.findings import Evidence, PathContext
from defectbot.core.verdict import Verdict
from defectbot.scoring import score
from defectbot.scoring.config import Decision, ModelConfig
from defectbot.scoring.features import Vocabulary, encode
from defectbot.scoring.model import Model

CONFIG = ModelConfig(
    ("clean", "null-dereference"), ("tested", "in_loop"), 2, {}, {"null-dereference": Decision()}
)


def test_proved_sites_are_certain():
    assert score([make_site(proved=True)]) == [Verdict(1.0, True, True)]


def test_nothing_to_decide_loads_no_numerical_library():
    program = (
        "import sys; from training_support import make_site; from defectbot.scoring import score\n"
        "score([]); score([make_site(proved=True)])\n"
        "print({'numpy', 'onnxruntime', 'torch'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parent, text=True)
        == "set()\n"
    )


def test_features_are_padded_cut_and_ordered_by_the_configuration():
    known, strange = PathContext("VAR", "call", "free"), PathContext("VAR", "cast", "other")
    sites = [
        make_site(contexts=(known,), facts={"in_loop": 1, "newer": 1}),
        make_site(contexts=(strange,) * 3),
    ]
    arrays = encode(sites, Vocabulary(["VAR", "free"], ["call"]), CONFIG)
    assert arrays["contexts"].tolist() == [[[2, 2, 3], [0, 0, 0]], [[2, 1, 1], [2, 1, 1]]]
    assert arrays["facts"].tolist() == [[0, 1], [0, 0]]


@pytest.mark.parametrize(
    ("margin", "expected"), [(-1e6, (False, False)), (0.0, (True, False)), (1e6, (True, True))]
)
def test_thresholds_apply_to_the_calibrated_confidence(margin, expected):
    verdict = Decision(intercept=1.0, report=0.7, block=0.9).verdict(margin)
    assert (verdict.reportable, verdict.confident) == expected


def test_absent_thresholds_are_never_reached():
    assert Decision().verdict(1e6) == Verdict(1.0, False, False)


def test_configuration_survives_json():
    assert ModelConfig.from_json(CONFIG.to_json()) == CONFIG


def test_missing_model_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"model\.onnx is missing"):
        Model.load(tmp_path)


@pytest.mark.parametrize(("path", "blocks"), [(None, True), ("lib.c", False)])
def test_the_model_never_blocks_on_what_it_read_in_a_callee(monkeypatch, path, blocks):
    monkeypatch.setattr(Model, "margins", lambda self, sites: [99.0])
    site = replace(make_site(), rule="null-dereference", evidence=(Evidence(1, 1, 1, "null", path),))
    assert score([site]) == [Verdict(1.0, True, blocks)]
