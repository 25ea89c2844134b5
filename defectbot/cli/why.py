"""`defectbot why`: what the flow, the model and the policy each made of the sites at a place."""

from __future__ import annotations

import argparse
import os
import textwrap
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from defectbot.analysis import Analysed, Analysis
from defectbot.change import Change, path_change
from defectbot.check import Options, check
from defectbot.cli.reporting import add_baseline_option, add_config_option, baseline_of, settings_of
from defectbot.core.errors import UsageError
from defectbot.core.findings import Site
from defectbot.core.outcome import Fate, Judged
from defectbot.core.settings import Settings
from defectbot.project import Cache
from defectbot.report import inert, printable
from defectbot.scoring.model import Model, shipped_model
from defectbot.stack import with_deep_stack

CONTEXTS_SHOWN = 5

_FATES = {
    Fate.REPEAT: "not reported: an earlier finding in this function is about the same variable",
    Fate.IN_BASELINE: "not reported: the baseline holds it",
    Fate.SUPPRESSED: "not reported: a comment suppresses it",
    Fate.UNSURE: "not reported: its confidence is below the threshold",
    Fate.RULE_OFF: "not reported: the rule is off for this file",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("place", metavar="FILE[:LINE]", help="without a line, every site of the file")
    add_config_option(parser)
    add_baseline_option(parser)


def run(options: argparse.Namespace) -> int:
    file, line = _place(options.place)
    change = path_change([file])
    (path,) = change.named
    settings = settings_of(change.root, options.config)
    outcome = check(change, settings, Options(baseline=baseline_of(change.root, options.baseline)))
    judged = {_key(each.site): each for each in outcome.judged}
    # The check keeps no features, and no site of a rule that is off.
    sites = _every_site(change, settings, path).sites if outcome.analysed_paths else []
    sites = [*(each.site for each in outcome.judged if not each.site.function), *sites]
    lines = [f"{skip.path}: {skip.message}" for skip in outcome.skipped]
    if settings.excludes(path) or change.vendored_or_generated([path]):
        lines.append(f"{path} is excluded, vendored or generated, so it is checked only when it is named.")
    chosen = [site for site in sites if line in (None, site.line)]
    for site in chosen:
        lines += [*_account(site, judged.get(_key(site)), settings), ""]
    if not chosen:
        lines.append(f"The flow analysis proposes no site {f'on line {line}' if line else 'in this file'}.")
        nearest = sorted(sorted({site.line for site in sites}, key=lambda each: abs(each - (line or 0)))[:5])
        lines += [f"It has some on these lines: {', '.join(map(str, nearest))}."] if nearest else []
    print(inert("\n".join(map(printable, lines)).rstrip()))
    return 0


def _place(text: str) -> tuple[str, int | None]:
    """A column after the line is passed over, so that a place can be pasted from a report."""
    file, line = text, None
    while (
        not os.path.exists(file)
        and ":" in file
        and (number := file.rstrip(":").rpartition(":")[2]).isdecimal()
    ):
        file, line = file.rstrip(":").rpartition(":")[0], int(number)
    if os.path.isdir(file):
        raise UsageError(f"{file}: name a file, not a folder")
    return file, line


def _key(site: Site) -> object:
    return site.subject, site.line, site.column


def _every_site(change: Change, settings: Settings, path: str) -> Analysed:
    def analyse() -> Analysed:
        cache = Cache(change.git_dir)
        with closing(cache.store):
            return Analysis(change, replace(settings, rules={}, overrides=()), cache).of([path])

    return with_deep_stack(analyse)


def _account(site: Site, judged: Judged | None, settings: Settings) -> Iterator[str]:
    yield f"{site.path}:{site.line}:{site.column}: {site.rule}: {site.message}"
    yield from (f"  witness: {step.path or site.path}:{step.line}: {step.note}" for step in site.evidence)
    facts = (name if value == 1 else f"{name}={value:.2f}" for name, value in sorted(site.facts.items()))
    yield from textwrap.wrap(
        ", ".join(facts), 110, initial_indent="  facts: ", subsequent_indent="    ", break_on_hyphens=False
    )
    if site.proved:
        yield "  model: not asked, because the flow proves it"
    elif site.function:
        yield from _opinion(site, shipped_model(Options.device))
    setting = settings.for_rule(site.rule, site.path)
    chosen = {"severity": setting.severity, "min-confidence": setting.min_confidence}
    stated = ", ".join(f"{key} {value}" for key, value in chosen.items() if value is not None)
    yield f"  policy: {f'the configuration sets {stated}' if stated else 'the defaults'}"
    if judged and judged.finding and judged.fate is Fate.REPORTED:
        is_forced = site.evident and not site.proved and setting.min_confidence is None
        yield (
            f"  reported as {judged.finding.severity}"
            + ", since its witness is plain at any confidence" * is_forced
        )
    else:
        yield f"  {_FATES[judged.fate if judged else Fate.RULE_OFF]}"


def _opinion(site: Site, model: Model) -> Iterator[str]:
    decision = model.config.rules[site.rule]
    report, block = (
        "never" if each is None else f"from {each:.2f}" for each in (decision.report, decision.block)
    )
    confidence = model.verdict(site).confidence
    yield f"  model: confidence {confidence:.2f}; by default it reports {report} and blocks {block}"
    classes, attention = model.reasons(site)
    ranked = sorted(classes.items(), key=lambda each: -each[1])
    yield "  classes, before calibration: " + ", ".join(f"{name} {share:.2f}" for name, share in ranked)
    for weight, context in sorted(zip(attention, site.contexts, strict=False), reverse=True)[:CONTEXTS_SHOWN]:
        yield f"  attention {weight:.3f}: {context.start}  {context.path}  {context.end}"
