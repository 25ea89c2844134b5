"""What becomes of each scored site, and why."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from defectbot.change.comparison import CheckedTree
from defectbot.core.errors import Unanalysable
from defectbot.core.findings import Site
from defectbot.core.outcome import Fate, Judged
from defectbot.core.settings import Settings
from defectbot.core.verdict import Verdict
from defectbot.policy.baseline import Baseline
from defectbot.policy.severity import decide, with_distinct_fingerprints
from defectbot.policy.suppressions import Suppressions
from defectbot.syntax.text import MAX_FILE_BYTES, as_text


class Judge:
    def __init__(
        self, tree: CheckedTree, settings: Settings, baseline: Baseline | None, is_whole: bool
    ) -> None:
        self._tree = tree
        self._settings = settings
        self._baseline = baseline
        self._is_whole = is_whole
        self.text_of = lru_cache(8)(self._read)

    def judge(self, path: str, scored: Sequence[tuple[Site, Verdict]]) -> list[Judged]:
        """The sites of one file, in their order."""
        judged = [self._by_settings(site, verdict) for site, verdict in scored]
        if not any(each.finding for each in judged):
            return judged
        suppressions = Suppressions(self.text_of(path))
        for each in judged:
            if each.finding and suppressions.covers(each.site):
                each.fate = Fate.SUPPRESSED
        standing = [each for each in judged if each.fate is Fate.REPORTED]
        if self._baseline:
            # In a change the comparison has excused what was only edited or moved, and the rest is new.
            text_of = self.text_of if self._is_whole else None
            for index in self._baseline.known([each.site for each in standing], text_of):
                standing[index].fate = Fate.IN_BASELINE
        _keep_the_first_of_each_variable([each for each in standing if each.fate is Fate.REPORTED])
        return judged

    def _by_settings(self, site: Site, verdict: Verdict) -> Judged:
        finding = decide(site, verdict, self._settings)
        hidden = Fate.RULE_OFF if self._settings.is_off(site.rule, site.path) else Fate.UNSURE
        return Judged(site, verdict.confidence, Fate.REPORTED if finding else hidden, finding)

    def _read(self, path: str) -> str:
        with suppress(Unanalysable):
            if path in self._tree.paths() or not self._is_whole:
                return as_text(self._tree.start_of(path, MAX_FILE_BYTES))
        return ""


def _keep_the_first_of_each_variable(judged: Sequence[Judged]) -> None:
    first: dict[object, Judged] = {}
    for each in judged:
        if first.setdefault(each.site.subject, each) is not each:
            each.fate = Fate.REPEAT
    findings = with_distinct_fingerprints(each.finding for each in first.values() if each.finding)
    for each, finding in zip(first.values(), findings, strict=True):
        each.finding = finding
