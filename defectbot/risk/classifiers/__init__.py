"""Classifiers are fitted with torch or scikit-learn, and applied with numpy alone."""

from __future__ import annotations

import numpy as np

from defectbot.risk.arrays import Array, Arrays, sigmoid

ROWS_AT_ONCE = 512


def probabilities(state: Arrays, features: Array) -> Array:
    slope, offset = state["calibration"]
    return sigmoid(slope * scores(state, features) + offset)


def verdicts(state: Arrays, features: Array) -> Array:
    flagged: Array = scores(state, features) >= state["threshold"]
    return flagged


def scores(state: Arrays, features: Array) -> Array:
    scaled = standardised(state, features)
    apply = _forest if "roots" in state else _kernel if "supports" in state else _layers
    chunks = (scaled[start : start + ROWS_AT_ONCE] for start in range(0, len(scaled), ROWS_AT_ONCE))
    return np.concatenate([np.zeros(0), *(apply(state, chunk) for chunk in chunks)])


def standardised(state: Arrays, features: Array) -> Array:
    scaled: Array = ((features - state["centre"]) / state["spread"]).astype(np.float32)
    return scaled


def _layers(state: Arrays, values: Array) -> Array:
    for layer in range(sum(name.startswith("weights-") for name in state)):
        if layer:
            values = np.tanh(values) if state["tanh"] else np.maximum(values, 0)
        values = values @ state[f"weights-{layer}"] + state[f"biases-{layer}"]
    return values[:, 0]


def _kernel(state: Arrays, rows: Array) -> Array:
    supports = state["supports"]
    distances = (rows**2).sum(1)[:, None] + (supports**2).sum(1) - 2 * rows @ supports.T
    margins: Array = np.exp(-state["gamma"] * distances) @ state["coefficients"] + state["intercept"]
    return margins


def _forest(state: Arrays, rows: Array) -> Array:
    nodes = np.tile(state["roots"], (len(rows), 1))
    while True:
        values = np.take_along_axis(rows, state["feature"][nodes], 1)
        children = np.where(values <= state["cut"][nodes], state["left"][nodes], state["right"][nodes])
        # A child comes after its parent, so even a damaged file cannot make this go round in circles.
        if not (children > nodes).any():
            break
        nodes = np.maximum(children, nodes)
    shares = state["share"][nodes].mean(1)
    odds: Array = np.log((shares + 0.005) / (1.005 - shares))
    return odds
