"""The rules: each proposes sites, with a witness and the facts that the model weighs."""

from defectbot.rules.rule import Rule
from defectbot.rules.sites import RULES, find_sites

__all__ = ["RULES", "Rule", "find_sites"]
