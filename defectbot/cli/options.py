"""Options that several commands take."""

import argparse
import os
from collections.abc import Sequence

from defectbot.change import Change, Repository, path_change
from defectbot.change.plumbing import NoRepository
from defectbot.core.device import Device


def add_device_option(parser: argparse.ArgumentParser, default: Device) -> None:
    parser.add_argument(
        "--device",
        type=Device,
        choices=list(Device),
        default=default,
        help="where the model runs; auto takes CUDA if it works (default: %(default)s)",
    )


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    parser.add_argument(
        "-j",
        "--jobs",
        type=positive,
        default=cores,
        metavar="N",
        help="processes (default: one for each core)",
    )


def add_paths_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="default: the whole repository")


def whole_files(paths: Sequence[str]) -> Change:
    try:
        return path_change(paths or [str(Repository.discover().root)])
    except NoRepository:
        return path_change(["."])


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(text)


def positive(text: str) -> int:
    if not count(text):
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)
