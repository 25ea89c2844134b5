"""`defectbot check`: the staged change, a range, or whole files."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from defectbot.change import Change, Repository, path_change, range_change, staged_change
from defectbot.cli.reporting import add_report_options, check_and_report
from defectbot.core.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="check everything in these files or folders")
    parser.add_argument("--base", metavar="REV", help="check what is new since the merge base with REV")
    parser.add_argument("--head", metavar="REV", help="where the range ends (default: HEAD)")
    add_report_options(parser)


def run(options: argparse.Namespace) -> int:
    return check_and_report(_change(options.paths, options.base, options.head), options)


def _change(paths: Sequence[str], base: str | None, head: str | None) -> Change:
    if base is None:
        if head is not None:
            raise UsageError("--head needs --base, to say where the range starts")
        return path_change(paths) if paths else staged_change(Repository.discover())
    if paths:
        raise UsageError("give either paths or --base: paths are checked whole, as they lie on disk")
    return range_change(Repository.discover(), base, "HEAD" if head is None else head)
