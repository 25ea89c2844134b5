"""Collect files, then fit, export and evaluate the language classifier."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from defectbot.cli.options import add_device_option, positive
from defectbot.cli.train import run
from defectbot.core.device import Device

if TYPE_CHECKING:
    from defectbot.training.corpus import Clone
    from defectbot.training.filetypes.samples import Splits

__all__ = ["add_arguments", "run"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--git-dir", required=True, help="where clones lie, e.g. 'clones/{owner}/{name}.git'")
    shared.add_argument("--work", type=Path, default=Path("work"), help="default: %(default)s")
    shared.add_argument("--listing", type=Path, default=Path("benchmarks/filetype-projects.csv"))
    shared.add_argument("--model", type=Path, default=Path("models/filetypes"), help="default: %(default)s")
    steps = parser.add_subparsers(dest="step", metavar="STEP", required=True)
    commands = {}
    for step in (_collect, _fit, _export, _evaluate, _published):
        commands[step] = steps.add_parser(step.__name__[1:], parents=[shared], help=step.__doc__)
        commands[step].set_defaults(run_step=step)
    commands[_collect].add_argument(
        "--count", type=positive, default=400, help="most files of an extension in a project (default: 400)"
    )
    commands[_collect].add_argument("--jobs", type=positive, default=os.cpu_count() or 1)
    commands[_fit].add_argument("--epochs", type=positive, default=16, help="default: %(default)s")
    commands[_evaluate].add_argument("--split", choices=("validation", "test"), default="test")
    for step in (_fit, _published):
        add_device_option(commands[step], Device.AUTO)


def _collect(options: argparse.Namespace) -> None:
    """draw and label files of each project"""
    from defectbot.training.filetypes.samples import collect

    collect(_clones(options), _linguist_clone(options), options.work, options.count, options.jobs)


def _fit(options: argparse.Namespace) -> None:
    """fit both stages"""
    from defectbot.torch_device import torch_device
    from defectbot.training.filetypes.fitting import fit

    fit(_splits(options), options.work, options.epochs, torch_device(options.device))


def _export(options: argparse.Namespace) -> None:
    """write the int8 model, calibrated and with its confusion groups"""
    from defectbot.training.filetypes.export import export
    from defectbot.training.filetypes.linguist import Linguist

    export(_splits(options), Linguist.of(_linguist_clone(options)), options.work, options.model)


def _evaluate(options: argparse.Namespace) -> None:
    """score the exported model on held-out files"""
    from defectbot.identify.model import Identifier
    from defectbot.training.filetypes.evaluation import answers_of, print_scores

    splits = _splits(options)
    samples = getattr(splits, options.split)
    print_scores(splits, samples, answers_of(Identifier(options.model), samples, _clones(options)))


def _published(options: argparse.Namespace) -> None:
    """fit and score the published configuration on the same files"""
    from defectbot.torch_device import torch_device
    from defectbot.training.filetypes.evaluation import print_scores
    from defectbot.training.filetypes.fitting import published_answers

    splits = _splits(options)
    print_scores(splits, splits.test, published_answers(splits, options.work, torch_device(options.device)))


def _clones(options: argparse.Namespace) -> list[Clone]:
    from defectbot.training.corpus import find_clones
    from defectbot.training.filetypes.samples import listed

    return find_clones(listed(options.listing), options.git_dir)


def _linguist_clone(options: argparse.Namespace) -> Clone:
    from defectbot.training.corpus import ListedProject, find_clones
    from defectbot.training.filetypes import linguist

    return find_clones([ListedProject(linguist.REPOSITORY, linguist.COMMIT, "")], options.git_dir)[0]


def _splits(options: argparse.Namespace) -> Splits:
    from defectbot.training.filetypes.samples import listed, load_splits

    return load_splits(listed(options.listing), options.work)
