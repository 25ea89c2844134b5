"""`defectbot check`: the staged change, a range, or whole files."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace

from defectbot.change import Change, Repository, path_change, range_change, staged_change
from defectbot.cli.reporting import add_check_options, add_report_options, checked, report
from defectbot.core.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="check everything in these files or folders")
    parser.add_argument("--base", metavar="REV", help="check what is new since the merge base with REV")
    parser.add_argument("--head", metavar="REV", help="where the range ends (default: HEAD)")
    parser.add_argument("--shard", type=_shard, metavar="I/N", help="only the I-th of N shares of the paths")
    add_report_options(parser)
    add_check_options(parser)


def run(options: argparse.Namespace) -> int:
    if options.shard and not options.paths:
        raise UsageError("--shard divides whole files, so it needs paths")
    change = _change(options.paths, options.base, options.head)
    outcome = checked(change.shard(*options.shard) if options.shard else change, options)
    return report(replace(outcome, shard=options.shard), options, is_hook=not (options.paths or options.base))


def _shard(text: str) -> tuple[int, int]:
    number, _, count = text.partition("/")
    if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count)):
        raise argparse.ArgumentTypeError("expected a share such as 1/4, counted from 1")
    return int(number), int(count)


def _change(paths: Sequence[str], base: str | None, head: str | None) -> Change:
    if base is None:
        if head is not None:
            raise UsageError("--head needs --base, to say where the range starts")
        return path_change(paths) if paths else staged_change(Repository.discover())
    if paths:
        raise UsageError("give either paths or --base: paths are checked whole, as they lie on disk")
    return range_change(Repository.discover(), base, "HEAD" if head is None else head)
