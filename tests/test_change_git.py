"""The staged change and ranges, as real git presents them."""

import os
import sys

import pytest

from defectbot.change import Repository, UnresolvedConflicts, range_change, staged_change
from defectbot.core.errors import Unanalysable, UsageError

ODD_NAMES = [
    "with space.c",
    'quo"te.c',
    "-dash.c",
    "[x].c",
    "*.c",
    ":colon.c",
    "größe.c",
    "line\nfeed.c",
    "\udcff.c",
]


def staged():
    return staged_change(Repository.discover())


def ranged(base, head="HEAD"):
    return range_change(Repository.discover(), base, head)


def test_the_first_commit_starts_from_nothing(repo):
    repo.stage({"a.c": "a", "notes.txt": "n", "view.m": "m"})
    change = staged()
    assert change.paths == {"a.c", "view.m"}
    assert set(change.after.paths()) == {"a.c", "notes.txt", "view.m"}
    assert not change.parents[0].tree.paths()


def test_partial_staging_reads_the_index_and_not_the_disk(repo):
    repo.commit({"a.c": "committed", "b.c": "committed"})
    repo.stage({"a.c": "staged"})
    repo.write({"a.c": "unstaged", "b.c": "unstaged", "c.c": "unstaged"})
    change = staged()
    assert change.paths == {"a.c"}
    assert change.after.read("a.c") == b"staged"
    assert change.after.read("b.c") == change.parents[0].tree.read("a.c") == b"committed"
    assert not change.after.search(["unstaged"])


def test_a_file_only_intended_to_be_added_is_no_change(repo):
    repo.commit()
    repo.write({"a.c": "a"})
    repo.git("add", "--intent-to-add", "a.c")
    assert not staged().touched


def test_a_renamed_file_is_no_change_but_its_copy_is(repo):
    repo.commit({"a.c": "one", "b.c": "two"})
    repo.stage({"a.c": None, "renamed.c": "one", "b.c": None, "x.c": "two", "y.c": "two"})
    change = staged()
    assert change.paths == {"y.c"}
    assert not change.parents[0].old_paths


def test_a_new_mode_is_no_change(repo):
    repo.commit({"a.c": "one"})
    repo.git("update-index", "--chmod=+x", "a.c")
    assert (staged().paths, staged().touched) == (set(), {"a.c"})


def test_a_deleted_file_is_known_only_to_the_parent(repo):
    repo.commit({"a.c": "one"})
    repo.stage({"a.c": None})
    assert (staged().paths, staged().parents[0].old_paths) == (set(), {"a.c"})


def test_symlinks_and_submodules_are_not_files(repo):
    head = repo.commit({"a.c": "a"})
    os.symlink("a.c", "link.c")
    repo.git("add", "link.c")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{head},module.c")
    assert not staged().paths
    assert set(staged().after.paths()) == {"a.c"}
    assert set(Repository.discover().commit_tree(repo.commit()).paths()) == {"a.c"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
def test_odd_names_survive_every_command(repo):
    base = repo.commit({".gitattributes": "*.c linguist-generated\n"})
    repo.stage({name: f"word {number}" for number, name in enumerate(ODD_NAMES)})

    def assert_intact(change):
        assert change.paths == set(ODD_NAMES) == set(change.after.search(["word"]))
        assert change.vendored_or_generated(ODD_NAMES) == set(ODD_NAMES)
        assert [change.after.read(name) for name in ODD_NAMES] == [b"word %d" % n for n in range(9)]

    assert_intact(staged())
    repo.commit()
    assert_intact(ranged(base))


def test_a_root_that_looks_like_a_variable_is_not_expanded(new_repo, enter):
    repo = new_repo("$HOME")
    repo.stage({"a.c": "a"})
    enter(repo.root)
    assert staged().after.read("a.c") == b"a"


def test_a_subfolder_sees_the_whole_change(repo, enter):
    repo.stage({"src/a.c": "word", "lib/b.c": "word too"})
    enter(repo.root / "src")
    assert staged().paths == set(staged().after.search(["word"])) == {"src/a.c", "lib/b.c"}


def test_a_relative_index_file_is_honoured(repo, monkeypatch):
    repo.commit({"a.c": "a"})
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next-index")
    repo.git("read-tree", "HEAD")
    repo.stage({"b.c": "b"})
    assert staged().paths == {"b.c"}
    monkeypatch.delenv("GIT_INDEX_FILE")
    assert not staged().paths


def test_a_linked_worktree_has_its_own_change(repo, enter, tmp_path):
    repo.commit({"a.c": "a"})
    repo.git("worktree", "add", "--quiet", str(tmp_path / "linked"))
    repo.stage({"main.c": "m"})
    enter(tmp_path / "linked").stage({"linked.c": "l"})
    assert staged().paths == {"linked.c"}


def test_inside_a_submodule_the_change_is_its_own(repo, new_repo, enter):
    library = new_repo("library")
    library.commit({"lib.c": "old"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(library.root), "lib")
    enter(repo.root / "lib").stage({"lib.c": "new"})
    assert staged().paths == {"lib.c"}


def test_a_sparse_checkout_still_has_its_other_headers(repo):
    repo.commit({"src/a.c": "a", "include/a.h": "declared"})
    repo.git("sparse-checkout", "set", "--sparse-index", "src")
    repo.stage({"src/a.c": "edited"})
    change = staged()
    assert change.paths == {"src/a.c"}
    assert change.after.read("include/a.h") == b"declared"
    assert list(change.after.search(["declared"])) == ["include/a.h"]


def test_sha256_repositories_work(new_repo, enter):
    repo = new_repo("modern", "--object-format=sha256")
    enter(repo.root).stage({"a.c": "one"})
    assert staged().after.read("a.c") == b"one"
    repo.commit()
    repo.stage({"a.c": "two"})
    assert staged().parents[0].tree.read("a.c") == b"one"


def test_search_takes_whole_words_in_code_files_whatever_the_settings(repo, monkeypatch):
    repo.commit({"a.c": "get()", "deep/b.hpp": "put()", "c.c": "getter()", "d.txt": "get"})
    repo.git("config", "color.grep", "always")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    tree = Repository.open_bare(repo.root / ".git").commit_tree("HEAD")
    assert sorted(tree.search(["get", "put"])) == ["a.c", "deep/b.hpp"]
    assert not tree.search([])


def test_versions_are_equal_across_trees_only_for_equal_content(repo):
    repo.commit({"same.c": "same", "edited.c": "old"})
    repo.stage({"edited.c": "new"})
    after, before = staged().after, staged().parents[0].tree
    assert after.version("same.c") == before.version("same.c")
    assert after.version("edited.c") != before.version("edited.c")


@pytest.fixture
def forked(repo):
    repo.commit({"both.c": "base", "theirs.c": "base", "ours.c": "base"})
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.commit({"both.c": "topic", "theirs.c": "topic"})
    repo.git("checkout", "--quiet", "main")
    repo.commit({"both.c": "main", "ours.c": "main"})
    return repo


def test_a_merge_changes_only_what_differs_from_every_parent(forked):
    forked.attempt("git", "merge", "topic")
    with pytest.raises(UnresolvedConflicts, match=r"both\.c has unresolved conflicts"):
        staged()
    forked.stage({"both.c": "resolved"})
    assert staged().paths == {"both.c"}
    assert [parent.tree.read("both.c") for parent in staged().parents] == [b"main", b"topic"]


def test_a_range_starts_at_the_merge_base_and_needs_no_checkout(forked):
    change = ranged("main", "topic")
    assert change.paths == {"both.c", "theirs.c"}
    assert (change.parents[0].tree.read("both.c"), change.after.read("both.c")) == (b"base", b"topic")


@pytest.mark.parametrize("revision", ["nowhere", "--all", "", "^main", "main..topic", "main:ours.c"])
def test_a_bad_revision_is_named(forked, revision):
    with pytest.raises(UsageError, match="no commit is named"):
        ranged(revision)


def test_a_shallow_clone_without_a_merge_base_gets_the_remedy(forked, enter, tmp_path):
    forked.git("clone", "--quiet", "--depth=1", "--no-single-branch", forked.root.as_uri(), "../shallow")
    enter(tmp_path / "shallow")
    with pytest.raises(UsageError, match=r"no common ancestor.*git fetch --unshallow"):
        ranged("origin/topic")


def test_a_partial_clone_is_never_completed_behind_the_users_back(repo, enter, tmp_path):
    base = repo.commit({"a.c": "old"})
    repo.commit({"a.c": "new"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--quiet", "--filter=blob:none", repo.root.as_uri(), "../partial")
    enter(tmp_path / "partial")
    change = ranged(base)
    with pytest.raises(Unanalysable, match="missing from this clone"):
        change.parents[0].tree.read("a.c")
    assert change.after.read("a.c") == b"new"


def test_attributes_come_from_the_version_being_checked(repo):
    base = repo.commit()
    attributes = """\
vendor/** linguist-vendored
vendor/ours.c -linguist-vendored
vendor/mine.c linguist-vendored=false
*.pb.cc linguist-generated=true
"""
    paths = ["vendor/z.c", "vendor/ours.c", "vendor/mine.c", "x.pb.cc", "a.c"]
    repo.stage({".gitattributes": attributes, **{path: path for path in paths}})
    repo.write({".gitattributes": "a.c linguist-vendored\n"})
    assert staged().vendored_or_generated(paths) == {"vendor/z.c", "x.pb.cc"}
    head = repo.commit()
    repo.commit({".gitattributes": ""})
    assert ranged(base, head).vendored_or_generated(paths) == {"vendor/z.c", "x.pb.cc"}
    assert repo.git("status", "--porcelain") == ""
