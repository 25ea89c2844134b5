"""`defectbot review`: checks the change that a GitHub workflow runs for, and comments on its pull request."""

from __future__ import annotations

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from defectbot.change import Repository
from defectbot.cli.options import add_device_option, count
from defectbot.core.device import Device
from defectbot.core.errors import UsageError
from defectbot.core.files import write_atomically
from defectbot.core.findings import Severity
from defectbot.github import job, saved
from defectbot.github.delivery import Delivery, deliver
from defectbot.github.event import Workflow
from defectbot.github.history import History
from defectbot.github.inspection import inspect
from defectbot.report import FORMATS, inert, printable, render_terminal

_FAILING = {
    "error": {Severity.ERROR},
    "warning": {Severity.ERROR, Severity.WARNING},
    "note": {Severity.ERROR, Severity.WARNING, Severity.NOTE},
    "never": set(),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on",
        choices=_FAILING,
        default="error",
        help="the least severity that exits 1 (default: error)",
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="as it is on the base branch")
    parser.add_argument(
        "--fail-on-skip", action="store_true", help="also exit 1 if any code was not analysed"
    )
    add_device_option(parser, Device.AUTO)
    parser.add_argument(
        "--max-comments", type=count, default=25, metavar="N", help="in a review (default: 25)"
    )
    parser.add_argument("--sarif", type=Path, metavar="FILE", help="also write the findings there")
    halves = parser.add_mutually_exclusive_group()
    halves.add_argument("--save", type=Path, metavar="FILE", help="post nothing, and save the review there")
    halves.add_argument("--post", type=Path, metavar="FILE", help="check nothing, and post that saved review")


def run(options: argparse.Namespace) -> int:
    workflow = Workflow.of(os.environ)
    return _post_saved(workflow, options) if options.post else _review(workflow, options)


def _review(workflow: Workflow, options: argparse.Namespace) -> int:
    target = workflow.target()
    if target.head is None:
        print("defectbot: this push deletes a branch, so there is nothing to check")
        return 0
    repository = Repository.discover()
    history = History(repository, workflow)
    outcome, results = inspect(
        repository, history, history.ends(target, target.head), options.config, options.device
    )
    # First of all, so that the findings are in the log whatever GitHub does.
    print(
        render_terminal(outcome, colour=False, is_hook=False) or f"defectbot: {results.tally}\n",
        end="",
        flush=True,
    )
    job.write_outputs(workflow, results)
    if options.sarif:
        write_atomically(options.sarif, FORMATS["sarif"](outcome).encode())

    delivery = Delivery("")
    if target.pull_request and options.save:
        saved.save(options.save, target.pull_request, results)
    elif target.pull_request:
        delivery = deliver(workflow, target.pull_request, results, options.max_comments)
    _tell(delivery)
    # A skip makes no comment, so it is always an annotation.
    sys.stdout.write(FORMATS["github"](replace(outcome, findings=[]) if delivery.is_posted else outcome))
    job.write_summary(workflow, results, delivery.message)
    fails = any(remark.severity in _FAILING[options.fail_on] for remark in results.remarks)
    return int(fails or (options.fail_on_skip and bool(results.skipped)))


def _post_saved(workflow: Workflow, options: argparse.Namespace) -> int:
    """The first workflow has already passed or failed, so findings do not fail this one."""
    review = saved.load(options.post)
    saved.check_the_run(review, workflow)
    delivery = deliver(
        workflow, review.pull_request, review.results, options.max_comments, saved.check_the_pull_request
    )
    job.write_outputs(workflow, review.results)
    job.write_summary(workflow, review.results, delivery.message)
    if delivery.is_trouble:
        raise UsageError(delivery.message)
    _tell(delivery)
    return 0


def _tell(delivery: Delivery) -> None:
    if delivery.is_trouble:
        job.notify("warning", delivery.message)
    elif delivery.message:
        print(inert(f"defectbot: {printable(delivery.message)}"))
