"""What the commands that check code share: their options, and the way from an outcome to an exit status."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from defectbot.change import Change
from defectbot.check import Options, check
from defectbot.cli.options import add_device_option, add_jobs_option
from defectbot.core.device import Device
from defectbot.core.files import read_file
from defectbot.core.outcome import Outcome
from defectbot.core.settings import Settings
from defectbot.policy import BASELINE_FILE, CONFIGURATION_FILE, Baseline, load_settings
from defectbot.report import FORMATS, render_terminal


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help=f"default: {CONFIGURATION_FILE} in the repository's root"
    )


def add_baseline_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--baseline", type=Path, metavar="FILE", help=f"default: {BASELINE_FILE} in the repository's root"
    )


def add_check_options(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)
    add_baseline_option(parser)
    parser.add_argument("--no-baseline", action="store_true", help="also report what the baseline holds")
    add_jobs_option(parser)
    add_device_option(parser, Device.CPU)


def add_colour_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--color",
        choices=["auto", "always", "never"],
        default="auto",
        help="auto, the default, colours a terminal unless NO_COLOR is set",
    )


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=["terminal", *FORMATS], default="terminal", help="default: terminal"
    )
    add_colour_option(parser)
    parser.add_argument("--fail-on-skip", action="store_true", help="exit 1 if any code was not analysed")


def checked(change: Change, options: argparse.Namespace) -> Outcome:
    settings = settings_of(change.root, options.config)
    baseline = None if options.no_baseline else baseline_of(change.root, options.baseline)
    return check(change, settings, Options(options.device, baseline, options.jobs))


def report(outcome: Outcome, options: argparse.Namespace, is_hook: bool) -> int:
    if options.format == "terminal":
        sys.stdout.write(render_terminal(outcome, wants_colour(options.color), is_hook))
    else:
        sys.stdout.write(FORMATS[options.format](outcome))
    return int(outcome.blocks or (options.fail_on_skip and bool(outcome.skipped)))


def settings_of(root: Path, chosen: Path | None) -> Settings:
    return load_settings(_content(root, CONFIGURATION_FILE, chosen), str(chosen or CONFIGURATION_FILE))


def baseline_of(root: Path, chosen: Path | None) -> Baseline | None:
    content = _content(root, BASELINE_FILE, chosen)
    return None if content is None else Baseline.parse(content, str(chosen or BASELINE_FILE))


def _content(root: Path, usual_name: str, chosen: Path | None) -> bytes | None:
    if chosen:
        return read_file(chosen)
    return read_file(root / usual_name, usual_name) if os.path.lexists(root / usual_name) else None


def wants_colour(choice: str) -> bool:
    if choice != "auto":
        return choice == "always"
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
