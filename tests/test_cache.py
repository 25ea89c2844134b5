"""Whatever state the cache is in, the findings are the same."""

import random
import sqlite3
import subprocess

import pytest

from defectbot.project import answers, store

FILES = {
    ".defectbot.yml": "rules: {use-after-free: {min-confidence: 0}}\n",
    "user.c": "int value(int *item) {\n    finish(item);\n    return *item;\n}\n",
    "lib/finish.c": '#include "policy.h"\nvoid finish(int *item) { DISPOSE(item); }\n',
    "lib/policy.h": "#define DISPOSE(p) let_go(p)\n",
    "lib/let_go.c": "void let_go(int *item) { free(item); }\n",
}
FOUND = [("user.c", 3, "item")]


@pytest.fixture
def warm(repo, check):
    """The path of a cache that one run has filled."""
    repo.commit(FILES)
    assert check("user.c").findings == FOUND
    return repo.root / ".git" / "defectbot" / store.FILE_NAME


def test_a_warm_cache_spares_reading_the_callees(warm, check, monkeypatch):
    monkeypatch.delattr(answers.Answers, "_work_out")
    run = check("user.c")
    assert (run.findings, run.skipped) == (FOUND, [])


@pytest.mark.parametrize(
    "edit",
    [
        {"lib/let_go.c": "void let_go(int *item) { *item = 0; }\n"},
        {"lib/let_go.c": None},
        {"lib/policy.h": "#define DISPOSE(p) (void)(p)\n"},
        {"lib/other.c": "void let_go(int *item) { *item = 0; }\n"},
        {".defectbot.yml": FILES[".defectbot.yml"] + "functions: {takes-ownership: {let_go: 1}}\n"},
    ],
    ids=["callee-edited", "callee-deleted", "header-edited", "second-definition", "configuration"],
)
def test_an_outdated_answer_is_not_used(warm, repo, check, edit):
    repo.commit(edit)
    assert check("user.c").findings == []
    repo.git("revert", "--no-edit", "HEAD")
    assert check("user.c").findings == FOUND


@pytest.mark.parametrize("missing", ["lib/let_go.c", "lib/policy.h"])
def test_a_failed_look_up_is_tried_again(repo, check, missing):
    repo.commit({path: text for path, text in FILES.items() if path != missing})
    assert check("user.c").findings == []
    repo.commit({missing: FILES[missing]})
    assert check("user.c").findings == FOUND


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_file_changes_nothing(warm, check, seed):
    content, chance = bytearray(warm.read_bytes()), random.Random(seed)
    used = [index for index, byte in enumerate(content) if byte]
    for index in chance.sample(used, 4**seed):
        content[index] ^= 1 << chance.randrange(8)
    warm.write_bytes(content)
    for _ in range(2):
        run = check("user.c")
        assert (run.findings, run.skipped) == (FOUND, [])


def test_a_cache_that_cannot_be_written_changes_nothing(repo, check):
    repo.commit(FILES)
    (repo.root / ".git" / "defectbot").write_text("a file, where the folder should be")
    assert check("user.c").findings == FOUND


def test_a_locked_cache_is_neither_waited_for_nor_deleted(warm, check):
    other = sqlite3.connect(warm)
    other.execute("BEGIN EXCLUSIVE")
    assert check("user.c").findings == FOUND
    other.close()
    assert warm.exists()


def test_runs_at_the_same_time_agree(repo):
    repo.commit(FILES)
    command = ["defectbot", "check", "--format", "json", "user.c"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    (output,) = {run.communicate()[0] for run in runs}
    assert '"use-after-free"' in output
