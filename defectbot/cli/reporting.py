"""What `check` and `hook` share: their options, and the way from a change to an exit status."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from defectbot.change import Change
from defectbot.check import check
from defectbot.cli.options import add_device_option
from defectbot.core.device import Device
from defectbot.core.files import read_file
from defectbot.core.settings import Settings
from defectbot.policy import CONFIGURATION_FILE, load_settings
from defectbot.report import FORMATS, render_terminal


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=["terminal", *FORMATS], default="terminal", help="default: terminal"
    )
    add_device_option(parser, Device.CPU)
    parser.add_argument(
        "--color",
        choices=["auto", "always", "never"],
        default="auto",
        help="auto, the default, colours a terminal unless NO_COLOR is set",
    )
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help=f"default: {CONFIGURATION_FILE} in the repository's root"
    )


def check_and_report(change: Change, options: argparse.Namespace) -> int:
    outcome = check(change, _settings(change.root, options.config), options.device)
    if options.format == "terminal":
        sys.stdout.write(render_terminal(outcome, _wants_colour(options.color)))
    else:
        sys.stdout.write(FORMATS[options.format](outcome))
    return int(outcome.blocks)


def _settings(root: Path, chosen: Path | None) -> Settings:
    file, name = (chosen, str(chosen)) if chosen else (root / CONFIGURATION_FILE, CONFIGURATION_FILE)
    return load_settings(read_file(file, name) if chosen or os.path.lexists(file) else None, name)


def _wants_colour(choice: str) -> bool:
    if choice != "auto":
        return choice == "always"
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
