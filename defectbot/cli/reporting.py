"""What `check` and `hook` share: their options, and the way from a change to an exit status."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from defectbot.change import Change
from defectbot.check import check
from defectbot.core.errors import UsageError
from defectbot.core.settings import Settings
from defectbot.policy import load_settings
from defectbot.report import render_json, render_terminal

CONFIGURATION_FILE = ".defectbot.yml"


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=["terminal", "json"], default="terminal", help="default: terminal"
    )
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
    outcome = check(change, _settings(change.root, options.config))
    if options.format == "json":
        sys.stdout.write(render_json(outcome))
    else:
        sys.stdout.write(render_terminal(outcome, _wants_colour(options.color)))
    return int(outcome.blocks)


def _settings(root: Path, chosen: Path | None) -> Settings:
    file, name = (chosen, str(chosen)) if chosen else (root / CONFIGURATION_FILE, CONFIGURATION_FILE)
    if not chosen and not os.path.lexists(file):
        return load_settings(None, name)
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{name}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{name}: not valid UTF-8; save it in that encoding") from error
    return load_settings(text, name)


def _wants_colour(choice: str) -> bool:
    if choice != "auto":
        return choice == "always"
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
