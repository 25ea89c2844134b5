"""Files and folders checked whole, inside git and outside it."""

import os

import pytest
from snippets import faulty

from defectbot.change import path_change
from defectbot.core.errors import UsageError


def test_a_folder_in_git_holds_what_is_tracked_or_could_be(repo):
    repo.commit(
        {".gitignore": "*.gen.c\n", "src/a.c": "", "src/gone.c": "", "src2/b.c": "", "include/a.h": ""}
    )
    repo.write({"src/new.c": "word", "src/x.gen.c": "word", "src/gone.c": None, "src/notes.txt": ""})
    os.symlink("a.c", "src/link.c")
    change = path_change(["src"])
    assert change.paths == {"src/a.c", "src/new.c"}
    assert "include/a.h" in change.after.paths()
    assert "src/gone.c" not in change.after.paths()
    assert list(change.after.search(["word"])) == ["src/new.c"]
    assert not change.parents


def test_what_is_named_is_taken_even_if_git_ignores_it(repo):
    repo.write({".gitignore": "build/\n*.gen.c\n", "build/deep/a.c": "a", "x.gen.c": "x"})
    change = path_change(["build", "x.gen.c"])
    assert change.paths == {"build/deep/a.c", "x.gen.c"}
    assert change.paths <= set(change.after.paths())
    assert change.named == {"x.gen.c"}


def test_a_submodule_is_entered_only_when_named(repo, new_repo):
    library = new_repo("library")
    library.commit({"lib.c": ""})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(library.root), "lib")
    repo.write({"a.c": ""})
    assert path_change(["."]).paths == {"a.c"}
    assert path_change(["lib"]).paths == {"lib/lib.c"}


def test_paths_are_relative_to_the_root_from_anywhere(repo, enter, tmp_path):
    repo.write({"src/a.c": "", "lib/b.c": ""})
    os.symlink(repo.root, tmp_path / "alias")
    enter(repo.root / "src")
    assert path_change(["a.c", "../lib", "./a.c"]).paths == {"src/a.c", "lib/b.c"}
    enter(tmp_path)
    assert path_change(["alias/src/a.c"]).paths == {"src/a.c"}


def test_a_file_outside_the_current_repository_keeps_its_name(repo, tmp_path):
    (tmp_path / "elsewhere.c").write_text("far")
    change = path_change(["../elsewhere.c"])
    assert change.after.read(*change.paths) == b"far"
    assert change.paths == {"../elsewhere.c"}


def test_outside_git_headers_are_found_around_the_file(folder):
    folder.write({"src/a.c": "word", "include/a.h": "word", "other.c": "words", ".cache/b.c": "word"})
    change = path_change(["src/a.c"])
    assert change.paths == {"src/a.c"}
    assert sorted(change.after.search(["word"])) == ["include/a.h", "src/a.c"]
    assert change.after.version("src/a.c") != change.after.version("other.c")


def test_a_loop_of_links_is_not_followed(folder):
    folder.write({"src/a.c": ""})
    os.symlink("..", "src/up")
    assert path_change(["."]).paths == {"src/a.c"}


def test_a_folder_without_code_is_a_skip(folder):
    folder.write({"docs/index.md": ""})
    assert [skip.path for skip in path_change(["docs"]).skipped] == ["docs"]


def test_what_cannot_be_a_source_file_is_refused(folder):
    with pytest.raises(UsageError, match=r"absent\.c: no such file"):
        path_change(["absent.c"])
    os.mkfifo("pipe.c")
    with pytest.raises(UsageError, match=r"pipe\.c: neither"):
        path_change(["pipe.c"])


def test_an_extension_in_capitals_is_checked(folder, check):
    folder.write({"MAIN.CPP": faulty("a"), "MAIN.HPP": faulty("b")})
    assert [path for path, _, _ in check(".").findings] == ["MAIN.CPP", "MAIN.HPP"]
