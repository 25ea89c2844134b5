"""`defectbot replay`: what the latest commits would have been told. It writes nothing, not even a cache."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from defectbot.change import Repository, commit_change
from defectbot.check import Options, check
from defectbot.cli.options import add_jobs_option, positive
from defectbot.cli.reporting import add_colour_option, add_config_option, settings_of, wants_colour
from defectbot.core.findings import Skip
from defectbot.core.outcome import Outcome
from defectbot.core.settings import Settings
from defectbot.project import Cache
from defectbot.report import FORMATS, inert, printable, render_terminal
from defectbot.report.text import plural
from defectbot.workers import Death, in_workers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "revision", nargs="?", default="HEAD", metavar="REV", help="the newest (default: HEAD)"
    )
    parser.add_argument(
        "-n", type=positive, default=100, metavar="COUNT", help="commits to replay (default: 100)"
    )
    parser.add_argument(
        "--format", choices=["terminal", "json"], default="terminal", help="default: terminal"
    )
    add_colour_option(parser)
    add_config_option(parser)
    add_jobs_option(parser)


def run(options: argparse.Namespace) -> int:
    repository = Repository.discover()
    settings = settings_of(repository.root, options.config)
    newest = repository.commit_id(options.revision)
    subjects = _subjects(repository, newest, options.n)
    commits = list(reversed(subjects))
    results = dict(in_workers(partial(_Commits, repository.root, settings), commits, options.jobs, "commit"))
    outcomes = {commit: _as_outcome(results[commit]) for commit in subjects}
    if options.format == "json":
        reports = [
            {
                "commit": commit,
                "subject": subjects[commit],
                "blocked": each.blocks,
                **json.loads(FORMATS["json"](each)),
            }
            for commit, each in outcomes.items()
        ]
        print(json.dumps({"commits": reports}, indent=2))
        return 0
    for commit, outcome in outcomes.items():
        if text := render_terminal(outcome, wants_colour(options.color), is_hook=False):
            fate = " (would have been blocked)" * outcome.blocks
            sys.stdout.write(
                inert(f"commit {commit[:12]} {printable(subjects[commit])}{fate}\n") + text + "\n"
            )
    print(_tally(list(outcomes.values())))
    return 0


def _subjects(repository: Repository, newest: str, count: int) -> dict[str, str]:
    """By commit, the newest first. A merge adds nothing to the commits that it brings."""
    options = ("-z", "--no-merges", "--no-show-signature", f"--max-count={count}", "--format=%H %s")
    entries = repository.git.run("log", *options, newest, "--").decode(errors="replace").split("\0")[:-1]
    return {commit: subject for commit, _, subject in (entry.partition(" ") for entry in entries)}


class _Commits:
    def __init__(self, root: Path, settings: Settings) -> None:
        self._repository = Repository.discover(root)
        self._settings = settings
        self._cut = self._repository.shallow_commits()
        self._options = Options(cache=Cache())

    def __call__(self, commit: str) -> Outcome | Death:
        repository = self._repository
        if commit in self._cut:
            return Death("this clone is shallow, and lacks its parent")
        parent = repository.find_commit(f"{commit}^") or repository.empty_tree()
        return replace(
            check(commit_change(repository, [parent], commit), self._settings, self._options), judged=()
        )


def _as_outcome(result: Outcome | Death) -> Outcome:
    return Outcome([], [Skip(".", None, result.reason)], {}, 0, 0, 0) if isinstance(result, Death) else result


def _tally(outcomes: Sequence[Outcome]) -> str:
    blocked = sum(each.blocks for each in outcomes)
    told = sum(bool(each.findings) for each in outcomes)
    return (
        f"defectbot: of {plural(len(outcomes), 'commit')}, {blocked} would have been blocked, "
        f"{told - blocked} only warned and {sum(bool(each.skipped) for each in outcomes)} told of a skip; "
        f"{plural(sum(len(each.findings) for each in outcomes), 'finding')} in all"
    )
