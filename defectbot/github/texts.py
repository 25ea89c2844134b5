"""The Markdown of a comment and of the job's summary."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from defectbot.github.markdown import Links, code, sentence
from defectbot.github.results import Priority, Remark, Results
from defectbot.policy.directives import ANY
from defectbot.rules import RULES, code_as_image, mislabelled_extension

MAX_STEPS = 12
MAX_LISTED = 20
"""Of skips, and of suppressions, in a review."""
MAX_SUMMARY_BYTES = 900_000
"""GitHub drops a summary of over 1 MiB without a word."""


def details(remark: Remark, links: Links) -> str:
    rule = RULES[remark.rule]
    cwe = f"[CWE-{rule.cwe}](https://cwe.mitre.org/data/definitions/{rule.cwe}.html), " if rule.cwe else ""
    confidence = f"confidence {remark.confidence:.0%}{', proved' * remark.proved}"
    steps = [*remark.evidence[:MAX_STEPS], remark.fault]
    return "\n".join(
        [
            f"**{remark.severity}** `{rule.name}` ({cwe}{confidence}): {sentence(remark.message)}",
            "",
            *(f"{n}. {links.line(s.path, s.line)}: {sentence(s.note)}" for n, s in enumerate(steps, 1)),
            "",
            f"To repair it, {rule.hint}. If it is a false alarm, {_way_to_suppress(remark)}.",
        ]
    )


def _way_to_suppress(remark: Remark) -> str:
    if remark.rule == mislabelled_extension.RULE.name:
        return "list the language under `extensions` in `.defectbot.yml`, or the file under `fixtures`"
    if remark.rule == code_as_image.RULE.name:
        return "turn the rule off for this path under `overrides` in `.defectbot.yml`"
    return f"put `/* defectbot: ignore[{remark.rule}] reason */` on or above line {remark.fault.line}"


def brief(remark: Remark, links: Links) -> str:
    place = links.line(remark.fault.path, remark.fault.line)
    return f"- {place}: **{remark.severity}** `{remark.rule}`: {sentence(remark.message)}"


def headline(results: Results) -> str:
    return f"**defectbot** at {results.head[:10]}: {sentence(results.tally)}."


def notices(results: Results, links: Links, most: int) -> Iterator[str]:
    """Paragraphs on what the findings do not show."""
    skips = [f"- {code(skip.path)}: {sentence(skip.message)}" for skip in results.skipped]
    yield from _list("Not analysed", skips, most)
    suppressions = [
        f"- {links.line(each.path, each.line)}: {'every rule' if each.rule == ANY else code(each.rule)}"
        for each in results.suppressions
    ]
    yield from _list("Suppressions that this change adds", suppressions, most)
    deferred = [f"- {code(path)}" for path in results.deferred]
    yield from _list("Settings that take effect only once merged", deferred, most)
    first = [_priority(each, links) for each in results.priorities]
    yield from _list("Review these first, by the project's history of defects", first, most)
    yield from _list("Not ranked by risk", [f"- {sentence(each)}" for each in results.unranked], most)


def _priority(priority: Priority, links: Links) -> str:
    function = f" {code(priority.function)}" if priority.function else ""
    reasons = f": {sentence('; '.join(priority.reasons))}" if priority.reasons else ""
    return f"- {links.line(priority.path, priority.line)}{function}, risk {priority.probability:.1%}{reasons}"


def _list(title: str, items: Sequence[str], most: int) -> Iterator[str]:
    if items:
        rest = [f"- and {len(items) - most} more"] if len(items) > most else []
        yield "\n".join([f"**{title}**", "", *items[:most], *rest])


def job_summary(results: Results, links: Links, delivery: str) -> str:
    opening = [headline(results), sentence(delivery)] if delivery else [headline(results)]
    closing = fitting(notices(results, links, 10 * MAX_LISTED), MAX_SUMMARY_BYTES // 2)
    room = MAX_SUMMARY_BYTES - sum(len(each.encode()) for each in closing)
    shown = fitting((f"---\n\n{details(remark, links)}" for remark in results.remarks), room)
    if left_out := len(results.remarks) - len(shown):
        shown.append(f"{left_out} more findings are in the log.")
    return "\n\n".join([*opening, *shown, *closing]) + "\n"


def fitting(paragraphs: Iterable[str], room: int) -> list[str]:
    """The first of them, as many as take up that many bytes."""
    taken = []
    for paragraph in paragraphs:
        room -= len(paragraph.encode()) + 2
        if room < 0:
            break
        taken.append(paragraph)
    return taken
