"""One line a finding, as compilers print them, for editors and reviewdog."""

from defectbot.core.outcome import Outcome
from defectbot.report.order import ordered_findings, ordered_skips
from defectbot.report.text import inert, printable


def render_gcc(outcome: Outcome) -> str:
    lines = [
        f"{each.site.path}:{each.site.line}:{each.site.column}: "
        f"{each.severity}: {each.site.message} [{each.site.rule}]"
        for each in ordered_findings(outcome)
    ]
    lines += [f"{skip.path}:1:1: note: {skip.message} [skipped]" for skip in ordered_skips(outcome)]
    return inert("".join(f"{printable(line)}\n" for line in lines))
