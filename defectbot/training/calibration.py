"""From a rule's audited validation sites to its calibration and thresholds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from defectbot.scoring.config import Decision
from defectbot.training.names import DEAD_STORE

MIN_VERDICTS_TO_BLOCK = 30
MIN_SITES_ABOVE_A_THRESHOLD = 8
SLOPE_VARIANCE = 0.25
INTERCEPT_VARIANCE = 1.0
MIN_SLOPE = 0.1
PLATT_STEPS = 500

Scored = Sequence[tuple[float, bool]]
"""Each site's score, and whether it is a defect."""


def decide(
    rule: str, own: Scored, report_precision: float, block_precision: float, kindred: Scored = ()
) -> Decision:
    """`kindred` holds the sites of the other rule of its family, which eke out too few of its own."""
    margins = own if len(own) >= MIN_VERDICTS_TO_BLOCK else [*own, *kindred]
    calibrated = Decision(*platt(margins), audited_sites=len(own))
    confidences = [(calibrated.confidence(margin), defect) for margin, defect in margins]
    report = threshold(confidences, report_precision)
    if report is None and sum(c >= report_precision for c, _ in confidences) < MIN_SITES_ABOVE_A_THRESHOLD:
        # Too few sites score this high to show a precision either way, so the calibration speaks.
        report = report_precision
    may_block = report is not None and rule != DEAD_STORE and len(own) >= MIN_VERDICTS_TO_BLOCK
    block = threshold(confidences, max(block_precision, report_precision)) if may_block else None
    return replace(calibrated, report=report, block=block)


def platt(margins: Scored) -> tuple[float, float]:
    """The slope and intercept of a logistic fit, with a prior that leaves thin data near the identity."""
    inputs = np.array([(margin, 1.0) for margin, _ in margins]).reshape(-1, 2)
    defects = np.array([defect for _, defect in margins], float)
    identity, precision = np.array([1.0, 0.0]), np.diag([1 / SLOPE_VARIANCE, 1 / INTERCEPT_VARIANCE])
    # A bound on the curvature: slower than Newton's method, but it cannot overshoot.
    step = np.linalg.inv(inputs.T @ inputs / 4 + precision)
    weights = identity.copy()
    for _ in range(PLATT_STEPS):
        errors = (1 + np.tanh(inputs @ weights / 2)) / 2 - defects
        weights -= step @ (inputs.T @ errors + precision @ (weights - identity))
    return round(max(float(weights[0]), MIN_SLOPE), 4), round(float(weights[1]), 4)


def threshold(confidences: Scored, precision: float) -> float | None:
    """The lowest confidence at which enough sites reach the precision, even with one more false alarm."""
    lowest = None
    for cut in sorted({math.floor(c * 1e4) / 1e4 for c, defect in confidences if defect}, reverse=True):
        above = [defect for confidence, defect in confidences if confidence >= cut]
        if len(above) >= MIN_SITES_ABOVE_A_THRESHOLD and sum(above) / (len(above) + 1) >= precision:
            lowest = cut
    return lowest
