"""`defectbot merge`: joins the JSON reports of a run's shards into the report of the whole."""

from __future__ import annotations

import argparse
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from defectbot.change import Repository
from defectbot.cli.reporting import add_report_options, report
from defectbot.core.errors import UsageError
from defectbot.core.files import read_file
from defectbot.core.outcome import Outcome
from defectbot.report.json_format import parse_json
from defectbot.syntax.text import as_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reports", nargs="+", type=Path, metavar="REPORT", help="of `check --shard --format json`"
    )
    add_report_options(parser)


def run(options: argparse.Namespace) -> int:
    parts = [parse_json(read_file(path), str(path)) for path in options.reports]
    shards = sorted(part.shard or (1, 1) for part in parts)
    count = shards[0][1]
    if len(shards) != count or shards != [(number, count) for number in range(1, count + 1)]:
        given = ", ".join(f"{number}/{total}" for number, total in shards)
        raise UsageError(f"each shard of one run is needed once, but these are {given}")
    merged = Outcome(
        findings=[finding for part in parts for finding in part.findings],
        skipped=[skip for part in parts for skip in part.skipped],
        sources={},
        functions_analysed=sum(part.functions_analysed for part in parts),
        left_out=sum(part.left_out for part in parts),
        suppressed=sum(part.suppressed for part in parts),
        baselined=sum(part.baselined for part in parts),
        device=max((part.device for part in parts if part.device), default=None),
    )
    if options.format == "terminal":
        merged = replace(merged, sources=_sources(merged))
    return report(merged, options, is_hook=False)


def _sources(outcome: Outcome) -> dict[str, str]:
    """Without a checkout the excerpts are blank."""
    root = Path()
    with suppress(UsageError):
        root = Repository.discover().root
    sites = [finding.site for finding in outcome.findings]
    paths = {site.path for site in sites} | {
        step.path for site in sites for step in site.evidence if step.path
    }
    return {path: as_text(read_file(root / path)) if (root / path).is_file() else "" for path in paths}
