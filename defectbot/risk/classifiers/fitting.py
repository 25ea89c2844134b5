"""Fits a classifier on four fifths of the rows, and calibrates it on the rest."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from defectbot.core.device import Device
from defectbot.risk.arrays import Array, Arrays
from defectbot.risk.classifiers import scores, standardised

MIN_OF_A_CLASS = 3
TREES = 200
_HIDDEN_LAYERS = {"mlp": (32, 32), "narrowing-mlp": (64, 32, 16)}


def fit(name: str, features: Array, labels: Array, device: Device, always_tuned: bool = False) -> Arrays:
    """Each class must have `MIN_OF_A_CLASS` rows."""
    spread = features.std(0)
    state: Arrays = {"centre": features.mean(0), "spread": np.where(spread > 1e-6, spread, 1)}
    rows = standardised(state, features)
    parts = [
        train_test_split(np.flatnonzero(labels == each), test_size=0.2, random_state=0) for each in (0, 1)
    ]
    fitting, checking = map(np.concatenate, zip(*parts, strict=True))
    if name == "network":
        from defectbot.risk.classifiers.network import fit_network

        state |= layers(*fit_network(rows, labels, fitting, checking, device))
    else:
        state |= _fitted(name, rows[fitting], labels[fitting])

    held_out = scores(state, features[checking])
    scale = held_out.std() or 1
    platt = LogisticRegression(C=10).fit(held_out[:, None] / scale, labels[checking])
    # A few unlucky rows must not turn the ranking upside down.
    state["calibration"] = np.array([max(platt.coef_[0, 0], 0.05) / scale, platt.intercept_[0]])
    # One half is the network's published cut, and for a forest it is steadier than a tuned one.
    is_half = name in ("network", "forest") and not always_tuned
    state["threshold"] = np.array(0 if is_half else _best_cut(labels[checking], held_out))
    return state if name == "network" else state | _fitted(name, rows, labels)


def _best_cut(labels: Array, held_out: Array) -> float:
    precision, recall, cuts = precision_recall_curve(labels, held_out)
    best = int(np.argmax((precision * recall / np.maximum(precision + recall, 1e-9))[:-1]))
    return float(cuts[best] + cuts[max(best - 1, 0)]) / 2


def layers(weights: Sequence[Array], biases: Sequence[Array], tanh: bool = False) -> Arrays:
    return {
        "tanh": np.array(tanh),
        **{f"weights-{layer}": each for layer, each in enumerate(weights)},
        **{f"biases-{layer}": each for layer, each in enumerate(biases)},
    }


def _fitted(name: str, rows: Array, labels: Array) -> Arrays:
    if name == "forest":
        forest = RandomForestClassifier(TREES, min_samples_leaf=2, random_state=0, n_jobs=-1)
        return _forest_arrays(forest.fit(rows, labels))
    # Most files are the same from one release to the next, so equal rows become one weighted row.
    distinct, counts = np.unique(np.column_stack([rows, labels]), axis=0, return_counts=True)
    rows, labels = distinct[:, :-1], distinct[:, -1].astype(int)
    if name == "logistic":
        # Mined labels are noisy and the facts overlap, so strong shrinkage ranks best.
        linear = LogisticRegression(C=0.3 / counts[labels == 1].sum(), max_iter=300).fit(rows, labels, counts)
        return layers([linear.coef_.T], [linear.intercept_])
    if name == "svm":
        gamma = 1 / rows.shape[1]
        machine = SVC(C=3, gamma=gamma, class_weight="balanced").fit(rows, labels, counts)
        return {
            "supports": machine.support_vectors_.astype(np.float32),
            "coefficients": machine.dual_coef_[0],
            "intercept": machine.intercept_,
            "gamma": np.array(gamma),
        }
    tanh = name == "mlp"
    network = MLPClassifier(_HIDDEN_LAYERS[name], "tanh" if tanh else "relu", alpha=0.1, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(rows, labels, counts)
    return layers(network.coefs_, network.intercepts_, tanh)


def _forest_arrays(forest: RandomForestClassifier) -> Arrays:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    return {
        "roots": roots,
        "feature": np.maximum(joined("feature"), 0).astype(np.int32),
        "cut": joined("threshold"),
        "left": (joined("children_left") + np.repeat(roots, sizes)).astype(np.int32),
        "right": (joined("children_right") + np.repeat(roots, sizes)).astype(np.int32),
        "share": joined("value")[:, 0, 1].astype(np.float16),
    }
