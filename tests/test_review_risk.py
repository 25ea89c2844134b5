"""What the bot adds when a risk model is configured."""

from pathlib import Path

import pytest
from risk_history import FRAGILE, STABLE, commits, source, write_history

MODEL = (Path(__file__).parent / "stored/risk-1.npz").read_bytes()


@pytest.fixture
def project(site):
    site.origin.git("update-ref", "-d", "refs/heads/main")
    write_history(site.origin, commits())
    site.on_main({".defectbot.yml": "risk-model: risk.npz\n", "risk.npz": MODEL})
    return site


def test_the_summary_says_what_to_review_first_from_a_shallow_checkout(project):
    project.push({path: source(path, 9) for path in (STABLE[0], FRAGILE[0])} | {"risk.npz": "broken"})
    assert project.review().status == 0
    summary = project.summary.read_text()
    assert 0 < summary.index("Review these first") < summary.index("`parse0`") < summary.index("`table0`")
    assert project.github.comments == []


def test_a_broken_model_is_named_and_blocks_nothing(project):
    project.on_main({"risk.npz": "broken"})
    project.push({FRAGILE[0]: source(FRAGILE[0], 9)})
    assert project.review().status == 0
    assert "risk.npz: not a model" in project.summary.read_text()
