"""Precision and recall of the model, beside what the flow and simpler models achieve alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from tqdm import tqdm

from defectbot.core.findings import Site
from defectbot.scoring.model import Model
from defectbot.training.export import FLOAT_FILE, variant_folder
from defectbot.training.labels import VERDICTS, Source, read_audits
from defectbot.training.names import RULES, Variant
from defectbot.training.rows import Row
from defectbot.training.tables import markdown_table, share

ALL_RULES = "all"
BEST_FLOW = "flow: best fact filter"
FULL_MODEL = "full model"
FACT_CUTS = (0.25, 0.5, 0.75)
F_BETA = 0.5
"""A hook's false alarms cost more than its misses."""


@dataclass(frozen=True)
class Setting:
    name: str
    reports: Callable[[Site], bool]
    confidence: Callable[[Site], float] | None = None


@dataclass(frozen=True)
class FactFilter:
    """Passes the proved sites, and those on one side of a cut in one fact."""

    fact: str
    cut: float
    above: bool

    def __call__(self, site: Site) -> bool:
        return site.proved or (site.facts.get(self.fact, 0.0) >= self.cut) == self.above

    def __str__(self) -> str:
        return f"proved or `{self.fact}` {'>=' if self.above else '<'} {self.cut}"


def best_fact_filter(rows: Sequence[Row]) -> FactFilter | None:
    def f_score(passes: FactFilter) -> float:
        passed = [row.defect for row in rows if passes(row.site)]
        return sum(passed) / (len(passed) + F_BETA**2 * defects or 1)

    defects = sum(row.defect for row in rows)
    facts = sorted({fact for row in rows for fact in row.site.facts})
    filters = [FactFilter(fact, cut, above) for fact in facts for cut in FACT_CUTS for above in (True, False)]
    return max(filters, key=f_score, default=None)


def average_precision(scored: Sequence[tuple[float, bool]]) -> float | None:
    """Sites with the same score enter together. None without a defect."""
    hits = seen = 0
    area = 0.0
    for _, group in groupby(sorted(scored, reverse=True), key=lambda pair: pair[0]):
        defects = [defect for _, defect in group]
        hits, seen = hits + sum(defects), seen + len(defects)
        area += sum(defects) * hits / seen
    return area / hits if hits else None


def settings_to_compare(rows: Sequence[Row], work: Path, model: Model) -> list[Setting]:
    """The best fact filter is chosen on the validation rows among these."""
    validation = [row for row in rows if row.split == "validation" and row.source is Source.AUDIT]
    filters = {rule: best_fact_filter(of_rule(validation, rule)) for rule in RULES}
    print(
        markdown_table(
            ("Kind", "Best fact filter on validation"), [(r, f or "proved") for r, f in filters.items()]
        )
    )
    return [
        Setting("flow: all sites", lambda site: True),
        Setting("flow: proved only", lambda site: site.proved),
        Setting(BEST_FLOW, lambda site: f(site) if (f := filters[site.rule]) else site.proved),
        _model_setting("logistic regression", Model.load(variant_folder(work, Variant.LOGISTIC))),
        _model_setting("path contexts alone", Model.load(variant_folder(work, Variant.CONTEXTS))),
        _model_setting(FULL_MODEL, model),
        Setting("full model, blocking", lambda site: model.verdict(site).confident),
    ]


def print_comparison(rows: Sequence[Row], split: str, settings: Sequence[Setting]) -> None:
    audited = [row for row in rows if row.split == split and row.source is Source.AUDIT]
    kinds = [rule for rule in (*RULES, ALL_RULES) if of_rule(audited, rule)]
    table = [
        (rule, each.name, *_figures(each, of_rule(audited, rule))) for rule in kinds for each in settings
    ]
    print(f"## Audited {split} sites (model-labelled), with 95% Wilson intervals\n")
    print(markdown_table(("Kind", "Setting", "Precision", "Recall", "Average precision"), table))

    flow, model = (next(each for each in settings if each.name == name) for name in (BEST_FLOW, FULL_MODEL))
    print(f"## False alarms on the audited {split} sites, at the recall of the best fact filter\n")
    at_equal_recall = [(rule, *false_alarms(flow, model, of_rule(audited, rule))) for rule in kinds]
    print(markdown_table(("Kind", "Defects found", "Best fact filter", "Full model"), at_equal_recall))

    fixed = [row for row in rows if row.split == split and row.source is Source.FIX]
    groups = [of_rule(fixed, rule) for rule in (*RULES, ALL_RULES)]
    recalls = [
        (each.name, *(share(sum(each.reports(row.site) for row in group), len(group)) for group in groups))
        for each in settings
    ]
    print(f"## Recall on the mined {split} fixes for which the flow proposes a site\n")
    print(markdown_table(("Setting", *RULES, ALL_RULES), recalls))


def false_alarms(flow: Setting, model: Setting, rows: Sequence[Row]) -> tuple[int, int, int]:
    """The defects that the flow setting finds, its false alarms, and the model's on finding as many."""
    assert model.confidence
    passed = [row.defect for row in rows if flow.reports(row.site)]
    found = alarms = 0
    for _, defect in sorted((-model.confidence(row.site), row.defect) for row in rows):
        if found == sum(passed):
            break
        found, alarms = found + defect, alarms + (not defect)
    return found, passed.count(False), alarms


def print_agreement(sites: Sequence[Site], split: str, work: Path, model: Model) -> None:
    float_network = (variant_folder(work, Variant.FULL) / FLOAT_FILE).read_bytes()
    float_model = Model(float_network, model.vocabulary, model.config)
    decided = [site for site in sites if not site.proved]
    pairs = [(model.verdict(s), float_model.verdict(s)) for s in tqdm(decided, desc="evaluate", unit="site")]
    same = sum((a.reportable, a.confident) == (b.reportable, b.confident) for a, b in pairs)
    drift = max((abs(a.confidence - b.confidence) for a, b in pairs), default=0.0)
    print(f"## int8 against float, on the surveyed {split} sites that the model decides\n")
    row = (len(pairs), f"{same} ({same / len(pairs):.2%})" if pairs else "n/a", f"{drift:.4f}")
    print(markdown_table(("Sites", "Same verdict", "Largest difference in confidence"), [row]))


def print_audit(path: Path) -> None:
    audits = read_audits(path)
    table = []
    for rule in (*RULES, ALL_RULES):
        verdicts = [audit.verdict for place, audit in audits.items() if rule in (place.rule, ALL_RULES)]
        table.append((rule, *map(verdicts.count, VERDICTS), share(verdicts.count("true"), len(verdicts))))
    print(f"## {path.name} (model-labelled), with 95% Wilson intervals\n")
    print(markdown_table(("Kind", *VERDICTS, "Precision"), table))


def _model_setting(name: str, model: Model) -> Setting:
    return Setting(
        name, lambda site: model.verdict(site).reportable, lambda site: model.verdict(site).confidence
    )


def of_rule(rows: Sequence[Row], rule: str) -> list[Row]:
    return [row for row in rows if rule in (row.site.rule, ALL_RULES)]


def _figures(setting: Setting, rows: Sequence[Row]) -> tuple[str, str, str]:
    reported = [row.defect for row in rows if setting.reports(row.site)]
    confidence = setting.confidence or setting.reports
    area = average_precision([(float(confidence(row.site)), row.defect) for row in rows])
    return (
        share(sum(reported), len(reported)),
        share(sum(reported), sum(row.defect for row in rows)),
        "n/a" if area is None else f"{area:.2f}",
    )
