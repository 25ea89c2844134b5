"""Mining, surveying and auditing, on a real repository."""

import csv
import os
import subprocess
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
from training_support import make_site, run_step

from defectbot.core.errors import UsageError
from defectbot.core.findings import Evidence
from defectbot.core.verdict import Verdict
from defectbot.training.corpus import Clone, ListedProject
from defectbot.training.fixes import Fix, find_fixes, rules_named
from defectbot.training.labels import Source
from defectbot.training.mining import most_promising
from defectbot.training.names import DEAD_STORE, NULL_DEREFERENCE, RULES, UNINITIALIZED_VALUE
from defectbot.training.revisions import Observation
from defectbot.training.rows import load_rows
from defectbot.training.sampling import draw_findings, draw_sites
from defectbot.training.sheets import MAX_SOURCE_LINES, lines_to_show
from defectbot.training.survey import surveyed_sites
from defectbot.training.workspace import Stamp, Store

SOURCE = """\
int parse(int strict) {
    int status;
    if (strict)
        status = 1;
    return status;
}

int length(struct list *list) {
    if (!list)
        errors++;
    return list->length;
}

int width(int boxed) {
    int margin;
    if (boxed)
        margin = 2;
    return margin;
}

int depth(int nested) {
    int levels;
    if (nested)
        levels = 3;
    return levels;
}

int height(int tall) {
    int rows;
    if (tall)
        rows = 4;
    return rows;
}

int total(void) {
    int sum;
    sum = first();
    sum = second();
    return sum;
}
"""
HISTORY = [
    (2011, "Fix uninitialized status", "int status;", "int status = 0;"),
    (2012, "Avoid a NULL dereference", "errors++;", "return 0;"),
    (2013, "Drop an uninitialised use", "return levels;", "return 0;"),
    (2014, "Rename a variable that may be uninitialized", "rows", "lines"),
    (2015, "Remove a dead store", "    sum = first();\n", ""),
    (2016, 'Revert "Fix a null pointer"', "second", "third"),
    (2017, "Fix a null pointer and reformat", "int total", "\n" * 40 + "int total"),
    (2022, "Tidy", "third", "fourth"),
]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clones") / "made"
    (folder / "vendor").mkdir(parents=True)
    (folder / "vendor/other.c").write_text(SOURCE)

    def git(*arguments, year=2010):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        settings = {"GIT_COMMITTER_DATE": f"{year}-01-01T00:00:00Z", "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.check_output(
            ["git", *identity, *arguments], cwd=folder, env=os.environ | settings, text=True
        )

    git("init", "-q")
    text = SOURCE
    for year, message, old, new in [(2010, "Start", "", ""), *HISTORY]:
        text = text.replace(old, new)
        (folder / "a.c").write_text(text)
        git("add", ".")
        git("commit", "-qm", message, year=year)
    return Clone("made/up", git("rev-parse", "HEAD").strip(), "train", folder / ".git")


@pytest.fixture
def step(clone, tmp_path, monkeypatch):
    """Runs a step in an empty folder, with the default paths."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "benchmarks").mkdir()
    listing = (
        f"repo,commit,split\nmade/up,{clone.commit},train\nmade/fork,{clone.commit},test\nno/clone,0,train\n"
    )
    (tmp_path / "benchmarks/training-projects.csv").write_text(listing)
    template = clone.git_dir.parent.parent / "{owner}/.git"

    def run(name, *arguments, splits=("train",), jobs=1):
        scope = ("--split", *splits) if name == "sample" else ("--splits", *splits, "--jobs", jobs)
        return run_step(name, *arguments, "--git-dir", template, *scope)

    return run


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("message", "rules"),
    [
        ("net: fix NULL-ptr deref", (NULL_DEREFERENCE,)),
        ("Silence -Wmaybe-uninitialized", (UNINITIALIZED_VALUE,)),
        ("Value stored to 'rc' is never read", (DEAD_STORE,)),
        ("Null-terminate the name; uninitialize the codec", ()),
    ],
)
def test_messages_name_their_kind(message, rules):
    assert rules_named(message) == rules


def test_fixes_leave_out_reverts_and_large_commits(clone):
    subjects = [clone.git("log", "-1", "--format=%s", fix.commit) for fix in find_fixes(clone)]
    assert subjects == [message for _, message, _, _ in reversed(HISTORY[:5])]


def test_mining_labels_cured_and_long_lived_sites_but_not_deleted_or_renamed_ones(step, capsys):
    step("mine", jobs=2)
    labels = {
        (r["rule"], r["variable"], r["label"], r["source"]) for r in table("benchmarks/labels/mined.csv")
    }
    assert {label for label in labels if label[2] == "defect"} == {
        (UNINITIALIZED_VALUE, "status", "defect", "fix"),
        (NULL_DEREFERENCE, "list", "defect", "fix"),
        (DEAD_STORE, "sum", "defect", "fix"),
    }
    assert (UNINITIALIZED_VALUE, "margin", "clean", "long-lived") in labels
    assert "without a clone: no/clone" in capsys.readouterr().out


def test_survey_counts_a_standing_site_once_and_leaves_out_vendored_code(step, clone, tmp_path, capsys):
    step("survey")
    sites = [each.site for each in surveyed_sites([clone], tmp_path / "work")]
    assert [site.path for site in sites if site.variable == "margin"] == ["a.c"]
    assert "| train | 1 | 12 | 100.0% |" in capsys.readouterr().out


def test_each_rule_gets_its_turn_even_where_a_message_names_two():
    messages = ["leak", "double free", "null pointer", "uninitialized", "dead store"]
    fixes = [Fix(f"{text}/{n}", "", 0, rules_named(text), True, {}) for text in messages for n in range(9)]
    taken = Counter(fix.commit.partition("/")[0] for fix in most_promising(fixes, 14))
    assert [taken[text] for text in messages] == [4, 4, 2, 2, 2]
    assert len(most_promising(fixes, 0)) == len(fixes)


def test_mining_and_the_survey_keep_each_other_s_labels(step):
    step("mine")
    mined = table("benchmarks/labels/mined.csv")
    step("survey")
    step("long-lived")
    both = table("benchmarks/labels/mined.csv")
    assert [row for row in both if row["step"] == "mine"] == mined
    assert {row["variable"] for row in both if row["step"] == "long-lived"} == {"margin", "lines", "levels"}
    step("mine")
    step("long-lived")
    assert table("benchmarks/labels/mined.csv") == both


def test_audit_is_recorded_spends_its_site_and_beats_the_mined_label(step, clone, tmp_path):
    step("mine")
    step("survey")
    step("sample", "draw")
    (entry,) = [row for row in table("draw/key.csv") if row["variable"] == "margin"]
    assert ">   18     return margin;" in (tmp_path / "draw/sheet-01.txt").read_text()

    (tmp_path / "answers").write_text(f"{entry['id']},true,unset when not boxed, then returned\n")
    run_step("record", "draw", "answers")
    assert [row["reason"] for row in table("benchmarks/labels/audited.csv")] == [
        "unset when not boxed, then returned"
    ]

    step("sample", "again")
    assert len(table("again/key.csv")) == len(table("draw/key.csv")) - 1
    step("rows")
    rows = load_rows([clone], tmp_path / "work")
    assert [(row.defect, row.source) for row in rows if row.site.variable == "margin"] == [
        (True, Source.AUDIT)
    ]


@pytest.mark.parametrize(
    ("answer", "complaint"), [("abc,maybe,why", "expected"), ("abc,true,why", '"abc" is not')]
)
def test_bad_answer_is_refused_with_its_line(tmp_path, answer, complaint):
    (tmp_path / "key.csv").write_text("id,project,commit,path,line,rule,function,variable\n")
    (tmp_path / "answers").write_text(f"\n{answer}\n")
    with pytest.raises(UsageError, match=f"answers:2: {complaint}"):
        run_step("record", tmp_path, tmp_path / "answers", "--into", tmp_path / "audit.csv")


def test_rows_come_from_the_lists_alone_without_lost_sites_or_shared_functions(step, clone, tmp_path, capsys):
    step("mine", "--work", "elsewhere", splits=["test"])
    step("mine", "--work", "elsewhere", splits=["train"])
    mined = table("benchmarks/labels/mined.csv")
    with open("benchmarks/labels/mined.csv", "a") as file:
        file.write(f"made/up,{clone.commit},a.c,2,dead-store,parse,gone,defect,fix,mine\n")
    step("rows", splits=["train", "test"])
    rows = load_rows([clone, ListedProject("made/fork", clone.commit, "test")], tmp_path / "work")
    assert [row.split for row in rows] == ["test"] * (len(mined) // 2)
    output = capsys.readouterr().out
    assert "| the site no longer exists | fix | 1 |" in output
    assert "| its function is also in another split | fix | 3 |" in output


def test_interrupted_step_keeps_finished_projects_until_the_engine_changes(clone, tmp_path):
    store, clones, started = Store(tmp_path, "step"), [clone, replace(clone, name="made/fork")], []

    def compute(project):
        started.append(project.name)
        if len(started) == 2:
            raise KeyboardInterrupt
        return project.name

    with pytest.raises(KeyboardInterrupt):
        store.fill(clones, compute, lambda _: Stamp("0", "old"), jobs=1)
    store.fill(clones, compute, lambda _: Stamp("0", "old"), jobs=1)
    assert started == ["made/up", "made/fork", "made/fork"]
    store.fill(clones, compute, lambda _: Stamp("0", "new"), jobs=1)
    assert started[3:] == [store.load(each) for each in clones]


POOL = [
    Observation(
        f"made/up{project}", "0", make_site(rule=rule, variable=f"v{n // 2}", line=n), range(1, 999), ""
    )
    for project in range(10)
    for rule in RULES
    for n in range(200 if project == 0 else 6)
]


def test_draw_is_seeded_and_no_project_dominates_it():
    drawn = draw_sites(POOL, RULES, 40, seed=1)
    assert drawn == draw_sites(POOL[::-1], RULES, 40, seed=1) != draw_sites(POOL, RULES, 40, seed=2)
    assert Counter(each.site.rule for each in drawn) == dict.fromkeys(RULES, 40)
    assert max(Counter((each.project, each.site.rule) for each in drawn).values()) == 6


def test_draw_of_findings_keeps_its_shares_when_findings_are_few():
    model = SimpleNamespace(verdict=lambda site: Verdict(0.5, site.rule != NULL_DEREFERENCE, False))
    drawn = draw_findings(POOL, model, 500, seed=1)
    rules = Counter(each.site.rule for each in drawn)
    assert rules[NULL_DEREFERENCE] == 0 < rules[DEAD_STORE] <= len(drawn) / 3
    assert max(Counter(each.project for each in drawn).values()) <= 0.15 * len(drawn)
    assert len({(each.project, each.site.rule, each.site.variable) for each in drawn}) == len(drawn)


def test_long_function_keeps_its_declaration_and_witness():
    text = ["work();"] * 1000
    text[40] = "struct node *node;"
    site = make_site(line=700, evidence=(Evidence(650, 1, 1, "null here"),))
    shown = lines_to_show(Observation("made/up", "0", site, range(1, 999), ""), text)
    assert {1, 40, *range(650, 701)} <= set(shown)
    assert len(shown) == MAX_SOURCE_LINES
