"""Recording findings, matching them later, and pruning what is stale."""

import json

import pytest
from sample_texts import PYTHON
from snippets import faulty, sound

FILE = ".defectbot-baseline.json"
FIRST_FORMAT = """\
{"version": 1, "findings": [
  {"path": "a.c", "function": "first", "rule": "null-dereference", "variable": "p", \
"statement": "8336ca8cc02fe7a9"}
]}
"""


@pytest.fixture
def recorded(repo, defectbot):
    repo.commit({"a.c": faulty(), "other.c": sound()})
    assert defectbot("baseline", "record") == (0, f"{FILE} holds 1 finding\n", "")
    return repo


def test_the_file_is_in_the_first_format_and_hides_what_it_holds(recorded, check):
    assert (recorded.root / FILE).read_text() == FIRST_FORMAT
    assert json.loads(check(".").out)["summary"]["baselined"] == 1
    assert (check(".").status, check("--no-baseline", ".").status) == (0, 1)


@pytest.mark.parametrize(
    "files",
    [
        {"a.c": "\n\n" + sound() + faulty()},
        {"a.c": None, "src/b.c": faulty()},
        {"a.c": sound(), "other.c": faulty()},
        {"a.c": faulty("renamed")},
        {"a.c": faulty().replace("return *p", "return *p + 1")},
        {FILE: "\ufeff" + FIRST_FORMAT.replace("\n", "\r\n")},
    ],
    ids=["lines-moved", "file-renamed", "function-moved", "function-renamed", "edited", "crlf-bom"],
)
def test_an_old_finding_stays_hidden_and_is_not_stale(recorded, check, defectbot, files):
    recorded.write(files)
    assert check(".").findings == []
    assert defectbot("baseline", "stale").out == "stale: 0 baseline entries, 0 suppressions\n"


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ({"copy.c": faulty()}, ("copy.c", 2, "p")),
        ({"a.c": faulty() + faulty("copy")}, ("a.c", 6, "p")),
        ({"a.c": sound("first") + faulty("other")}, ("a.c", 5, "p")),
        ({"a.c": faulty().replace("return 0;", "p = 0; return p[1];")}, ("a.c", 3, "p")),
    ],
    ids=["file-copied", "function-copied", "one-fixed-one-added", "same-variable"],
)
def test_a_new_finding_is_reported(recorded, check, files, finding):
    recorded.write(files)
    assert check(".").findings == [finding]


def test_every_site_of_a_variable_and_a_mislabelled_file_are_recorded(repo, defectbot, check):
    repo.write({"a.c": faulty().replace("return 0;", "p = 0; return p[1];"), "b.json": PYTHON})
    defectbot("baseline", "record")
    repo.write({"b.json": None, "moved/b.json": PYTHON})
    assert check(".").findings == []


def test_pruning_drops_the_fixed_and_adds_nothing(recorded, defectbot, check):
    recorded.write({"a.c": sound("first"), "new.c": faulty("new")})
    assert "a.c: stale entry: null-dereference of `p` in `first`" in defectbot("baseline", "stale").out
    assert (recorded.root / FILE).read_text() == FIRST_FORMAT
    defectbot("baseline", "prune")
    assert json.loads((recorded.root / FILE).read_text())["findings"] == []
    assert check(".").findings == [("new.c", 2, "p")]


@pytest.mark.parametrize(
    ("files", "paths"),
    [
        ({"a.c": None}, ["other.c"]),
        ({"a.c": faulty() + "\0"}, []),
        ({".defectbot.yml": "rules: {null-dereference: off}"}, []),
        ({".defectbot.yml": "exclude: [a.c]"}, []),
    ],
    ids=["out-of-scope", "skipped", "rule-off", "excluded"],
)
@pytest.mark.parametrize("action", ["record", "prune"])
def test_an_entry_whose_code_was_not_looked_at_is_kept(recorded, defectbot, action, files, paths):
    recorded.write(files)
    assert defectbot("baseline", action, *paths).status == 0
    assert (recorded.root / FILE).read_text() == FIRST_FORMAT


def test_pruning_removes_only_stale_comments_and_keeps_every_other_byte(repo, defectbot):
    def source(own_line, trailing, inside):
        return (
            b"\xef\xbb\xbf/* \xe9 */\r\nint f(int *p) {\r\n"
            b"    if (!p) return *p; // defectbot: ignore[null-dereference] needed\r\n"
            b"%s    work();%s\r\n    return%sg(); // NOLINT\r\n"
            b"    g(); /* Careful here. defectbot: ignore[memory-leak] */\r\n"
            b"    g(); // defectbot: ignore[dead-store] the rule is off\r\n}\r\n"
        ) % (own_line, trailing, inside)

    stale = b"// defectbot: ignore[double-free] old"
    repo.write({"a.c": source(b"    %s\r\n" % stale, b" " + stale, b"/* defectbot: ignore[memory-leak] */")})
    repo.write({".defectbot.yml": "rules: {dead-store: off}"})
    (repo.root / "a.c").chmod(0o755)
    assert defectbot("baseline", "stale").out.count("stale suppression") == 4
    assert defectbot("baseline", "prune").out.count("by hand") == 1
    assert (repo.root / "a.c").read_bytes() == source(b"", b"", b" ")
    assert ((repo.root / "a.c").stat().st_mode & 0o777, (repo.root / FILE).exists()) == (0o755, False)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<<<<<<< HEAD\n", f"{FILE}:1: not valid JSON"),
        ('{"version": 2}', "newer defectbot"),
        ("[]", "not a baseline"),
    ],
)
def test_a_broken_baseline_is_named_and_never_overwritten(recorded, defectbot, content, words):
    recorded.write({FILE: content})
    for run in (defectbot("check", "."), defectbot("baseline", "record")):
        assert (run.status, words in run.err) == (2, True)
    assert (recorded.root / FILE).read_text() == content


def test_the_bot_takes_the_baseline_from_the_base_branch(site):
    site.push({"a.c": faulty(), FILE: FIRST_FORMAT})
    assert site.review().status == 1
    site.on_main({FILE: FIRST_FORMAT})
    assert site.review().status == 0


def test_a_sparse_checkout_deletes_nothing(repo, defectbot):
    repo.commit({"in/a.c": sound(), "out/b.c": faulty()})
    defectbot("baseline", "record")
    repo.git("sparse-checkout", "set", "in")
    assert defectbot("baseline", "prune").out == "pruned: 0 baseline entries, 0 suppressions\n"


def test_a_linked_baseline_stays_linked(recorded, defectbot):
    (recorded.root / FILE).rename("shared.json")
    (recorded.root / FILE).symlink_to("shared.json")
    recorded.write({"a.c": sound()})
    defectbot("baseline", "prune")
    assert json.loads((recorded.root / "shared.json").read_text())["findings"] == []


def test_pruning_spares_other_directives_and_the_end_of_a_macro(repo, defectbot):
    stale = "// defectbot: ignore[memory-leak]"
    start = faulty().replace("*p;", f"*p; {stale} NOLINT") + "#define STOP stop(); \\\n"
    repo.write({"a.c": f"{start}    {stale}\nint count;\n"})
    assert defectbot("baseline", "prune").out.count("by hand") == 1
    assert (repo.root / "a.c").read_text() == f"{start}\nint count;\n"
