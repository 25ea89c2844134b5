#!/usr/bin/env python3
"""Draw a peer's findings from the test projects, for an audit like that of defectbot's own.

Prints a CSV of places and messages. Files are drawn at random from each listed commit and from
the revision of five years earlier.
"""

from __future__ import annotations

import argparse
import csv
import random
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from analysers import ANALYSERS, Analyser, CannotAnalyse, Finding, check_out, git, scratch_clone

from defectbot.training.file_sample import is_own_code

FIVE_YEARS_S = 5 * 31_557_600
MAX_FILE_BYTES = 60_000
MAX_SHARE_OF_A_PROJECT = 0.15


def findings_in(tree: Path, commit: str, analyse: Analyser, files: int) -> Iterator[tuple[str, Finding]]:
    cutoff = int(git(tree, "log", "-1", "--format=%ct", commit)) - FIVE_YEARS_S
    earlier = git(tree, "rev-list", "-1", "--first-parent", f"--min-age={cutoff}", commit).split()
    for revision in (commit, *earlier):
        check_out(tree, revision)
        listed = git(tree, "ls-files", "-z", "--", "*.c", "*.cc", "*.cpp", "*.cxx").split("\0")[:-1]
        own = [path for path in listed if is_own_code(path) and (tree / path).is_file()]
        small = [path for path in own if (tree / path).stat().st_size <= MAX_FILE_BYTES]
        for path in random.Random(revision).sample(small, min(files, len(small))):
            with suppress(CannotAnalyse):
                yield from ((revision, finding) for finding in analyse(tree, [path], None))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, help="a file such as training-projects.csv")
    parser.add_argument("--git-dir", required=True, help="where clones lie, e.g. 'clones/{owner}/{name}'")
    parser.add_argument("--tool", choices=ANALYSERS, default="cppcheck")
    parser.add_argument("--files", type=int, default=6, help="per revision")
    parser.add_argument("--count", type=int, default=50)
    options = parser.parse_args()

    pool = []
    with options.projects.open(newline="") as file:
        for project in (row for row in csv.DictReader(file) if row["split"] == "test"):
            with scratch_clone(options.git_dir, project["repo"]) as tree:
                found = findings_in(tree, project["commit"], ANALYSERS[options.tool], options.files)
                pool += [(project["repo"], *each) for each in found]
    random.Random(0).shuffle(pool)

    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["project", "commit", "path", "line", "rule", "message"])
    drawn: Counter[str] = Counter()
    for repo, commit, finding in pool:
        is_surplus = finding.kind == "dead-store" and drawn["dead-store"] >= options.count // 3
        if (
            drawn["all"] < options.count
            and drawn[repo] < int(options.count * MAX_SHARE_OF_A_PROJECT)
            and not is_surplus
        ):
            drawn.update(["all", repo, finding.kind])
            output.writerow([repo, commit, finding.path, finding.line, finding.kind, finding.message])
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
