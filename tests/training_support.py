"""Made-up sites, and a model fitted to them."""

import argparse
import random

from defectbot.cli import train
from defectbot.core.findings import PathContext, Site
from defectbot.training.names import RULES


def run_step(*arguments):
    parser = argparse.ArgumentParser()
    train.add_arguments(parser)
    return train.run(parser.parse_args([str(argument) for argument in arguments]))


def make_site(**fields):
    defaults = {
        "rule": RULES[0],
        "path": "a.c",
        "function": "lookup",
        "variable": "node",
        "line": 3,
        "column": 1,
        "length": 4,
        "message": "`node` may be null here",
        "label": "used here",
        "evidence": (),
        "proved": False,
        "statement": "node -> next",
        "shape": "$ -> next",
        "facts": {},
        "contexts": (),
    }
    return Site(**defaults | fields)


def telltale_sites(count, seed):
    """Pairs of site and defect. A fact gives a null dereference away, and a context the other kinds."""
    chance = random.Random(seed)
    for index in range(count):
        rule, defect = RULES[index % len(RULES)], chance.random() < 0.5
        contexts = [
            PathContext("VAR", f"path{chance.randrange(40)}", f"word{chance.randrange(40)}") for _ in range(5)
        ]
        facts = {"noise": chance.random()}
        if rule == RULES[0]:
            facts["tested"] = float(defect)
        else:
            contexts.append(PathContext("VAR", "assignment", "call" if defect else "zero"))
        yield make_site(rule=rule, facts=facts, contexts=tuple(contexts)), defect
