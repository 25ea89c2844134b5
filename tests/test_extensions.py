"""The rule on mislabelled extensions, with the shipped model."""

import gzip
import json
import subprocess
import sys

import pytest
from sample_texts import CPP, ERROR_PAGE, JSON, PNG, PROSE, PYTHON, SHELL, C
from snippets import faulty

OBJECTIVE_C = "#import <Foundation/Foundation.h>\n" + "@interface Shape : NSObject\n- (int)sides;\n@end\n" * 6
TRANSLATIONS = '<?xml version="1.0"?>\n<TS>\n' + "<message><source>Open</source></message>\n" * 9 + "</TS>\n"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


def messages(run):
    return [f["message"] for f in json.loads(run.out)["findings"] if f["rule"] == "mislabelled-extension"]


@pytest.mark.parametrize(
    ("path", "content", "kind", "better"),
    [
        ("basket.c", CPP, "C++", "cpp"),
        ("settings.json", PYTHON, "Python", "py"),
        ("SETTINGS.JSON", SHELL, "Shell", "sh"),
        ("zlib.h", ERROR_PAGE, "HTML", "html"),
        ("zlib.tar.gz", ERROR_PAGE, "HTML", "html"),
        ("queue.py", C, "C", "c"),
        ("queue.txt", C, "C", "c"),
        ("tool.C", PYTHON, "Python", "py"),
        ("prices.sh", JSON, "JSON", "json"),
        ("logo.jpg", PNG, "PNG by its first bytes", "png"),
        ("logo.svg", PNG, "PNG by its first bytes", "png"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_mislabelled_file_is_a_warning(repo, check, path, content, kind, better):
    repo.stage({path: content})
    run = check()
    written = path.rpartition(".")[2]
    assert (run.status, messages(run)) == (0, [f"this `.{written}` file is {kind}; `.{better}` would fit it"])


SILENT = {
    "a.h": C,
    "b.h": CPP,
    "c.h": OBJECTIVE_C,
    "c_in.cpp": C,
    "upper.C": CPP,
    "both.c": f"#ifdef __cplusplus\n{CPP}#endif\n/*\n{CPP}*/\n{C}",
    "CMakeLists.txt": SHELL,
    "config.json.in": PYTHON,
    "README.C++": PROSE,
    "ci/Dockerfile.go": SHELL,
    "notes.md": PROSE,
    "notes.txt": PROSE,
    "guide.md": f"# Use\n\n```c\n{C}```\n",
    "short.json": "import os\nprint(os.name)\n",
    "empty.py": "",
    "large.png": POINTER,
    "large.json": POINTER,
    "what.xyzzy": PYTHON,
    "no-extension": PYTHON,
    "german.ts": TRANSLATIONS,
    "table.inc": PYTHON,
    "tests/fixtures/bad.json": PYTHON,
    "src/testdata/bad.c": CPP,
    "logo.PNG": PNG,
    "source.tgz": gzip.compress(C.encode()),
    "wide.json": JSON.encode("utf-16"),
    "data.yml": JSON,
    "manual.h": f"/** \\page manual\n\n# Use\n\n{PROSE}*/\n",
    "config.h.cmake": C,
    "start.cmake": SHELL.replace("build", "@PREFIX@"),
    "version.py": "".join(f'__name{n}__ = "value {n}"\n' for n in range(12)),
    "favicon.ico": PNG,
    "pytest.ini": "[pytest]\nmarkers =\n" + "".join(f"    tier{n}: tests of tier {n}\n" for n in range(12)),
    "guide.rst": f".. code-block:: python\n\n{PYTHON}",
    "l10n/hints.cs": PROSE,
    "example.rst": f"Example\n=======\n\n{PYTHON}",
    "queue-template.txt": C,
}


def test_rightly_named_and_doubtful_files_are_passed(repo, check):
    repo.stage(SILENT)
    assert check().findings == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: (text + "# \xe9\n").encode("latin-1"),
    ],
    ids=["crlf", "bom", "latin-1"],
)
def test_the_way_a_file_is_saved_changes_nothing(repo, check, saved):
    repo.stage(
        {"a.json": saved(PYTHON), "b.h": saved(ERROR_PAGE), "c.py": saved(PYTHON), "d.json": saved(JSON)}
    )
    assert [path for path, _, _ in check().findings] == ["a.json", "b.h"]


def test_the_terminal_quotes_the_evidence(repo, defectbot):
    repo.stage({"basket.c": CPP})
    assert defectbot("check").out.split("\n")[:3] == [
        "basket.c:1:1: warning[mislabelled-extension]: this `.c` file is C++; `.cpp` would fit it",
        "   4 | namespace shop {",
        "     | ---------------- this is C++, and cannot be C",
    ]


@pytest.mark.parametrize(
    ("before", "after", "flagged"),
    [
        ({"a.py": PYTHON}, {"a.py": None, "a.json": PYTHON}, 1),
        ({"a.json": JSON}, {"a.json": PYTHON}, 1),
        ({"a.c": C}, {"a.c": C + CPP}, 1),
        ({"a.json": PYTHON}, {"a.json": SHELL}, 1),
        ({"a.json": PYTHON}, {"a.json": PYTHON + "main()\n"}, 0),
        ({"a.c": CPP}, {"a.c": CPP + "int more;\n"}, 0),
        ({"a.json": PYTHON}, {"a.json": None, "a.py": PYTHON}, 0),
    ],
    ids=["renamed", "replaced", "grew-a-class", "replaced-again", "edited", "edited-cpp", "repaired"],
)
def test_only_a_new_mislabel_counts_in_a_change(repo, check, before, after, flagged):
    repo.commit(before)
    repo.stage(after)
    assert len(messages(check())) == flagged


def test_path_mode_and_the_hook_look_at_every_file(repo, check, defectbot):
    repo.commit({"src/a.json": PYTHON, "src/a.c": C, "README.md": PROSE})
    assert [len(messages(check(path))) for path in (".", "src/a.json")] == [1, 1]
    hook = defectbot("hook", "--format=json", "README.md", "src/a.json")
    assert (len(messages(hook)), hook.skipped) == (1, [])


@pytest.mark.parametrize("path", ["a.py", "a.c"])
def test_code_under_a_wrong_extension_is_checked_with_its_own_grammar(repo, check, path):
    method = "int Basket::first(int *p) {\n    try { if (!p) return *p; } catch (...) {}\n    return 0;\n}\n"
    repo.stage({path: CPP + method})
    run = check()
    assert (run.status, [name for _, _, name in run.findings][1:], run.skipped) == (1, ["p"], [])
    repo.commit()
    repo.stage({path: CPP + method + faulty("second", "q")})
    assert [name for _, _, name in check().findings] == ["q"]


@pytest.mark.parametrize(
    ("files", "flagged"),
    [
        ({".gitattributes": "*.json linguist-language=Python\n"}, []),
        ({".gitattributes": "a.json linguist-generated\n"}, []),
        ({".defectbot.yml": "extensions: {.JSON: [python, Shell]}\n"}, []),
        ({".defectbot.yml": "extensions: {json: any}\n"}, []),
        ({".defectbot.yml": "extensions: {json: Shell, tpl: HTML}\n"}, ["a.json", "b.tpl"]),
        ({".defectbot.yml": "fixtures: [a.json]\n"}, ["fixtures/c.json"]),
        ({".defectbot.yml": "exclude: [a.json]\n"}, []),
        ({".defectbot.yml": "rules: {mislabelled-extension: off}\n"}, []),
        ({"a.json": "# defectbot: ignore[mislabelled-extension] on purpose\n" + PYTHON}, []),
    ],
)
def test_a_project_can_say_what_it_means(repo, check, files, flagged):
    repo.stage({"a.json": PYTHON, "b.tpl": PYTHON, "fixtures/c.json": PYTHON} | files)
    assert [path for path, _, _ in check().findings] == flagged


def test_an_unknown_language_in_the_configuration_gets_a_suggestion(repo, defectbot):
    repo.stage({".defectbot.yml": "extensions:\n  json: [Pyton]\n"})
    assert defectbot("check").err == 'defectbot: .defectbot.yml:2: unknown language "Pyton"; try "Python"\n'


def test_only_the_start_of_a_large_file_is_read(repo, check):
    repo.stage({"a.json": PYTHON * 9000, "b.json": PYTHON})
    assert len(messages(check())) == 2


def test_an_ordinary_commit_loads_no_model(repo):
    repo.commit({"a.py": PYTHON, "notes.md": PROSE})
    repo.stage({"a.py": PYTHON + "main()\n", "notes.md": PROSE + "Bye.\n", "new.c": C, "new.json": JSON})
    program = "import sys; from defectbot.cli import main; main(['check']); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_the_bot_comments_on_it(site):
    site.push({"a.json": PYTHON, "logo.jpg": PNG})
    assert site.review().status == 0
    assert site.places == [("a.json", 1)]
    assert "`extensions` in `.defectbot.yml`" in site.github.reviews[0]["body"]


def test_allowing_more_for_an_extension_leaves_well_known_names_alone(repo, check):
    repo.stage({"CMakeLists.txt": SHELL, ".defectbot.yml": "extensions: {txt: [Python]}\n"})
    assert check().findings == []


def test_lines_that_end_in_cr_alone(repo, check):
    repo.commit({"queue.py": C.replace("\n", "\r")})
    repo.stage({"basket.c": CPP.replace("\n", "\r"), "queue.py": (C + faulty()).replace("\n", "\r")})
    assert [(path, name) for path, _, name in check().findings] == [("basket.c", ".c"), ("queue.py", "p")]
