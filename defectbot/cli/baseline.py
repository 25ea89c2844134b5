"""`defectbot baseline`: records today's findings, and lists or prunes what has gone stale."""

from __future__ import annotations

import argparse
import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from defectbot.change import Change, Repository
from defectbot.check import Options, check
from defectbot.cli.options import add_jobs_option, add_paths_argument, whole_files
from defectbot.cli.reporting import add_baseline_option, add_config_option, baseline_of, settings_of
from defectbot.core.files import read_file, write_atomically
from defectbot.core.outcome import Fate, Outcome
from defectbot.core.settings import Settings
from defectbot.policy import BASELINE_FILE, Baseline
from defectbot.policy.baseline import Entry
from defectbot.policy.stale import StaleComment, stale_comments, without
from defectbot.report import inert, printable
from defectbot.report.order import ordered_skips
from defectbot.report.text import plural
from defectbot.rules import RULES, mislabelled_extension
from defectbot.syntax.text import as_text

_ACTIONS = {
    "record": "accept today's findings, so that later runs report only new ones",
    "stale": "list the entries, and the suppression comments, that no finding needs",
    "prune": "remove those from the baseline and from the source files",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, purpose in _ACTIONS.items():
        action = actions.add_parser(name, help=purpose, description=purpose)
        add_paths_argument(action)
        add_config_option(action)
        add_baseline_option(action)
        add_jobs_option(action)


def run(options: argparse.Namespace) -> int:
    change = whole_files(options.paths)
    settings = settings_of(change.root, options.config)
    file = options.baseline or change.root / BASELINE_FILE
    is_first = options.action == "record" and not os.path.lexists(file)
    old = None if is_first else baseline_of(change.root, options.baseline)
    outcome = check(change, settings, Options(baseline=old, jobs=options.jobs))
    for skip in ordered_skips(outcome):
        _say(f"{skip.path}: {skip.message}")

    unused = list((Counter(old.entries) - old.used).elements()) if old else []
    stale = list(_known_to_be_gone(unused, change, settings, outcome))
    # What is kept is written as it stands today, under its present file and function.
    fates = [Fate.IN_BASELINE, *((Fate.REPORTED, Fate.REPEAT) if options.action == "record" else ())]
    kept = [Entry.of(each.site) for each in outcome.judged if each.fate in fates]
    new = Baseline([*kept, *(Counter(unused) - Counter(stale)).elements()])
    if options.action == "record" or (options.action == "prune" and old):
        write_atomically(file.resolve(), new.to_bytes())
    if options.action == "record":
        _say(f"{options.baseline or BASELINE_FILE} holds {plural(len(new.entries), 'finding')}")
        return 0

    for entry in stale:
        _say(f"{entry.path}: stale entry: {entry.rule} of `{entry.variable}` in `{entry.function}`")
    comments = _stale_suppressions(change, settings, outcome, options.action == "prune")
    verb = "pruned" if options.action == "prune" else "stale"
    entries = plural(len(stale), "baseline entry", "baseline entries")
    _say(f"{verb}: {entries}, {plural(comments, 'suppression')}")
    return 0


def _known_to_be_gone(
    unused: list[Entry], change: Change, settings: Settings, outcome: Outcome
) -> Iterator[Entry]:
    """An entry whose code this run did not look at may still be needed."""
    skipped = {(skip.path, skip.function) for skip in outcome.skipped}
    sparse = Repository.discover(change.root).sparse_paths() if change.git_dir else set()
    for entry in unused:
        looked_at = outcome.analysed_paths if entry.function else change.files
        is_deleted = change.covers(entry.path) and not os.path.lexists(change.root / entry.path)
        is_skipped = not skipped.isdisjoint([(entry.path, None), (entry.path, entry.function)])
        if (is_deleted and entry.path not in sparse) or (
            entry.path in looked_at and not is_skipped and not settings.is_off(entry.rule, entry.path)
        ):
            yield entry


def _stale_suppressions(change: Change, settings: Settings, outcome: Outcome, prunes: bool) -> int:
    silenced = defaultdict(list)
    for each in outcome.judged:
        if each.fate is Fate.SUPPRESSED:
            silenced[each.site.path].append(each.site)
    count = 0
    for path in sorted(outcome.analysed_paths - {skip.path for skip in outcome.skipped}):
        file = (change.root / path).resolve()
        content = read_file(file, path)
        unchecked = {
            mislabelled_extension.RULE.name,
            *(rule for rule in RULES if settings.is_off(rule, path)),
        }
        comments = list(stale_comments(as_text(content), silenced[path], unchecked))
        for comment in comments:
            stays = prunes and without(content, [comment]) == content
            _say(_told(path, comment) + " (remove it by hand)" * stays)
            count += not stays
        if prunes and (pruned := without(content, comments)) != content:
            write_atomically(file, pruned)
    return count


def _told(path: str, comment: StaleComment) -> str:
    return f"{path}:{comment.line}: stale suppression: {' '.join(comment.text.split())[:200]}"


def _say(line: str) -> None:
    print(inert(printable(line)))
