"""Mine labels, then fit, export and evaluate the model."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from defectbot.cli.options import add_device_option, count, positive
from defectbot.core.device import Device
from defectbot.core.installation import needing
from defectbot.training.names import RULES, SPLITS, Variant

if TYPE_CHECKING:
    from defectbot.training.corpus import Clone, ListedProject

TRAIN_EXTRA = ("distributed", "matplotlib", "onnx", "PIL", "pygments", "torch", "transformers")
LABELS = Path("benchmarks/labels")
REPORT_PRECISION = 0.8
BLOCK_PRECISION = 0.9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", metavar="STEP", required=True)

    def add(
        step: Callable[[argparse.Namespace], None], *shared: argparse.ArgumentParser
    ) -> argparse.ArgumentParser:
        name = step.__name__.lstrip("_").replace("_", "-")
        command = steps.add_parser(name, parents=shared, help=step.__doc__, description=step.__doc__)
        command.set_defaults(run_step=step)
        return command

    corpus, clones, batch, labels, model, seed, variants = (
        argparse.ArgumentParser(add_help=False) for _ in range(7)
    )
    _option(corpus, "--work", Path("work"), "folder for intermediate files")
    _option(corpus, "--listing", Path("benchmarks/training-projects.csv"), "the projects and their splits")
    corpus.add_argument("--projects", nargs="+", default=[], metavar="OWNER/NAME", help="only these projects")
    clones.add_argument("--git-dir", required=True, help="where clones lie, e.g. 'clones/{owner}/{name}.git'")
    batch.add_argument("--splits", nargs="+", choices=SPLITS, default=SPLITS, help="only these splits")
    _jobs(batch)
    _option(labels, "--labels", LABELS, "folder of label lists")
    _option(model, "--model", Path("models/defects"), "the full model's folder")
    _option(seed, "--seed", 0, "seed of every random choice")
    variants.add_argument("--variants", nargs="+", type=Variant, choices=list(Variant), default=list(Variant))

    add(_fixes, corpus, clones, batch)

    mine = add(_mine, corpus, clones, batch, labels)
    _option(mine, "--commits", 100, "most fixes to read in a project; 0 reads all", count)
    _option(mine, "--seconds", 0.0, "processor time after which a project starts no new fix; 0 is no limit")

    survey = add(_survey, corpus, clones, batch, seed)
    _option(survey, "--megabytes", 0.75, "source to read in a revision; 0 reads all")
    _years(survey, [0, 5], "ages to survey, in years before the listed commit (default: 0 5)")

    long_lived = add(_long_lived, corpus, clones, batch, labels, seed)
    _option(long_lived, "--count", 8, "most labels of each rule in a project", positive)

    analysers = add(_analysers, corpus, clones, batch, labels)
    _option(analysers, "--seconds", 3600, "time in all, shared equally by the projects; 0 is no limit", count)
    _option(analysers, "--file-seconds", 10, "time that a tool gets for a file", positive)

    inject = add(_inject, corpus, clones, labels, seed)
    _jobs(inject)
    _option(inject, "--count", 5, "most defects from each kind of edit in a project", positive)
    _option(
        inject, "--seconds", 0.0, "processor time after which a project starts no new function; 0 is no limit"
    )

    sample = add(_sample, corpus, clones, labels, model, seed)
    sample.add_argument("folder", type=Path, help="where the sheets and their key go")
    sample.add_argument("--split", choices=SPLITS, required=True)
    sample.add_argument("--rules", nargs="+", choices=RULES, default=RULES, help="only these rules")
    sample.add_argument("--reported", action="store_true", help="draw only from the model's findings")
    sample.add_argument("--blocking", action="store_true", help="draw only from its errors")
    _years(sample, [], "only these ages (default: all that were surveyed)")
    _option(sample, "--count", 100, "sites of each rule, or with --reported findings in all", positive)
    _option(sample, "--sheets", 1, "sheets to divide the sites among", positive)

    record = add(_record)
    record.add_argument("folder", type=Path, help="the folder that `sample` wrote")
    record.add_argument("answers", type=Path, nargs="+", help="files of `id,verdict,reason` lines")
    _option(record, "--into", LABELS / "audited.csv", "the audit to add to")

    add(_rows, corpus, clones, batch, labels)

    fit = add(_fit, corpus, variants, seed)
    _option(fit, "--epochs", 30, "passes over the train split", positive)
    add_device_option(fit, Device.AUTO)

    export = add(_export, corpus, variants, model)
    for use, default in (("report", REPORT_PRECISION), ("block", BLOCK_PRECISION)):
        export.add_argument(
            f"--{use}-precision",
            nargs="+",
            type=_precision,
            default=[],
            metavar="[RULE=]SHARE",
            help=f"validation precision needed to {use} (default: {default})",
        )

    evaluate = add(_evaluate, corpus, model)
    evaluate.add_argument("--split", choices=SPLITS, default="test")
    evaluate.add_argument("--plot", type=Path, metavar="FILE", help="also draw precision against recall")
    evaluate.add_argument("--audit", type=Path, metavar="CSV", help="only give the precision of this audit")


def run(options: argparse.Namespace) -> int:
    with needing(TRAIN_EXTRA, "training needs {}; run `pip install -e '.[train]'` in the source folder"):
        options.run_step(options)
    return 0


def _fixes(options: argparse.Namespace) -> None:
    """list the small commits whose message names a kind of defect"""
    from defectbot.training.fixes import list_fixes

    list_fixes(_clones(options, options.splits), options.work, options.jobs)


def _mine(options: argparse.Namespace) -> None:
    """label the sites that those commits remove, and those that outlive them"""
    from defectbot.training.mining import mine

    mine(
        _clones(options, options.splits),
        options.work,
        options.labels,
        options.commits,
        options.seconds,
        options.jobs,
    )


def _survey(options: argparse.Namespace) -> None:
    """collect natural sites at each listed commit and some years earlier"""
    from defectbot.training.survey import survey

    clones = _clones(options, options.splits)
    survey(clones, options.work, options.years, options.megabytes, options.seed, options.jobs)


def _long_lived(options: argparse.Namespace) -> None:
    """label the surveyed sites that stand at two ages three or more years apart"""
    from defectbot.training.long_lived import label_long_lived

    clones = _clones(options, options.splits)
    label_long_lived(clones, options.work, options.labels, options.count, options.seed, options.jobs)


def _analysers(options: argparse.Namespace) -> None:
    """label the sites that Clang's analyser, gcc -fanalyzer or cppcheck reports too"""
    from defectbot.training.analysers import consult_analysers

    clones = _clones(options, options.splits)
    consult_analysers(
        clones, options.work, options.labels, options.seconds, options.file_seconds, options.jobs
    )


def _inject(options: argparse.Namespace) -> None:
    """label the sites that appear when correct functions of the train split are broken"""
    from defectbot.training.injection import inject

    clones = _clones(options, ["train"])
    inject(clones, options.work, options.labels, options.count, options.seconds, options.seed, options.jobs)


def _sample(options: argparse.Namespace) -> None:
    """draw surveyed sites and write audit sheets"""
    from defectbot.scoring.model import Model
    from defectbot.training.labels import audited_places
    from defectbot.training.sampling import draw_findings, draw_sites, unaudited
    from defectbot.training.sheets import write_sheets
    from defectbot.training.survey import surveyed_sites

    clones = _clones(options, [options.split])
    surveyed = surveyed_sites(clones, options.work, options.years)
    pool = [each for each in surveyed if each.site.rule in options.rules]
    pool = unaudited(pool, audited_places(options.labels))
    if options.reported or options.blocking:
        model = Model.load(options.model)
        pool = [each for each in pool if not options.blocking or model.verdict(each.site).confident]
        drawn = draw_findings(pool, model, options.count, options.seed)
    else:
        drawn = draw_sites(pool, options.rules, options.count, options.seed)
    write_sheets(drawn, clones, options.folder, options.sheets)


def _record(options: argparse.Namespace) -> None:
    """merge the answers to audit sheets into an audit"""
    from defectbot.training.sheets import record

    record(options.folder, options.answers, options.into)


def _rows(options: argparse.Namespace) -> None:
    """derive the features of every label with today's engine"""
    from defectbot.training.rows import derive_rows

    derive_rows(_clones(options, options.splits), options.work, options.labels, options.jobs)


def _fit(options: argparse.Namespace) -> None:
    """fit the model and its simpler variants"""
    from defectbot.training.fitting import fit
    from defectbot.training.rows import load_rows

    rows = load_rows(_projects(options, ["train", "validation"]), options.work)
    for variant in options.variants:
        fit(rows, variant, options.work, options.epochs, options.seed, options.device)


def _export(options: argparse.Namespace) -> None:
    """write the int8 model, with its calibration and thresholds"""
    from defectbot.training.export import export
    from defectbot.training.rows import load_rows

    rows = load_rows(_projects(options, ["validation"]), options.work)
    report = _by_rule(options.report_precision, REPORT_PRECISION)
    block = _by_rule(options.block_precision, BLOCK_PRECISION)
    for variant in options.variants:
        export(rows, variant, options.work, options.model, report, block)


def _evaluate(options: argparse.Namespace) -> None:
    """compare the model with the flow alone and with its variants"""
    from defectbot.scoring.model import Model
    from defectbot.training.evaluation import (
        print_agreement,
        print_audit,
        print_comparison,
        settings_to_compare,
    )
    from defectbot.training.rows import load_rows
    from defectbot.training.survey import surveyed_sites

    if options.audit:
        print_audit(options.audit)
        return
    model = Model.load(options.model)
    rows = load_rows(_projects(options, ["validation", options.split]), options.work)
    settings = settings_to_compare(rows, options.work, model)
    print_comparison(rows, options.split, settings)
    if options.plot:
        from defectbot.training.plots import plot_precision_and_recall

        plot_precision_and_recall(rows, options.split, settings, options.plot)
    surveyed = surveyed_sites(_projects(options, [options.split]), options.work)
    print_agreement([each.site for each in surveyed], options.split, options.work, model)


def _projects(options: argparse.Namespace, splits: Sequence[str]) -> list[ListedProject]:
    from defectbot.training.corpus import listed_projects

    return listed_projects(options.listing, options.projects, splits)


def _clones(options: argparse.Namespace, splits: Sequence[str]) -> list[Clone]:
    from defectbot.training.corpus import find_clones

    return find_clones(_projects(options, splits), options.git_dir)


def _option(
    parser: argparse._ActionsContainer,
    flag: str,
    default: object,
    purpose: str,
    parse: Callable[[str], object] | None = None,
) -> None:
    parser.add_argument(
        flag, type=parse or type(default), default=default, help=f"{purpose} (default: %(default)s)"
    )


def _jobs(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    _option(where, "--jobs", os.cpu_count() or 1, "projects to work on at once", positive)
    where.add_argument(
        "--scheduler",
        dest="jobs",
        default=argparse.SUPPRESS,
        metavar="ADDRESS",
        help="work on this Dask cluster",
    )


def _years(parser: argparse.ArgumentParser, default: list[int], purpose: str) -> None:
    parser.add_argument("--years", nargs="+", type=count, default=default, metavar="AGE", help=purpose)


def _precision(text: str) -> dict[str, float]:
    rule, _, share = text.rpartition("=")
    if rule not in ("", *RULES) or not share.replace(".", "", 1).isdecimal() or float(share) > 1:
        raise argparse.ArgumentTypeError(f"expected a share such as 0.8 or {RULES[0]}=0.7")
    return dict.fromkeys([rule] if rule else RULES, float(share))


def _by_rule(given: Sequence[dict[str, float]], default: float) -> dict[str, float]:
    """Later values win."""
    return dict.fromkeys(RULES, default) | {rule: share for each in given for rule, share in each.items()}
