"""`defectbot risk`: learns from a repository's history where to look first."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from defectbot.change import range_change
from defectbot.cli.options import add_device_option, positive
from defectbot.cli.reporting import add_config_option, settings_of
from defectbot.core.device import Device
from defectbot.core.errors import UsageError
from defectbot.core.files import read_file, write_atomically
from defectbot.report import inert, printable
from defectbot.report.text import plural
from defectbot.risk import reports, treemap
from defectbot.risk.model import Model
from defectbot.risk.ranking import ranked_change, ranked_files
from defectbot.risk.recipe import CLASSIFIERS, ENCODERS, FIX_PATTERN, TRANSFORMER, Recipe, needing_the_extra
from defectbot.risk.sources import Sources, open_repository

if TYPE_CHECKING:
    from defectbot.risk.labelled import Labelled

MODEL_FILE = ".defectbot-risk.npz"
ROWS_OF_A_TABLE = 20
_PROTOCOLS = ("published", "known-at-release")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    train, rank, evaluate = (
        actions.add_parser(action.__name__[1:], help=action.__doc__, description=action.__doc__)
        for action in (_train, _rank, _evaluate)
    )
    for command, action in ((train, _train), (rank, _rank), (evaluate, _evaluate)):
        command.set_defaults(run_action=action)
        command.add_argument(
            "--repo", type=Path, default=Path(), metavar="DIR", help="a work tree or bare clone"
        )
        command.add_argument("--head", default="HEAD", metavar="REV", help="the present (default: HEAD)")
        command.add_argument("--cache", type=Path, metavar="DIR", help="default: under the git directory")
        add_config_option(command)
        add_device_option(command, Device.AUTO)
    for command in (train, rank):
        command.add_argument(
            "--model", type=Path, metavar="FILE", help=f"default: as configured, or {MODEL_FILE}"
        )
    for command in (train, evaluate):
        _add_recipe_options(command)
    rank.add_argument(
        "--base", metavar="REV", help="rank the functions changed since the merge base with REV"
    )
    rank.add_argument(
        "--top", type=positive, metavar="N", help=f"default: {ROWS_OF_A_TABLE} in a table, else all"
    )
    rank.add_argument("--format", choices=("table", "json", "html"), default="table", help="default: table")
    evaluate.add_argument("--format", choices=("table", "json"), default="table", help="default: table")
    evaluate.add_argument(
        "--protocols", nargs="+", choices=_PROTOCOLS, default=_PROTOCOLS, help="default: both"
    )
    evaluate.add_argument("--plot", type=_picture, metavar="FILE", help="draw the scores as PNG, SVG or PDF")


def _add_recipe_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--labels", type=Path, metavar="CSV", help="revision,path,defective (default: mined from fixes)")
    add("--releases", type=positive, default=10, metavar="N", help="to label by mining (default: 10)")
    add("--fixes", type=_pattern, default=FIX_PATTERN, metavar="REGEX", help="finds a bug fix's subject line")
    add(
        "--encoders", nargs="+", choices=ENCODERS, help="default: history, and labels if a CSV has 3 releases"
    )
    add("--classifier", choices=CLASSIFIERS, help="default: logistic for history alone, otherwise forest")
    add("--transformer", default=TRANSFORMER, metavar="NAME", help="or a folder (default: %(default)s)")
    add("--last", type=positive, metavar="N", help="learn only from the N latest releases")


def _pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from error


def _picture(text: str) -> Path:
    if Path(text).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise argparse.ArgumentTypeError("its name must end in .png, .svg or .pdf")
    return Path(text)


def run(options: argparse.Namespace) -> int:
    repository = open_repository(options.repo)
    settings = settings_of(repository.root, options.config)
    with needing_the_extra():
        if options.device is Device.CUDA:
            from defectbot.torch_device import torch_device

            torch_device(options.device)  # fails now, rather than after the mining
        options.run_action(Sources(repository, settings, options.device, options.cache), options)
    return 0


def _train(sources: Sources, options: argparse.Namespace) -> None:
    """label past releases, and learn from them"""
    file, labelled = _model_file(sources, options), _labelled(sources, options)
    recipe = _recipe(options, labelled)
    _say(
        f"{snapshot.revision}: {defective.sum()} of {plural(len(defective), 'file')} defective"
        for snapshot, defective in labelled.releases
    )
    write_atomically(file, labelled.model(recipe).to_bytes())
    _tell_skips(sources)
    _say([f"Wrote {file}: {recipe.chosen_classifier} on {', '.join(recipe.encoders)}."])


def _rank(sources: Sources, options: argparse.Namespace) -> None:
    """list files, or changed functions, by their probability of a defect"""
    file = _model_file(sources, options)
    if not file.exists():
        raise UsageError(f"{file}: no such model; run `defectbot risk train` first")
    model = Model.parse(read_file(file), str(file))
    if options.base:
        ranking = ranked_change(sources, model, range_change(sources.repository, options.base, options.head))
    else:
        tree = sources.repository.commit_tree(options.head)
        ranking = ranked_files(sources, model, tree, sources.own_code(tree, model.suffixes))
    if options.format == "json":
        print(reports.ranking_json(ranking[: options.top], sources.skipped))
    elif options.format == "html":
        print(
            treemap.page(ranking[: options.top], sources.skipped)
            .encode("ascii", "xmlcharrefreplace")
            .decode()
        )
    else:
        shown = ranking[: options.top or ROWS_OF_A_TABLE]
        _say(reports.ranking_lines(shown))
        _tell_skips(sources)
        scope = f"it ranks {' '.join(model.suffixes)} files outside tests"
        _say([f"defectbot: {len(shown)} of {len(ranking)} shown; {scope}"])


def _evaluate(sources: Sources, options: argparse.Namespace) -> None:
    """predict each release from those before it, beside two baselines"""
    labelled = _labelled(sources, options)
    recipe = _recipe(options, labelled)
    runs = dict(zip(_PROTOCOLS, (labelled.published, labelled.known_at_release), strict=True))
    protocols = {name.replace("-", "_"): runs[name](recipe) for name in runs if name in options.protocols}
    steps = next(iter(protocols.values())).steps
    if all(step.note for step in steps):
        raise UsageError(f"nothing could be learnt before {steps[-1].revision}: {steps[-1].note}")
    if options.format == "json":
        print(reports.evaluation_json(protocols, sources.skipped))
    else:
        _say(reports.evaluation_lines(protocols))
        _tell_skips(sources)
    if options.plot:
        write_atomically(options.plot, reports.evaluation_plot(protocols, options.plot.suffix[1:].lower()))


def _model_file(sources: Sources, options: argparse.Namespace) -> Path:
    file: Path = options.model or sources.repository.root / (sources.settings.risk_model or MODEL_FILE)
    return file


def _recipe(options: argparse.Namespace, labelled: Labelled) -> Recipe:
    # `labels` takes one release to give them, one to learn from and one to be tested on.
    has_earlier = options.labels and len(labelled.releases) >= 3
    encoders = options.encoders or (("history", "labels") if has_earlier else ("history",))
    folder = Path(options.transformer)
    transformer = str(folder.resolve()) if folder.is_dir() else options.transformer
    return Recipe(
        tuple(dict.fromkeys(encoders)), options.classifier, transformer, options.fixes, options.last
    )


def _labelled(sources: Sources, options: argparse.Namespace) -> Labelled:
    from defectbot.risk.labelled import Labelled

    return Labelled(sources, options.fixes, options.labels, options.head, options.releases)


def _tell_skips(sources: Sources) -> None:
    _say(f"{path}: skipped: {reason}" for path, reason in sorted(sources.skipped.items()))


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(inert(printable(line)))
