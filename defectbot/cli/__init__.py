"""The `defectbot` command. Each subcommand is a module with `add_arguments` and `run`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from defectbot.cli.boundary import within_boundary
from defectbot.core.installation import installed_version
from defectbot.stack import prefer_time_to_memory

_COMMANDS = {
    "check": "report the defects that the staged change or a range introduces, or all those in some files",
    "hook": "the entry that pre-commit calls",
    "review": "check the pull request that the GITHUB_* variables name, and comment on it",
    "identify": "name the language of each file, from its content alone",
    "explain": "describe a rule, with an example and its repair",
    "init": "write the hook entry, a configuration and a workflow, overwriting nothing",
    "replay": "show what the latest commits would have been told",
    "baseline": "record today's findings, or list or prune what has gone stale",
    "stats": "count findings by rule, folder and confidence",
    "why": "show why a site was or was not reported",
    "merge": "join the JSON reports of a run's shards",
    "risk": "rank files and changed functions by their risk of a defect, learnt from history",
    "train": "mine labels, then train, export and evaluate the defect model",
    "train-filetypes": "collect files, then train, export and evaluate the language classifier",
    "train-pictures": "train, export and evaluate the network that reads screenshots",
}


def main(arguments: Sequence[str] | None = None) -> int:
    prefer_time_to_memory()
    return within_boundary(lambda: _dispatch(sys.argv[1:] if arguments is None else arguments))


def _dispatch(arguments: Sequence[str]) -> int:
    # Only the chosen command is imported, which keeps start-up short and torch off the hook's path.
    if arguments and arguments[0] in _COMMANDS:
        name, *rest = arguments
        command = import_module(f"defectbot.cli.{name.replace('-', '_')}")
        parser = argparse.ArgumentParser(f"defectbot {name}", description=_COMMANDS[name], allow_abbrev=False)
        command.add_arguments(parser)
        status: int = command.run(parser.parse_args(command.as_files(rest) if name == "hook" else rest))
        return status
    overview = _overview()
    overview.parse_args(arguments)
    overview.print_help(sys.stderr)
    return 2


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "defectbot",
        description="Finds the C and C++ defects that a change introduces, without a build.",
        epilog="Exit status: 0 if nothing blocks, 1 if a finding is an error, 2 if defectbot could not run.",
    )
    parser.add_argument("--version", action="version", version=f"defectbot {installed_version('defectbot')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
