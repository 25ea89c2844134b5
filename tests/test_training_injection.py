"""Injected defects: the edits, their list, and their share of the rows."""

import shutil
from collections import Counter

import pytest
from training_projects import MadeProject, maybe_unset
from training_support import make_site

from defectbot.training import names
from defectbot.training.edits import EditableFile, EditKind
from defectbot.training.labels import Source
from defectbot.training.rows import Row, limit_injected, load_rows

CORRECT = """\
#include <stdlib.h>
/* Größe */
int fill(int size) {
    int status = 0;
    char *buffer = malloc(size);
    if (!buffer)
        return -1;
    buffer[0] = 0;
    if (size > 99) {
        free(buffer);
        return -2;
    }
    if (size > 9)
        status = 1;
    free(buffer);
    return status;
}
int first(int wanted) {
    int *slot;
    slot = NULL;
    if (wanted)
        slot = &table[0];
    if (!slot)
        return 0;
    return *slot;
}
"""


def edited(body, kind):
    content = f"void f(void) {{ /* é */\r\n{body}\r\n}}".encode()
    lines = range(1, content.count(b"\n") + 2)
    results = [c.edit.apply(content) for c in EditableFile(content).candidates(lines) if c.edit.kind is kind]
    assert all(result.count(b"\r\n") == content.count(b"\r\n") for result in results)
    return [" ".join(result.decode().partition("*/")[2][:-1].split()) for result in results]


@pytest.mark.parametrize(
    ("kind", "body", "results"),
    [
        (EditKind.NULL_CHECK, "if (!p)\r\n return; use(p);", ["; use(p);"]),
        (EditKind.NULL_CHECK, 'if (a->b == NULL) { log("}"); goto out; }', [";"]),
        (EditKind.NULL_CHECK, "if (!p) return; else use(p);", []),
        (EditKind.NULL_CHECK, "if (!p) p = other; // if (!p) return;", []),
        (EditKind.INITIALISER, "const char *p = NULL; p = q;", ["const char *p ; p = q;"]),
        (EditKind.INITIALISER, "static int n = 0; const int m = 1; if (n) f(); else n = 1;", []),
        (
            EditKind.RELEASE,
            "if (e) { free(p); return; } free(p); return;",
            ["if (e) { ; return; } free(p); return;"],
        ),
        (EditKind.RELEASE, "if (e) { print(p); return; }", []),
        (EditKind.SECOND_RELEASE, "delete[] p;", ["delete[] p;delete[] p;"]),
        (
            EditKind.SECOND_RELEASE,
            "if (e) { goto out; } out: free(p);",
            ["if (e) { free(p);goto out; } out: free(p);"],
        ),
        (EditKind.SECOND_RELEASE, "if (p) free(p);", []),
    ],
)
def test_edits_keep_lines_and_leave_other_shapes_alone(kind, body, results):
    assert edited(body, kind) == results


def test_each_edit_gives_its_defect_and_the_list_holds_no_code(tmp_path):
    project = MadeProject(tmp_path)
    project.commit(2020, "Start", {"a.c": CORRECT})
    project.run("inject")
    rows = project.table("injected.csv")
    assert {(row["kind"], row["rule"], row["variable"]) for row in rows} >= {
        (EditKind.NULL_CHECK, names.NULL_DEREFERENCE, "slot"),
        (EditKind.INITIALISER, names.UNINITIALIZED_VALUE, "status"),
        (EditKind.RELEASE, names.MEMORY_LEAK, "buffer"),
        (EditKind.SECOND_RELEASE, names.DOUBLE_FREE, "buffer"),
    }
    assert not set("(;=") & set((project.labels / "injected.csv").read_text())


@pytest.mark.parametrize(("split", "injected"), [("train", [("status", 16)]), ("validation", [])])
def test_rows_make_the_edit_again_but_only_for_training(tmp_path, split, injected):
    project = MadeProject(tmp_path)
    project.commit(2019, "Start", {"a.c": CORRECT, "b.c": maybe_unset("n")})
    project.commit(
        2020, "Fix an uninitialized value", {"b.c": maybe_unset("n").replace("int n;", "int n = f();")}
    )
    project.run("inject")
    project.run("mine")
    shutil.rmtree(project.work)
    project.split = split
    project.run("rows")
    rows = load_rows([project.clone], project.work)
    assert [(row.site.variable, row.site.line) for row in rows if row.source is Source.INJECTED] == injected


def test_injected_rows_are_at_most_half_of_a_rule_s_training_defects():
    def rows(count, source, project="a", split="train", defect=True, **site):
        return [Row(project, split, make_site(**site), defect, source)] * count

    real = rows(4, Source.FIX) + rows(9, Source.AUDIT, split="test") + rows(9, Source.AUDIT, defect=False)
    injected = rows(9, Source.INJECTED, proved=True) + rows(9, Source.INJECTED, rule=names.DOUBLE_FREE)
    injected += rows(9, Source.INJECTED, "b") + rows(9, Source.INJECTED, "c")
    kept = limit_injected(real + injected)
    assert kept[: len(real)] == real
    assert Counter(row.project for row in kept[len(real) :]) == {"b": 2, "c": 2}
