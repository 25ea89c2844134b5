"""How well one release's defective files were told from its clean ones."""

from __future__ import annotations

import math

import numpy as np
from sklearn.metrics import average_precision_score, pairwise_distances_argmin, roc_auc_score

from defectbot.risk.arrays import Array

Scores = dict[str, float | None]
"""None where a release leaves the figure undefined."""

SHARE_OF_LINES = 0.2


def scores_of(truth: Array, ranking: Array, flagged: Array, lines: Array) -> Scores:
    hits, alarms = int((truth & flagged).sum()), int((~truth & flagged).sum())
    misses, passes = int(truth.sum()) - hits, int((~truth).sum()) - alarms
    recall, specificity = _ratio(hits, hits + misses), _ratio(passes, passes + alarms)
    has_both = recall is not None and specificity is not None
    margins = math.sqrt((hits + alarms) * (hits + misses) * (passes + alarms) * (passes + misses))
    return {
        "precision": _ratio(hits, hits + alarms),
        "recall": recall,
        "specificity": specificity,
        "false_alarm_ratio": _ratio(alarms, hits + alarms),
        "critical_success_index": _ratio(hits, hits + alarms + misses),
        "balanced_accuracy": ((recall or 0) + (specificity or 0)) / 2 if has_both else None,
        "mcc": _ratio(hits * passes - alarms * misses, margins or 1) if has_both else None,
        "f1": _ratio(2 * hits, 2 * hits + alarms + misses),
        "roc_auc": float(roc_auc_score(truth, ranking)) if has_both else None,
        "auprc": float(average_precision_score(truth, ranking)) if has_both else None,
        "recall_in_top_20_percent_of_lines": _recall_within_budget(truth, ranking, lines),
    }


def difficulty(training: Array, labels: Array, test: Array, truth: Array) -> float:
    """The share of test files whose nearest training file has the other label. The latest wins a tie."""
    return float((labels[::-1][pairwise_distances_argmin(test, training[::-1])] != truth).mean())


def means(all_scores: list[Scores]) -> Scores:
    columns = {
        name: [value for each in all_scores if (value := each[name]) is not None] for name in all_scores[0]
    }
    return {name: _ratio(sum(values), len(values)) for name, values in columns.items()}


def _recall_within_budget(truth: Array, ranking: Array, lines: Array) -> float | None:
    order = np.lexsort((np.random.default_rng(0).random(len(ranking)), -ranking))
    read = order[np.cumsum(lines[order]) <= SHARE_OF_LINES * lines.sum()]
    return _ratio(int(truth[read].sum()), int(truth.sum()))


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
