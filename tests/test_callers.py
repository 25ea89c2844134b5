"""A change to a callee is answerable for the callers that it breaks."""

import json

import pytest

FIND = "int *find(int key) {\n    return &slots[key];\n}\n"
FIND_OR_NULL = "int *find(int key) {\n    if (!used[key])\n        return NULL;\n    return &slots[key];\n}\n"
USES_FIND = "int value(int key) {\n    int *slot = find(key);\n    return *slot;\n}\n"


def causes(run):
    findings = json.loads(run.out)["findings"]
    return [
        (f["rule"], f["path"], f["line"], f["evidence"][-1]["path"], f["evidence"][-1]["line"])
        for f in findings
    ]


@pytest.mark.parametrize(
    ("before", "after", "caller", "rule", "changed_line"),
    [
        (FIND, FIND_OR_NULL, USES_FIND, "null-dereference", 3),
        (FIND, FIND_OR_NULL.replace("!used[key]", "key > 3"), USES_FIND, "null-dereference", 3),
        (
            "void show(int *item) {\n    print(*item);\n}\n",
            "void show(int *item) {\n    print(*item);\n    free(item);\n}\n",
            "int value(int *item) {\n    show(item);\n    return *item;\n}\n",
            "use-after-free",
            3,
        ),
        (
            "int peek(int *item) {\n    if (!item) return 0;\n    return *item;\n}\n",
            "int peek(int *item) {\n    return *item;\n}\n",
            "int value(int *item) {\n    if (!item) note();\n    return peek(item);\n}\n",
            "null-dereference",
            2,
        ),
        (
            "char *title(void) {\n    return name;\n}\n",
            "char *title(void) {\n    return strdup(name);\n}\n",
            "int value(void) {\n    char *text = title();\n    return text != 0;\n}\n",
            "memory-leak",
            2,
        ),
        (
            "int get(int *out) {\n    *out = 1;\n    return 0;\n}\n",
            "int get(int *out) {\n    if (busy) return -1;\n    *out = 1;\n    return 0;\n}\n",
            "int value(void) {\n    int x; get(&x);\n    return x;\n}\n",
            "uninitialized-value",
            2,
        ),
        (
            "void stop(void) {\n    exit(1);\n}\n",
            "void stop(void) {\n    stopping = 1;\n}\n",
            "int value(int *item) {\n    if (!item) stop();\n    return *item;\n}\n",
            "null-dereference",
            2,
        ),
    ],
    ids=["returns-null", "checks-a-range", "frees", "dereferences", "allocates", "leaves-unset", "returns"],
)
def test_a_broken_caller_in_another_file_is_reported(repo, check, before, after, caller, rule, changed_line):
    repo.commit({"lib.c": before, "app/user.c": caller})
    repo.stage({"lib.c": after})
    assert causes(check()) == [(rule, "app/user.c", 3, "lib.c", changed_line)]


def test_the_effect_passes_through_wrappers_and_macros(repo, check):
    wrapper = "int *find_first(void) { return find(0); }\n"
    user = '#include "first.h"\n' + USES_FIND.replace("find(key)", "FIRST()")
    repo.commit(
        {"lib.c": FIND, "wrap.c": wrapper, "first.h": "#define FIRST() find_first()\n", "user.c": user}
    )
    repo.stage({"lib.c": FIND_OR_NULL})
    assert causes(check()) == [("null-dereference", "user.c", 4, "lib.c", 3)]


def test_careful_excluded_and_already_faulty_callers_are_not_reported(repo, check):
    careful = USES_FIND.replace("return *slot", "return slot ? *slot : 0")
    faulty = "int other(int *p) {\n    if (!p) return *p;\n    return find(0) != 0;\n}\n"
    repo.commit({".defectbot.yml": "exclude: [old]\n", "lib.c": FIND, "old/user.c": USES_FIND})
    repo.commit({"careful.c": careful, "faulty.c": faulty})
    repo.stage({"lib.c": FIND_OR_NULL})
    assert check().findings == []


def test_a_caller_that_was_edited_too_is_reported_once(repo, check):
    repo.commit({"lib.c": FIND, "user.c": USES_FIND})
    repo.stage({"lib.c": FIND_OR_NULL, "user.c": USES_FIND.replace("*slot;", "*slot + 1;")})
    assert check().findings == [("user.c", 3, "slot")]


def test_the_terminal_quotes_the_changed_line(repo, defectbot):
    repo.commit({"lib.c": FIND, "user.c": USES_FIND})
    repo.stage({"lib.c": FIND_OR_NULL})
    quoted = "  --> lib.c:3\n   3 |         return NULL;\n"
    quoted += "     |         ------------ with this change, `find` may return null\n"
    assert quoted in defectbot("hook", "lib.c").out


def test_too_many_callers_are_a_named_skip(repo, check, monkeypatch):
    monkeypatch.setattr("defectbot.callers.MAX_CALLERS", 1)
    repo.commit({"lib.c": FIND, "a.c": USES_FIND, "b.c": USES_FIND})
    repo.stage({"lib.c": FIND_OR_NULL})
    (skip,) = check().skipped
    assert (skip["function"], "limit of 1 callers" in skip["reason"]) == ("find", True)


def test_a_guard_against_a_null_argument_breaks_nobody(repo, check):
    first = "int *first(struct list *all) {\n%s    return &all->items[0];\n}\n"
    user = "int value(struct list *all) {\n    return *first(all);\n}\n"
    repo.commit({"lib.c": first % "", "user.c": user})
    repo.stage({"lib.c": first % "    if (!all)\n        return NULL;\n"})
    assert check().findings == []
