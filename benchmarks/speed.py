#!/usr/bin/env python3
"""Time, memory and size against their targets, with cppcheck in the same run. Use an idle machine with Linux.

`crashes` is not among the default parts, because it reads every training project whole.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import tree_sitter_c
from analysers import ANALYSERS, check_out, git, scratch_clone
from replay_commits import percentile_95, replay
from tree_sitter import Language, Parser

from defectbot.training.corpus import read_table

ROOT = Path(__file__).resolve().parent.parent
COMMIT_PROJECTS = (
    "libuv/libuv curl/curl redis/redis libgit2/libgit2 htop-dev/htop jqlang/jq Exiv2/exiv2 zeromq/libzmq"
)
LARGE_PROJECT = "dovecot/core"
WHOLE_TREE = ("libuv/libuv", "src")
PARALLEL_TREE = ("curl/curl", "lib")

_FUNCTION = """\
int handle_{0}(struct request *request) {{
    char *buffer = malloc(request->size);
    int status = 0;
    if (!buffer)
        return -1;
{1}    free(buffer);
    return status;
}}
"""
_STEP = """\
    if (read_part(request, buffer, {0}) < 0) {{
        free(buffer);
        return -1;
    }}
    status += buffer[{0}] ? request->weight : 0;
"""


class Run(NamedTuple):
    seconds: float
    mebibytes: float
    """The peak of its largest process."""
    status: int
    output: bytes


def cold_check(tree: Path, *arguments: str) -> Run:
    shutil.rmtree(tree / ".git/defectbot", ignore_errors=True)
    started = time.perf_counter()
    with subprocess.Popen(
        ["defectbot", "check", "--format=json", *arguments], cwd=tree, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    return Run(
        time.perf_counter() - started, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status), output
    )


def show(what: str, ours: str, peer: str, ratio: float, target: str) -> None:
    print(f"| {what} | {ours} | {peer} | {ratio:.2f} | {target} |", flush=True)


def commits(options: argparse.Namespace) -> None:
    times = replay(
        COMMIT_PROJECTS.split(), options.git_dir, ["defectbot", "cppcheck"], options.commits
    ).seconds
    for what, figure, target in (
        ("Median", statistics.median, "0.5"),
        ("95th percentile", percentile_95, "0.2"),
    ):
        ours, peer = figure(times["defectbot"]), figure(times["cppcheck"])
        show(
            f"{what} of {len(times['defectbot'])} commits",
            f"{ours:.2f} s",
            f"{peer:.2f} s",
            ours / peer,
            f"≤ {target}",
        )


def cold(options: argparse.Namespace) -> None:
    times = replay(
        [LARGE_PROJECT], options.git_dir, ["defectbot", "cppcheck"], options.commits, cold=True
    ).seconds
    ours, peer = max(times["defectbot"]), percentile_95(times["cppcheck"])
    show(
        f"Slowest cold commit in {LARGE_PROJECT}",
        f"{ours:.2f} s",
        f"95th percentile {peer:.2f} s",
        ours / peer,
        "≤ 1",
    )


def whole(options: argparse.Namespace) -> None:
    repo, folder = WHOLE_TREE
    with scratch_clone(options.git_dir, repo) as tree:
        check_out(tree, "HEAD")
        paths = git(tree, "ls-files", "--", f"{folder}/*.[ch]").split()
        ours = cold_check(tree, "--jobs=1", folder).seconds
        started = time.perf_counter()
        for path in paths:
            Parser(Language(tree_sitter_c.language())).parse((tree / path).read_bytes())
        parsed = time.perf_counter()
        for path in (each for each in paths if each.endswith(".c")):
            ANALYSERS["cppcheck"](tree, [path], None)
        parse, peer = parsed - started, time.perf_counter() - parsed
    show(f"{repo} `{folder}/`, one core", f"{ours:.1f} s", f"{peer:.0f} s", ours / peer, "≤ 0.1")
    show("The same", f"{ours:.1f} s", f"bare parse {parse:.2f} s", ours / parse, "≤ 12")


def cores(options: argparse.Namespace) -> None:
    repo, folder = PARALLEL_TREE
    with scratch_clone(options.git_dir, repo) as tree:
        check_out(tree, "HEAD")
        one, two = (cold_check(tree, f"--jobs={jobs}", folder) for jobs in (1, 2))
    assert one.output == two.output
    show(
        f"{repo} `{folder}/`, two cores",
        f"{two.seconds:.1f} s",
        f"one core {one.seconds:.1f} s",
        one.seconds / two.seconds,
        "≥ 1.7",
    )


def growth(_: argparse.Namespace) -> None:
    def run(files: int, functions: int, steps: int) -> Run:
        body = "".join(map(_STEP.format, range(steps)))
        with tempfile.TemporaryDirectory() as folder:
            for file in range(files):
                text = "".join(_FUNCTION.format(f"{file}_{each}", body) for each in range(functions))
                Path(folder, f"{file}.c").write_text(text)
            result = cold_check(Path(folder), "--jobs=1", ".")
        assert not json.loads(result.output)["skipped"]
        return result

    for what, small, large in (
        ("files", (50, 10, 5), (500, 10, 5)),
        ("function length", (1, 20, 100), (1, 20, 1000)),
    ):
        before, after = run(*small), run(*large)
        ours = f"{after.seconds:.1f} s, {after.mebibytes:.0f} MiB"
        show(
            f"Ten times the {what}",
            ours,
            f"before {before.seconds:.1f} s",
            after.seconds / before.seconds,
            "≤ 12",
        )


def size(_: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, environment = Path(folder, "source"), Path(folder, "environment")
        git(ROOT, "clone", "--quiet", ".", str(source))
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run(
            [environment / "bin/pip", "install", "--quiet", source], check=True, capture_output=True
        )
        files = [path for path in environment.rglob("*") if path.is_file() and not path.is_symlink()]
        mebibytes = sum(path.stat().st_size for path in files) / 2**20
    show("Installed environment", f"{mebibytes:.0f} MiB", "limit 250 MiB", mebibytes / 250, "< 1")


def crashes(options: argparse.Namespace) -> None:
    """An internal error is a named skip to a user, but counts as a crash here."""
    for project in read_table(ROOT / "benchmarks/training-projects.csv", ("repo", "commit"))[options.start :]:
        with scratch_clone(options.git_dir, project["repo"]) as tree:
            check_out(tree, project["commit"])
            run = cold_check(tree, ".")
        skipped: Sequence[dict[str, str]] = json.loads(run.output)["skipped"] if run.status in (0, 1) else ()
        failed = [each for each in skipped if "internal error" in each["reason"] or "died" in each["reason"]]
        count = len(failed) + (run.status not in (0, 1))
        show(project["repo"], f"{run.seconds:.0f} s, {run.mebibytes:.0f} MiB", "crashes", count, "0")
        sys.stderr.writelines(f"{each}\n" for each in failed)


def main() -> None:
    parts = {part.__name__: part for part in (commits, cold, whole, cores, growth, size, crashes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git-dir", required=True, help="where clones lie, e.g. 'clones/{owner}/{name}'")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts)[:-1])
    parser.add_argument("--commits", type=int, default=15, help="per repository")
    parser.add_argument("--start", type=int, default=0, help="how many projects `crashes` has already done")
    options = parser.parse_args()
    print("| What | defectbot | cppcheck, or as stated | Ratio | Target |\n|---|---|---|---|---|")
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
