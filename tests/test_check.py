"""What a change introduces, and what is left out or skipped."""

import pytest
from snippets import faulty, sound

from defectbot import novelty, versions
from defectbot.core.errors import Unanalysable
from defectbot.core.verdict import Verdict


def edited(function):
    """The same defect on the same line, in a function that has changed."""
    return function.replace("return 0;", "return 7;")


def body(*lines):
    return "int first(int *p, int c) {\n" + "".join(f"    {line}\n" for line in lines) + "    return 0;\n}\n"


INHERITED = {
    "another function is added": ({"a.c": faulty()}, {"a.c": sound() + faulty()}),
    "its function is edited": ({"a.c": faulty()}, {"a.c": edited(faulty())}),
    "its layout changes": ({"a.c": faulty()}, {"a.c": faulty().replace(") return", ") /* ! */\r\n\treturn")}),
    "its variable is renamed": ({"a.c": faulty()}, {"a.c": faulty(variable="q")}),
    "its function is renamed": ({"a.c": faulty()}, {"a.c": faulty("renamed")}),
    "both are renamed": ({"a.c": faulty()}, {"a.c": faulty("renamed", "q")}),
    "its statement is edited": ({"a.c": faulty()}, {"a.c": faulty().replace("return *p", "return *p + 1")}),
    "its file is renamed": ({"a.c": faulty()}, {"a.c": None, "b.c": faulty()}),
    "its file and variable are renamed": ({"a.c": faulty()}, {"a.c": None, "b.c": faulty(variable="q")}),
    "all three are renamed": ({"a.c": faulty()}, {"a.c": None, "b.c": faulty("renamed", "q")}),
    "its function moves": ({"a.c": faulty() + sound()}, {"a.c": sound(), "b.c": faulty()}),
    "its function moves under a new name": (
        {"a.c": faulty() + sound()},
        {"a.c": sound(), "b.c": edited(faulty("renamed"))},
    ),
    "it is extracted into a function": (
        {"a.c": faulty()},
        {"a.c": faulty("helper") + "int first(int *p) { return helper(p); }\n"},
    ),
    "its suppression is deleted": (
        {"a.c": faulty().replace("*p;", "*p; // defectbot: ignore[null-dereference] why")},
        {"a.c": faulty()},
    ),
}

INTRODUCED = {
    "in a new function": ({"a.c": sound()}, {"a.c": sound() + faulty()}, ("a.c", 5, "p")),
    "by deleting a check": (
        {"a.c": body("if (c) return 1;", "p = 0;", "if (!p) return 2;", "c = *p;", "if (c) return 3;")},
        {"a.c": body("if (c) return 1;", "p = 0;", "c = *p;", "if (c) return 3;")},
        ("a.c", 4, "p"),
    ),
    "by copying a function": ({"a.c": faulty()}, {"a.c": faulty("copy") + faulty()}, ("a.c", 2, "p")),
    "by copying a file": ({"a.c": faulty()}, {"b.c": faulty()}, ("b.c", 2, "p")),
    "by copying from an edited function": (
        {"b.c": faulty()},
        {"b.c": edited(faulty()), "a.c": faulty("copy")},
        ("a.c", 2, "p"),
    ),
    "by moving a function to two places": (
        {"a.c": faulty()},
        {"a.c": sound(), "b.c": faulty(), "c.c": faulty()},
        ("c.c", 2, "p"),
    ),
    "after an old one of the same variable": (
        {"a.c": body("if (c == 1 && !p) return *p;")},
        {"a.c": body("if (c == 1 && !p) return *p;", "p = 0;", "return p[1];")},
        ("a.c", 4, "p"),
    ),
    "above an old one that reads the same": (
        {"a.c": body("if (c == 2) { p = 0;", "return *p; }")},
        {"a.c": body("if (c == 1) { p = 0;", "return *p; }", "if (c == 2) { p = 0;", "return *p; }")},
        ("a.c", 3, "p"),
    ),
}


@pytest.mark.parametrize(("before", "after"), INHERITED.values(), ids=INHERITED)
def test_an_old_defect_is_not_reported_when(repo, check, before, after):
    repo.commit(before)
    repo.stage(after)
    assert check(".").findings
    assert (check().status, check().findings, check().skipped) == (0, [], [])


@pytest.mark.parametrize(("before", "after", "finding"), INTRODUCED.values(), ids=INTRODUCED)
def test_a_defect_is_reported_when_introduced(repo, check, before, after, finding):
    base = repo.commit(before)
    repo.stage(after)
    assert (check().status, check().findings) == (1, [finding])
    repo.commit()
    assert check("--base", base).findings == [finding]


@pytest.mark.parametrize(("was_reportable", "findings"), [(False, [("a.c", 4, "x")]), (True, [])])
def test_a_suspicion_that_becomes_certain_is_new_unless_it_was_reported(
    repo, check, monkeypatch, was_reportable, findings
):
    monkeypatch.setattr(novelty, "score", lambda sites: [Verdict(0.5, was_reportable, False)])
    repo.commit({"a.c": body("int x;", "if (ready()) x = 1;", "return x;")})
    repo.stage({"a.c": body("int x;", "ready();", "return x;")})
    assert check().findings == findings


def test_a_variable_is_reported_once_in_each_function(folder, check):
    twice = body("p = 0;", "if (c) return *p;", "return p[1];")
    folder.write({"a.cpp": twice + twice.replace("int c", "long c")})
    assert check("a.cpp").findings == [("a.cpp", 3, "p"), ("a.cpp", 9, "p")]


def test_only_the_staged_version_counts(repo, check):
    repo.stage({"a.c": faulty(), "b.c": sound()})
    repo.write({"a.c": sound(), "b.c": faulty()})
    assert check().findings == [("a.c", 2, "p")]


def test_a_merge_answers_only_for_what_neither_parent_had(repo, check):
    repo.commit({"a.c": sound()})
    repo.git("checkout", "--quiet", "-b", "topic")
    repo.commit({"a.c": faulty("theirs"), "b.c": faulty("incoming")})
    repo.git("checkout", "--quiet", "main")
    repo.commit({"a.c": faulty("ours")})
    repo.attempt("git", "merge", "topic")
    repo.stage({"a.c": edited(faulty("theirs")) + edited(faulty("ours")) + faulty("evil", "q")})
    assert check().findings == [("a.c", 10, "q")]


def test_suppressed_excluded_and_vendored_code_is_left_out(repo, check, defectbot):
    repo.stage(
        {
            ".defectbot.yml": "exclude: ['old/**']\n"
            "overrides: [{paths: ['t/**'], rules: {null-dereference: off}}]",
            ".gitattributes": "vendor/** linguist-vendored\n",
            "a.c": faulty().replace("*p;", "*p; // defectbot: ignore[null-dereference] why") + faulty("last"),
            **{path: faulty() for path in ("old/b.c", "t/c.c", "vendor/d.c")},
        }
    )
    assert check().findings == check(".").findings == [("a.c", 6, "p")]
    assert "1 finding suppressed, 1 vendored or generated file left out" in defectbot("check").out
    assert check("old/b.c", "vendor/d.c").findings == [("old/b.c", 2, "p"), ("vendor/d.c", 2, "p")]


def test_what_is_not_c_is_a_named_skip(repo, check):
    repo.stage({"view.m": "@end", "blob.c": b"\x7fELF\0\0\1\0\0\0", "notes.txt": faulty()})
    assert check().status == 0
    assert [skip["path"] for skip in check().skipped] == ["blob.c", "view.m"]
    assert [skip["path"] for skip in check("notes.txt").skipped] == ["notes.txt"]


def test_lines_outside_any_function_are_a_skip_only_when_touched(repo, check):
    opened_by_a_macro = "BEGIN_HANDLER\n    if (ready) { start(1); }\nEND_HANDLER;\n"
    repo.stage({"a.c": opened_by_a_macro})
    assert [skip["reason"].partition(":")[0] for skip in check().skipped] == ["line 2"]
    repo.commit()
    repo.stage({"a.c": sound() + opened_by_a_macro})
    assert check().skipped == []
    repo.stage({"a.c": sound() + opened_by_a_macro.replace("1", "2")})
    assert len(check().skipped) == 1


@pytest.mark.parametrize("side", ["HEAD:a.c", ":a.c"])
def test_a_missing_blob_is_a_named_skip(repo, check, side):
    repo.commit({"a.c": faulty()})
    repo.stage({"a.c": edited(faulty()), "b.c": faulty("other", "q")})
    blob = repo.git("rev-parse", side)
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert check().findings == [("b.c", 2, "q")]
    [skip] = check().skipped
    assert skip["path"] == "a.c"
    assert "missing from this clone" in skip["reason"]


@pytest.fixture
def fail_on_marker(monkeypatch):
    """Makes the engine raise on any function that holds the word `explode`."""

    def install(error):
        find_sites = versions.find_sites

        def failing(unit, function, *rest):
            if "explode" in "".join(unit.text.split("\n")[function.first_line - 1 : function.last_line]):
                raise error
            return find_sites(unit, function, *rest)

        monkeypatch.setattr(versions, "find_sites", failing)

    return install


@pytest.mark.parametrize("error", [Unanalysable("too odd"), RecursionError(), KeyError("bug")])
def test_a_failure_on_one_function_skips_only_that_one(repo, check, fail_on_marker, error):
    fail_on_marker(error)
    repo.stage({"a.c": faulty("explode")})
    assert check().status == 0
    assert [(skip["path"], skip["function"]) for skip in check().skipped] == [("a.c", "explode")]
    repo.stage({"a.c": faulty("explode") + faulty()})
    assert check().findings == [("a.c", 6, "p")]


def test_old_lines_of_an_unanalysable_function_are_not_blamed(repo, check, fail_on_marker):
    fail_on_marker(Unanalysable("too odd"))
    repo.commit({"a.c": body("explode();", "if (!p) return *p;")})
    repo.stage({"a.c": body("if (!p) return *p;", "int *q = 0;", "return *q;")})
    assert (check().findings, check().skipped) == ([("a.c", 4, "q")], [])


def test_old_lines_of_an_unanalysable_file_are_not_blamed(repo, check):
    repo.commit({"a.c": faulty() + "\0\0\0"})
    assert check("a.c").skipped
    repo.stage({"a.c": faulty() + faulty("added", "q")})
    assert check().findings == [("a.c", 6, "q")]


def test_a_very_long_else_if_chain_is_analysed(folder, check):
    arms = [f"else if (c == {number}) return {number};" for number in range(1, 1500)]
    folder.write({"a.c": body("if (c == 0) return 0;", *arms, "else if (!p) return *p;")})
    result = check("a.c")
    assert (result.findings, result.skipped) == ([("a.c", 1502, "p")], [])
