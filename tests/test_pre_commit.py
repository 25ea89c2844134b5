"""The hook under real pre-commit, driven by real git."""

import json
import re
from pathlib import Path

import pytest
import yaml
from sample_texts import ERROR_PAGE
from snippets import faulty, sound

PROJECT = Path(__file__).resolve().parent.parent
[MANIFEST] = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
OLD = faulty("old")


@pytest.fixture(autouse=True)
def private_store(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "store"))


def install(repo, source):
    repo.commit({".pre-commit-config.yaml": json.dumps({"repos": [source]}), "a.c": OLD, "b.c": sound()})
    result = repo.attempt(
        "pre-commit", "install", "-t", "pre-commit", "-t", "pre-merge-commit", "-t", "pre-push"
    )
    assert result.returncode == 0, result.stdout


@pytest.fixture
def hooked(repo):
    """The manifest's hook on the code under test, with a defect committed at a.c:2."""
    install(repo, {"repo": "local", "hooks": [MANIFEST | {"language": "system"}]})
    return repo


def verdict(result):
    """Whether the command went through, and the places that it was told about."""
    assert re.search(r"^defectbot\.+(Passed|Failed)$", result.stdout, re.MULTILINE), result.stdout
    assert "exit code: 2" not in result.stdout, result.stdout
    return result.returncode == 0, re.findall(r"^(.+:\d+):\d+: ", result.stdout, re.MULTILINE)


def commit(repo, *options):
    return verdict(repo.attempt("git", "commit", "--message", "change", *options))


def test_installed_from_the_projects_url_it_refuses_a_defect(repo):
    revision = repo.git("-C", str(PROJECT), "rev-parse", "HEAD")
    install(repo, {"repo": PROJECT.as_uri(), "rev": revision, "hooks": [{"id": "defectbot"}]})
    repo.stage({"a.c": OLD + faulty()})
    assert commit(repo) == (False, ["a.c:6"])
    assert repo.git("rev-list", "--count", "HEAD") == "1"
    # Only the model decides a dead store, so this shows that it was installed too.
    repo.stage({"a.c": OLD + (PROJECT / "tests/cases/core.c").read_text()})
    assert "warning[dead-store]" in repo.attempt("git", "commit", "--message", "change").stdout
    repo.stage({"a.c": OLD + sound("added")})
    assert commit(repo) == (True, [])


def test_files_of_every_type_reach_the_hook(hooked):
    hooked.stage({"zlib.tar.gz": ERROR_PAGE, "notes.txt": "Hello.\n"})
    result = hooked.attempt("git", "commit", "--message", "change")
    assert (result.returncode, "skipped" in result.stdout) == (0, False)
    assert "zlib.tar.gz:1:1: warning[mislabelled-extension]" in result.stdout


def test_a_commit_is_judged_by_what_is_staged(hooked):
    hooked.stage({"a.c": OLD + sound("added")})
    hooked.write({"a.c": OLD + sound("added") + faulty()})
    assert commit(hooked) == (True, [])
    assert commit(hooked, "--all") == (False, ["a.c:9"])


def test_committing_a_path_ignores_the_rest_of_the_index(hooked):
    hooked.stage({"c.c": faulty()})
    hooked.write({"a.c": OLD + sound("added")})
    assert commit(hooked, "a.c") == (True, [])
    assert commit(hooked) == (False, ["c.c:2"])


def test_a_warning_is_shown_and_the_commit_lands(hooked):
    hooked.stage({".defectbot.yml": "rules: {null-dereference: warning}", "-dash.c": faulty()})
    assert commit(hooked) == (True, ["-dash.c:2"])


def test_a_broken_configuration_cannot_be_committed(hooked):
    hooked.stage({".defectbot.yml": "rulez: {}"})
    result = hooked.attempt("git", "commit", "--message", "change")
    assert result.returncode != 0
    assert ".defectbot.yml:1:" in result.stdout


def test_a_linked_worktree_is_checked(hooked, enter, tmp_path):
    hooked.git("worktree", "add", "--quiet", str(tmp_path / "linked"))
    linked = enter(tmp_path / "linked")
    linked.write({"a.c": OLD + faulty()})
    assert commit(linked, "--all") == (False, ["a.c:6"])


def fork(repo, theirs, ours):
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.commit(theirs)
    repo.git("checkout", "--quiet", "main")
    repo.commit(ours)


def test_a_clean_merge_is_not_blamed_for_what_it_brings_in(hooked):
    fork(hooked, {"c.c": faulty()}, {"b.c": sound(value=2)})
    assert verdict(hooked.attempt("git", "merge", "--no-edit", "topic")) == (True, [])


def test_a_resolved_conflict_answers_for_the_resolution_only(hooked):
    fork(
        hooked,
        {"a.c": sound(), "b.c": faulty("theirs")},
        {"a.c": OLD.replace("0", "1"), "b.c": sound(value=2)},
    )
    hooked.attempt("git", "merge", "topic")
    hooked.stage({"a.c": OLD.replace("0", "1"), "b.c": faulty("theirs") + faulty("evil", "q")})
    assert commit(hooked) == (False, ["b.c:6"])


def test_a_push_is_judged_by_the_commits_that_it_sends(hooked, new_repo):
    hooked.git("remote", "add", "origin", str(new_repo("remote", "--bare").root))
    assert verdict(hooked.attempt("git", "push", "origin", "main")) == (False, ["a.c:2"])
    hooked.git("push", "--quiet", "--no-verify", "origin", "main")
    fork(hooked, {"a.c": OLD + faulty()}, {"a.c": OLD + sound("added")})
    assert verdict(hooked.attempt("git", "push", "origin", "topic")) == (False, ["a.c:6"])
    assert verdict(hooked.attempt("git", "push", "origin", "main")) == (True, [])


def test_run_by_hand_it_previews_the_commit_or_checks_whole_files(hooked):
    def run(*options):
        return verdict(hooked.attempt("pre-commit", "run", *options))

    assert run("--files", "a.c") == (False, ["a.c:2"])
    hooked.stage({"a.c": OLD + sound("added"), "b.c": sound(value=2)})
    assert run() == (True, [])
    assert run("--all-files") == (False, ["a.c:2"])
    hooked.write({"b.c": faulty()})
    assert run("--files", "b.c") == (False, ["b.c:2"])


def test_whole_files_still_respect_exclusions_and_pass_over_what_is_not_code(repo, defectbot):
    repo.commit({".defectbot.yml": "exclude: [b.c]", "a.c": faulty(), "b.c": faulty(), "notes.txt": ""})
    result = defectbot("hook", "--format", "json", ".defectbot.yml", "a.c", "b.c", "notes.txt")
    assert result.findings == [("a.c", 2, "p")]
    assert result.skipped == []


def test_batches_together_report_what_one_run_would(repo, defectbot, check):
    repo.commit({"kept.c": faulty("kept"), "source.c": faulty("moved", "q") + sound()})
    files = {
        "kept.c": faulty("kept").replace("0", "1"),
        "copy.c": faulty("copy"),
        "source.c": sound(),
        "target.c": faulty("renamed", "q"),
        "twin.c": faulty("twin", "q"),
    }
    repo.stage(files)
    batches = [found for name in files for found in defectbot("hook", "--format", "json", name).findings]
    assert batches == check().findings == [("copy.c", 2, "p"), ("twin.c", 2, "q")]
