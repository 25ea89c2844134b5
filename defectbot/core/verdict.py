"""What the model makes of a site."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    confidence: float
    """The calibrated probability that the site is a defect."""
    reportable: bool
    """It passes the rule's default threshold for reporting."""
    confident: bool
    """It passes the rule's default threshold for blocking a commit."""
