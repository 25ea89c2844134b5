"""Workers, shards, and what happens when one is lost."""

import json
import os
import pty
import signal
import subprocess
import termios

import pytest
from crashing import Fragile
from snippets import faulty

from defectbot import whole_tree
from defectbot.project import store

DEAD_STORE = "int third(void) {\n    int n = first(0);\n    n = second();\n    return n;\n}\n"


@pytest.fixture
def tree(repo):
    files = {f"src/{n % 3}/f{n}.c": faulty(f"f{n}") + DEAD_STORE for n in range(12)}
    repo.commit(files | {"view.m": "@end\n", "lib.c": "void drop(int *p) { free(p); }\n"})
    repo.commit({"user.c": "int use(int *p) { drop(p); return *p; }\n", "docs/a.txt": ""})
    return repo


def test_output_is_the_same_for_any_number_of_jobs_and_a_warm_cache(tree, check):
    first, *others = (check("--jobs", jobs, ".") for jobs in "131")
    assert len(first.findings) == 25
    assert others == [first, first]


@pytest.mark.parametrize("name", ["json", "sarif", "terminal"])
def test_merged_shards_equal_one_run(tree, defectbot, check, tmp_path, name):
    parts = [tmp_path / f"{n}.json" for n in (1, 2, 3)]
    for number, part in enumerate(parts, 1):
        part.write_text(check("--shard", f"{number}/3", ".", "docs").out)
    assert all(json.loads(part.read_text())["findings"] for part in parts)
    merged = defectbot("merge", "--format", name, *map(str, reversed(parts)))
    assert merged == defectbot("check", "--format", name, ".", "docs")


@pytest.mark.parametrize(
    ("shards", "words"), [(["1/2"], "are 1/2"), (["1/2", "1/2"], "once"), ([""], "not a report")]
)
def test_a_missing_or_broken_shard_is_an_error(repo, defectbot, check, shards, words):
    repo.write({"a.c": faulty()})
    repo.write({f"{n}.json": each and check("--shard", each, "a.c").out for n, each in enumerate(shards)})
    run = defectbot("merge", *(f"{n}.json" for n in range(len(shards))))
    assert (run.status, words in run.err) == (2, True)


def test_a_worker_that_dies_costs_one_named_file(tree, check, monkeypatch):
    monkeypatch.setattr(whole_tree, "_Files", Fragile)
    run = check("--jobs", "2", "src")
    assert run.skipped == [{"path": "src/1/f4.c", "function": None, "reason": "its worker died (status 9)"}]
    assert len(run.findings) == 22


def test_workers_import_nothing_from_the_tree(tree):
    tree.write({f"{name}.py": "open('ran', 'w')\n" for name in ("multiprocessing", "pickle", "signal")})
    assert tree.attempt("defectbot", "check", "src").returncode == 1
    assert not (tree.root / "ran").exists()


def test_a_terminal_shows_progress_and_ctrl_c_stops_every_process(repo):
    repo.write({f"f{n}.c": faulty() * 2000 for n in range(30)})
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    process = subprocess.Popen(
        ["defectbot", "check", "."], stdout=subprocess.PIPE, stderr=terminal, process_group=0
    )
    os.close(terminal)
    shown = b""
    while b"0/30" not in shown:
        shown += os.read(screen, 1000)
    os.killpg(process.pid, signal.SIGINT)
    # The pipe ends only when the workers, which share it, have ended too.
    assert (process.communicate()[0], process.returncode) == (b"", 130)
    assert b"Traceback" not in os.read(screen, 10_000)


def test_skips_fail_the_run_only_on_request(repo, check):
    repo.stage({"view.m": "@end\n"})
    assert (check().status, check("--fail-on-skip").status) == (0, 1)


def test_the_cache_stays_within_its_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_FILE_BYTES", 100_000)
    file, sizes = tmp_path / store.FILE_NAME, []
    for number in range(8):
        cache = store.Store(tmp_path)
        cache.put(str(number), "x" * 30_000)
        cache.save()
        cache.close()
        sizes.append(file.stat().st_size if file.exists() else 0)
    assert 60_000 < max(sizes) <= 100_000
    assert any(sizes[-2:])
