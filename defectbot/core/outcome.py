"""Everything that a run has to report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from defectbot.core.device import Device
from defectbot.core.findings import Finding, Severity, Skip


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
    device: Device | None = None
    """Where the model ran, if any site needed it."""

    @property
    def blocks(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)
