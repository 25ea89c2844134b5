"""Precision against recall: a curve for each model, and a point for each setting of the flow."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from defectbot.training.evaluation import ALL_RULES, Setting, of_rule
from defectbot.training.labels import Source
from defectbot.training.names import RULES
from defectbot.training.rows import Row

MIN_DEFECTS = 8
COLUMNS = 3


def plot_precision_and_recall(
    rows: Sequence[Row], split: str, settings: Sequence[Setting], path: Path
) -> None:
    audited = [row for row in rows if row.split == split and row.source is Source.AUDIT]
    kinds = [
        kind
        for kind in (ALL_RULES, *RULES)
        if sum(row.defect for row in of_rule(audited, kind)) >= MIN_DEFECTS
    ]
    lines = -(-len(kinds) // COLUMNS)
    figure = Figure(figsize=(10, 3 * lines + 0.6), layout="constrained")
    for number, kind in enumerate(kinds, 1):
        _draw(figure.add_subplot(lines, COLUMNS, number), kind, of_rule(audited, kind), settings)
    if kinds:
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=90)


def _draw(axes: Axes, kind: str, rows: Sequence[Row], settings: Sequence[Setting]) -> None:
    defects = sum(row.defect for row in rows)
    for number, setting in enumerate(settings):
        colour = f"C{number}"
        if confidence := setting.confidence:
            ranked = sorted(rows, key=lambda row: -confidence(row.site))
            hits = list(accumulate(int(row.defect) for row in ranked))
            precisions = [found / seen for seen, found in enumerate(hits, 1)]
            axes.plot([found / defects for found in hits], precisions, color=colour, label=setting.name)
        if passed := [row.defect for row in rows if setting.reports(row.site)]:
            label = None if confidence else setting.name
            axes.plot(sum(passed) / defects, sum(passed) / len(passed), "o", color=colour, label=label)
    axes.set(title=f"{kind}: {defects} of {len(rows)}", xlabel="recall", ylabel="precision")
    axes.set(xlim=(-0.03, 1.03), ylim=(0, 1.03))
