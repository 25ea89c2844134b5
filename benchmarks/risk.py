#!/usr/bin/env python3
"""Encoders and classifiers on one repository, under both protocols of `defectbot risk evaluate`."""

from __future__ import annotations

import argparse
import json
import subprocess

BASELINES = ("copy_last_label", "largest_first")
CELLS = (
    ("published", "all", "f1"),
    ("published", "all", "auprc"),
    ("published", "clean_or_absent_before", "auprc"),
    ("known_at_release", "all", "auprc"),
    ("known_at_release", "clean_or_absent_before", "auprc"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to every run.")
    parser.add_argument(
        "--runs", nargs="+", default=[""], metavar="OPTIONS", help="such as '--encoders doc2vec --last 1'"
    )
    options, shared = parser.parse_known_args()
    for number, run in enumerate(options.runs):
        command = ["defectbot", "risk", "evaluate", "--format=json", *shared, *run.split()]
        report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        for method in (*(() if number else BASELINES), "model"):
            means = [
                report[name]["mean"][files][method][key] if name in report else None
                for name, files, key in CELLS
            ]
            cells = ("" if each is None else f"{each:.3f}" for each in means)
            print(
                f"| {run or 'default' if method == 'model' else method} | {' | '.join(cells)} |", flush=True
            )


if __name__ == "__main__":
    main()
