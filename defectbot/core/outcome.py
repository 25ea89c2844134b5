"""Everything that a run has to report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from defectbot.core.device import Device
from defectbot.core.findings import Finding, Severity, Site, Skip


class Fate(StrEnum):
    """What became of a site, from the nearest to being reported to the farthest."""

    REPORTED = "reported"
    REPEAT = "repeat"
    IN_BASELINE = "in the baseline"
    SUPPRESSED = "suppressed"
    UNSURE = "below the threshold"
    RULE_OFF = "rule off"


@dataclass
class Judged:
    site: Site
    confidence: float
    fate: Fate
    finding: Finding | None
    """What it would be reported as, if the settings let it."""


@dataclass(frozen=True)
class Outcome:
    findings: Sequence[Finding]
    skipped: Sequence[Skip]
    sources: Mapping[str, str]
    """The text of each file that a finding quotes, by path, with LF line ends."""
    functions_analysed: int
    left_out: int
    """Files marked `linguist-vendored` or `linguist-generated`."""
    suppressed: int
    """Findings that a comment silenced."""
    baselined: int = 0
    device: Device | None = None
    """Where the model ran, if any site needed it."""
    shard: tuple[int, int] | None = None
    """Its number, from 1, and how many there are."""
    judged: Sequence[Judged] = ()
    analysed_paths: frozenset[str] = frozenset()

    @property
    def blocks(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)
