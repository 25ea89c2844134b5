"""Rankings and evaluations as text, JSON and a plot."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from defectbot.risk.ranking import Ranked
from defectbot.risk.treemap import place_of

if TYPE_CHECKING:
    from defectbot.risk.evaluation import Protocol

_TITLES = {
    "published": "Learning from today's labels, as published",
    "known_at_release": "Learning only from the fixes made before each release",
    "all": "all files",
    "clean_or_absent_before": "files clean or absent in the previous release",
}


def ranking_lines(ranking: Sequence[Ranked]) -> list[str]:
    rows = [(f"{each.probability:.1%}", place_of(each), "; ".join(each.reasons)) for each in ranking]
    return _aligned([("Risk", "Where", "Why"), *rows]) if rows else []


def ranking_json(ranking: Sequence[Ranked], skipped: Mapping[str, str]) -> str:
    return json.dumps({"ranking": list(map(asdict, ranking)), "skipped": _skips(skipped)}, indent=2)


def evaluation_json(protocols: Mapping[str, Protocol], skipped: Mapping[str, str]) -> str:
    details = {
        name: {"mean": each.mean, "difficulty": each.difficulty, "releases": list(map(asdict, each.steps))}
        for name, each in protocols.items()
    }
    mean_f1 = next(iter(protocols.values())).mean["all"]["model"]["f1"]
    return json.dumps({"mean_f1": mean_f1, **details, "skipped": _skips(skipped)}, indent=2)


def evaluation_lines(protocols: Mapping[str, Protocol]) -> Iterator[str]:
    for name, protocol in protocols.items():
        yield from (f"{_TITLES[name]}", "")
        rows = [
            (
                step.revision,
                f"{step.defective} of {step.files}",
                _figure(step.difficulty),
                *(
                    " ".join(_figure(each[m]) for each in step.scores["all"].values())
                    for m in ("f1", "auprc")
                ),
                f"copied, given {step.note}" if step.note else "",
            )
            for step in protocol.steps
        ]
        header = ("Release", "Defective", "Difficulty", "F1: model copy size", "AUPRC: model copy size", "")
        yield from (*_aligned([header, *rows, ("mean", "", _figure(protocol.difficulty), "", "", "")]), "")
        for files, methods in protocol.mean.items():
            heading = (f"Mean over {_TITLES[files]}", *(method.replace("_", " ") for method in methods))
            means = [
                (metric.replace("_", " "), *(_figure(each[metric]) for each in methods.values()))
                for metric in methods["model"]
            ]
            yield from (*_aligned([heading, *means]), "")


def evaluation_plot(protocols: Mapping[str, Protocol], file_type: str) -> bytes:
    from matplotlib.figure import Figure

    panels = (("all", "f1"), ("all", "auprc"), ("clean_or_absent_before", "auprc"))
    figure = Figure(figsize=(12, 3.2 * len(protocols) + 0.4), layout="constrained")
    rows = figure.subfigures(len(protocols), 1, squeeze=False)[:, 0]
    for row, (name, protocol) in zip(rows, protocols.items(), strict=True):
        row.suptitle(_TITLES[name])
        for axes, (files, metric) in zip(row.subplots(1, len(panels)), panels, strict=True):
            for method in protocol.steps[0].scores[files]:
                values = [step.scores[files][method][metric] for step in protocol.steps]
                axes.plot(values, ".-", label=method.replace("_", " "))
            axes.set(xlabel="k, the last release learnt from", ylabel=metric.upper(), ylim=(0, None))
            axes.set_title(_TITLES[files], fontsize="medium")
            axes.locator_params("x", integer=True)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    content = io.BytesIO()
    figure.savefig(content, format=file_type, dpi=80)
    return content.getvalue()


def _skips(skipped: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"path": path, "reason": reason} for path, reason in sorted(skipped.items())]


def _figure(value: float | None) -> str:
    return "  -  " if value is None else f"{value:.3f}"


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
