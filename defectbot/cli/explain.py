"""`defectbot explain`: a rule's documentation."""

from __future__ import annotations

import argparse
from difflib import get_close_matches

from defectbot.core.errors import UsageError
from defectbot.rules import RULES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="default: list the rules")


def run(options: argparse.Namespace) -> int:
    print(_list_of_rules() if options.rule is None else _documentation(options.rule))
    return 0


def _list_of_rules() -> str:
    width = max(map(len, RULES))
    return "\n".join(f"{rule.name:{width}}  {rule.summary}" for rule in RULES.values())


def _documentation(name: str) -> str:
    if name not in RULES:
        similar = get_close_matches(name, RULES, n=1)
        advice = f'try "{similar[0]}"' if similar else f"the rules are {', '.join(RULES)}"
        raise UsageError(f'unknown rule "{name}"; {advice}')
    rule = RULES[name]
    cwe = f" (CWE-{rule.cwe})" if rule.cwe else ""
    return f"{rule.name}{cwe}\n\n{rule.documentation.strip()}"
