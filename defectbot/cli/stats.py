"""`defectbot stats`: findings by rule, folder and confidence, for choosing severities and thresholds."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Sequence

from defectbot.cli.options import add_paths_argument, positive, whole_files
from defectbot.cli.reporting import add_check_options, checked
from defectbot.core.outcome import Fate
from defectbot.report import inert, printable
from defectbot.report.terminal import counts
from defectbot.rules import RULES

_BANDS = ("proved", "0.9-1.0", *(f"0.{tenth}-0.{tenth + 1}" for tenth in range(8, -1, -1)))
_OUTCOMES = ("error", "warning", "note", Fate.SUPPRESSED, Fate.IN_BASELINE, Fate.UNSURE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_paths_argument(parser)
    parser.add_argument(
        "--depth", type=positive, default=1, help="levels of folders to tell apart (default: 1)"
    )
    add_check_options(parser)


def run(options: argparse.Namespace) -> int:
    outcome = checked(whole_files(options.paths), options)
    # A variable counts once, by the site that came nearest to being reported.
    judged = sorted(outcome.judged, key=lambda each: (-list(Fate).index(each.fate), each.confidence))
    variables = {each.site.subject: each for each in judged}.values()
    by_outcome: Counter[tuple[str, str]] = Counter()
    by_folder: Counter[tuple[str, str]] = Counter()
    by_band: Counter[tuple[str, str]] = Counter()
    for each in variables:
        site, is_reported = each.site, each.fate is Fate.REPORTED
        by_outcome[each.finding.severity if each.finding and is_reported else each.fate, site.rule] += 1
        by_folder["/".join(site.path.split("/")[:-1][: options.depth]) or ".", site.rule] += is_reported
        by_band[_BANDS[0 if site.proved else max(10 - int(each.confidence * 10), 1)], site.rule] += 1
    rules = [rule for rule in RULES if any(each.site.rule == rule for each in variables)]
    if rules:
        _print_table("Outcome", _OUTCOMES, rules, by_outcome)
        _print_table("Reported in", sorted({folder for folder, _ in by_folder}), rules, by_folder)
        _print_table("Confidence, of all sites", _BANDS, rules, by_band)
    print(f"defectbot: {counts(outcome)}")
    return 0


def _print_table(
    title: str, rows: Sequence[str], rules: Sequence[str], cells: Counter[tuple[str, str]]
) -> None:
    table = [[title, *rules, "all"]]
    for row in rows:
        if any(numbers := [cells[row, rule] for rule in rules]):
            table.append([printable(row), *map(str, numbers), str(sum(numbers))])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for first, *rest in table:
        print(inert("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])))
    print()
