import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from defectbot.core.errors import UsageError
from defectbot.core.findings import Severity
from defectbot.core.settings import RuleSetting
from defectbot.core.summary import FunctionHints
from defectbot.policy import load_settings
from defectbot.policy.equivalents import CLANG_TIDY, CPPCHECK
from defectbot.rules import RULES

EVERY_KEY = """\
rules:
  dead-store: off                 # error | warning | note | off
  null-dereference: {severity: error, min-confidence: 0.8}
exclude: ["third_party/**"]
overrides:
  - paths: ["tests/**"]
    rules: {memory-leak: note}
functions:
  never-return: [board_reset]
  may-return-null: [vendor_lookup]
  never-null: [zmalloc]
  allocators: {pool_get: pool_put}
  takes-ownership: {list_add: 2}
"""
MANUAL = (Path(__file__).parent.parent / "docs/configuration.md").read_text(encoding="utf-8")


def load(text):
    return load_settings(None if text is None else text.encode(), ".defectbot.yml")


def complaint(text):
    with pytest.raises(UsageError) as raised:
        load(text)
    return str(raised.value)


@pytest.mark.parametrize("text", [EVERY_KEY, "\ufeff" + EVERY_KEY.replace("\n", "\r\n"), "---\n" + EVERY_KEY])
def test_every_key(text):
    settings = load(text)
    assert settings.is_off("dead-store", "a.c")
    assert not settings.is_off("uninitialized-value", "a.c")
    assert settings.for_rule("null-dereference", "a.c") == RuleSetting(Severity.ERROR, 0.8)
    assert settings.for_rule("memory-leak", "tests/a.c") == RuleSetting(Severity.NOTE)
    assert settings.for_rule("memory-leak", "src/a.c") == RuleSetting()
    assert settings.excludes("third_party/z/a.c")
    assert not settings.excludes("src/a.c")
    assert settings.hints == FunctionHints(
        {"board_reset"}, {"vendor_lookup"}, {"zmalloc"}, {"pool_get": "pool_put"}, {"list_add": 2}
    )


@pytest.mark.parametrize(
    "text",
    [None, "", "# nothing\n", "---\n", "rules:\nexclude:\noverrides:\nfunctions:\n", "rules:\n  dead-store:"],
)
def test_empty_files_and_sections_give_the_defaults(text):
    settings = load(text)
    assert settings.for_rule("dead-store", "a.c") == RuleSetting()
    assert not settings.excludes("a.c")
    assert settings.hints == FunctionHints()


def test_without_a_file_yaml_is_not_imported():
    script = "import sys, defectbot.policy as p; p.load_settings(None, ''); print('yaml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("off", ["off", '"off"', "false", "{severity: off}"])
def test_spellings_of_off(off):
    assert load(f"rules: {{dead-store: {off}}}").is_off("dead-store", "a.c")


def test_function_names_are_taken_as_written():
    assert load("functions: {never-return: [on, log::fatal]}").hints.never_return == {"on", "log::fatal"}


def test_later_overrides_win_key_by_key():
    settings = load("""
        rules: {dead-store: {severity: error, min-confidence: 0.5}}
        overrides:
          - {paths: [tests], rules: {dead-store: off}}
          - {paths: [tests/unit], rules: {dead-store: note}}
          - {paths: ["*.cpp"], rules: {dead-store: {min-confidence: 0}}}
    """)
    assert settings.is_off("dead-store", "tests/a.cpp")
    assert settings.for_rule("dead-store", "tests/unit/a.c") == RuleSetting(Severity.NOTE, 0.5)
    assert settings.for_rule("dead-store", "a.cpp") == RuleSetting(Severity.ERROR, 0)


def test_own_keys_win_over_merged_ones_and_earlier_merges_over_later():
    settings = load("""
        rules: &base {dead-store: note, null-dereference: note, double-free: note}
        overrides:
          - paths: [a]
            rules: {dead-store: error, <<: [{null-dereference: off}, *base]}
    """)
    chosen = {rule: setting.severity for rule, setting in settings.overrides[0].rules.items()}
    assert chosen == {"dead-store": "error", "null-dereference": "off", "double-free": "note"}


def test_a_merge_bomb_is_not_expanded():
    levels = [f"&m{n + 1} {{<<: [*m{n}, *m{n}, *m{n}]}}" for n in range(60)]
    assert load(f"rules: {{<<: [&m0 {{dead-store: off}}, {', '.join(levels)}]}}").is_off("dead-store", "a.c")


def test_an_alias_bomb_is_not_expanded():
    levels = [f"&l{n + 1} [*l{n}, *l{n}, *l{n}]" for n in range(60)]
    assert "found a list" in complaint(f"exclude: [&l0 a, {', '.join(levels)}]")


def test_a_complaint_gives_the_place_and_the_remedy():
    assert (
        complaint("\n" * 5 + "rules:\n  double-fre: off\n")
        == '.defectbot.yml:7: unknown rule "double-fre"; try "double-free"'
    )


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("rules:\nexcludes: [a]", 2, 'unknown key "excludes"; try "exclude"'),
        ("zzz: 1", 1, 'try one of "rules", "exclude", "overrides", "functions"'),
        ("rules:\r\n\r\n  uninitialised-value: off", 3, 'try "uninitialized-value"'),
        ("rules:\n  null: off", 2, 'try "null-dereference"'),
        ("rules:\n  dead-store: warn", 2, 'unknown severity "warn"; try "warning"'),
        ("rules:\n  dead-store: true", 2, 'try one of "error", "warning", "note", "off"'),
        ("rules:\n  dead-store: [off]", 2, "expected a severity, found a list"),
        ("rules:\n  dead-store:\n    min_confidence: 1", 3, 'try "min-confidence"'),
        ("rules:\n  dead-store:\n    min-confidence: 80", 3, 'from 0 to 1, found "80"'),
        ("rules:\n  dead-store: {min-confidence: -0.1}", 2, "from 0 to 1"),
        ("rules:\n  dead-store: {min-confidence: nan}", 2, "from 0 to 1"),
        ("rules:\n  dead-store: {min-confidence: true}", 2, "from 0 to 1"),
        ("rules:\n  dead-store: {min-confidence: [1]}", 2, "found a list"),
        ("rules:\n  dead-store: off\n  dead-store: note", 3, "combine it with the one on line 2"),
        ("rules:\n  - dead-store", 2, "expected a mapping, found a list"),
        ("rules:\n  dead-store:off", 2, 'found "dead-store:off"; try {dead-store: off}'),
        ("rules:\nexclude:[a]\nfunctions:", 2, "space after the colon"),
        ("[a]: b", 1, "expected a name as the key"),
        ("words", 1, "expected a mapping"),
        ("exclude: vendor", 1, 'try ["vendor"]'),
        ("exclude:\n  - a\n  - 7", 3, "expected a glob in quotes"),
        ("exclude:\n  - ''", 2, "found nothing"),
        ("exclude:\n  - *.pb.c", 2, "quote the glob"),
        ("exclude:\n  - **/gen", 2, "quote the glob"),
        ("exclude:\n  - !keep.c", 2, "put text that starts with ! in quotes"),
        ('exclude:\n  - "src\\gen"', 2, "separate folders with /"),
        ('exclude:\n  - "\\Uffffffff"', 2, "invalid escape"),
        ("overrides:\n  - rules: {}", 2, 'this override has no "paths"'),
        ("overrides:\n  - paths: [a]\n    rule: {}", 3, 'try "rules"'),
        ("overrides:\n  paths: [a]", 2, "expected a list, found a mapping"),
        ("functions:\n  noreturn: [die]", 2, 'try "never-return"'),
        ("functions:\n  never-return: die", 2, 'try ["die"]'),
        ("functions:\n  never-return: [die()]", 2, "expected a function's name"),
        ("functions:\n  may-return-null: [f]\n  never-null: [f]", 3, "under both"),
        ("functions:\n  allocators: {get: }", 2, "found nothing"),
        ("functions:\n  takes-ownership: {add: 0}", 2, "1 for the first argument"),
        ("rules:\n\tdead-store: off", 2, "use spaces"),
        ("rules:\n---\nexclude:", 2, "a second YAML document"),
        ("rules:\nexclude: [a,\n  b\n", 2, "still open"),
        ("exclude: [a\nrules: {}\n", 2, "brackets from line 1"),
        ("rules:\n    dead-store: off\n  double-free: off", 3, "check the indentation"),
        ("rules:\n\x00", 2, "save the file as UTF-8"),
        ("rules: &a {}\nexclude: &a []", 2, "duplicate anchor"),
        ("rules: &a {<<: *a}", 1, "merges itself"),
        ("rules: &a {dead-store: *a}", 1, 'unknown key "dead-store"'),
        ("exclude: &a [*a]", 1, "found a list"),
        pytest.param("- " * 5000, 1, "nested too deeply", id="deep"),
        ('"\\e[2J": 1', 1, 'unknown key "\\u001b[2J"'),
    ],
)
def test_mistakes(text, line, words):
    message = complaint(text)
    assert message.startswith(f".defectbot.yml:{line}: ")
    assert words in message


@pytest.mark.parametrize(
    "globs",
    [
        "gen",
        "gen/",
        "/gen",
        "gen/**",
        "gen/*",
        "src/gen",
        "src/*.c",
        "*.pb.c",
        "**",
        "**/gen/*.c",
        "src/**/b.c",
        "src/**/",
        "?.c",
        "[ab].c",
        "[^a].c",
        r"\[x].c",
        "*.c !b.c",
        "gen !a.c",
        "src/* !src/gen",
        "src/** !src/gen/**",
    ],
)
def test_globs_select_what_git_would_ignore(globs, tmp_path):
    paths = ["a.c", "A.c", "[x].c", "m.pb.c", "gen/a.c", "gen/x/b.c", "general/a.c", "lib/gen"]
    paths += ["src/b.c", "src/gen/b.c", "src/x/y/b.c", "src/x/m.pb.c", "lib/src/gen/a.c"]
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("\n".join(globs.split()))
    git = ["git", "-c", "core.ignoreCase=false", "-c", "core.excludesFile=", "check-ignore", "--stdin"]
    ignored = subprocess.check_output(git, input="\n".join(paths), cwd=tmp_path, text=True).split()
    settings = load(json.dumps({"exclude": globs.split()}))
    assert [path for path in paths if settings.excludes(path)] == ignored


def test_a_leading_dot_means_the_root():
    settings = load("exclude: [./gen]")
    assert settings.excludes("gen/a.c")
    assert settings.excludes("./gen/a.c")
    assert not settings.excludes("src/gen/a.c")


def test_globs_do_not_backtrack():
    settings = load(json.dumps({"exclude": ["**/a/" * 40 + "b", "*a" * 40 + "b"]}))
    assert not settings.excludes("a/" * 80 + "a" * 200)


def test_every_rule_on_defects_has_equivalent_checks():
    assert set(RULES) - {"mislabelled-extension", "code-as-image"} == set(CLANG_TIDY) == set(CPPCHECK)


def test_the_manual_has_a_working_example():
    example = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]
    assert load(example).is_off("dead-store", "tests/a.c")


def test_the_manual_names_every_equivalent_check():
    for names in [*CLANG_TIDY.values(), *CPPCHECK.values()]:
        for name in names:
            assert re.sub(r"^clang-(analyzer|diagnostic)-", "", name) + "`" in MANUAL
