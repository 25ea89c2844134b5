"""Fit, export and evaluate the network that reads screenshots of code."""

from __future__ import annotations

import argparse
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from defectbot.cli.options import add_device_option, positive
from defectbot.cli.train import run
from defectbot.core.device import Device

if TYPE_CHECKING:
    from defectbot.training.filetypes.samples import Splits

__all__ = ["add_arguments", "run"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared = argparse.ArgumentParser(add_help=False)
    for name, default in (
        ("--work", "work"),
        ("--listing", "benchmarks/filetype-projects.csv"),
        ("--model", "models/pictures"),
        ("--fonts", "/usr/share/fonts"),
    ):
        shared.add_argument(name, type=Path, default=Path(default), help="default: %(default)s")
    steps = parser.add_subparsers(dest="step", metavar="STEP", required=True)
    fit, export, evaluate = (
        steps.add_parser(step.__name__[1:], parents=[shared], help=step.__doc__)
        for step in (_fit, _export, _evaluate)
    )
    for command, step in ((fit, _fit), (export, _export), (evaluate, _evaluate)):
        command.set_defaults(run_step=step)
    fit.add_argument("--pretrained", default="microsoft/resnet-18", help="or a folder (default: %(default)s)")
    fit.add_argument("--rounds", type=positive, default=50, help="default: %(default)s")
    fit.add_argument("--steps", type=positive, default=200, help="in a round (default: %(default)s)")
    add_device_option(fit, Device.AUTO)
    evaluate.add_argument("--split", choices=("validation", "test"), default="test")
    evaluate.add_argument("--count", type=positive, default=10, help="snippets of a language (default: 10)")
    evaluate.add_argument(
        "--scramble", action="store_true", help="also with each kind of character scrambled"
    )


def _fit(options: argparse.Namespace) -> None:
    """draw pictures of the files that `train-filetypes collect` gathered, and fine-tune on them"""
    from defectbot.torch_device import torch_device
    from defectbot.training.pictures.crops import Crops
    from defectbot.training.pictures.fitting import fit
    from defectbot.training.pictures.fonts import Fonts

    device, fonts = torch_device(options.device), Fonts.under(options.fonts)
    print(f"{len(fonts.monospaced)} monospaced and {len(fonts.proportional)} proportional font families")
    crops = Crops(_splits(options).train, fonts)
    fit(crops, options.pretrained, options.work, options.rounds, options.steps, device)


def _export(options: argparse.Namespace) -> None:
    """write the int8 model"""
    from defectbot.training.pictures.fitting import export

    export(options.work, options.model)


def _evaluate(options: argparse.Namespace) -> None:
    """score the exported model on held-out snippets, drawn as in the paper"""
    from defectbot.identify.reader import Reader
    from defectbot.training.pictures import evaluation
    from defectbot.training.pictures.crops import paper_font
    from defectbot.training.pictures.drawing import as_published
    from defectbot.training.pictures.fonts import Fonts
    from defectbot.training.tables import markdown_table

    reader, font, chance = Reader(options.model), paper_font(Fonts.under(options.fonts)), Random(0)
    snippets = evaluation.snippets_of(getattr(_splits(options), options.split), options.count)
    scrambles = {f"{name} scrambled": each for name, each in evaluation.SCRAMBLES.items() if options.scramble}
    rows = [evaluation.scored_as_text(snippets)]
    for title, characters in ({"as in the paper": ""} | scrambles).items():
        texts = (evaluation.scrambled(each.lines, characters, chance) for each in snippets)
        rows.append(
            evaluation.scored(title, snippets, (as_published(each, font).picture for each in texts), reader)
        )
    print(markdown_table(evaluation.HEADER, rows))


def _splits(options: argparse.Namespace) -> Splits:
    from defectbot.training.filetypes.samples import listed, load_splits

    return load_splits(listed(options.listing), options.work)
