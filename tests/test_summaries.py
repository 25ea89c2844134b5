"""What is inferred about callees in other files, with no model involved."""

import pytest
from engine import sites_in

from defectbot.core.summary import FunctionHints

USER = """#include "lib.h"
int user(int early) {{
    char *text = {acquire};
    if (early)
        return -1;
    {release}(text);
    return 0;
}}
"""
NEVER_RELEASED = '#include "lib.h"\nint user(void) {\n    char *text = obtain();\n    return text != 0;\n}\n'


def found(files, hints=None):
    return [(site.rule, site.line) for site in sites_in(files, hints)]


@pytest.mark.parametrize(
    "library",
    [
        "char *obtain(void) { return malloc(8); }",
        "static char *inner(int size) { return calloc(1, size); }\nchar *obtain(void) { return inner(8); }",
        "char *obtain(void) { char *block = malloc(16); return block ? block + 8 : 0; }",
        "static void *(*source)(size_t) = malloc;\nchar *obtain(void) { return source(8); }",
        "static void *plain(size_t n) { return malloc(n); }\nvoid setup(void) { heap.allocate = plain; }\n"
        "char *obtain(void) { return heap.allocate(8); }",
        "struct table { void (*put)(void *); void *(*get)(int); };\nstruct table heap = { free, malloc };\n"
        "char *obtain(void) { return heap.get(8); }",
        "static char *retry(int n) { char *p = malloc(8); return p || !n ? p : retry(n - 1); }\n"
        "char *obtain(void) { return retry(3); }",
    ],
    ids=[
        "wrapper",
        "two-wrappers",
        "header-ahead",
        "function-pointer",
        "member-pointer",
        "table",
        "recursion",
    ],
)
def test_an_allocator_is_recognised_by_what_it_does(library):
    files = {"app/user.c": NEVER_RELEASED, "lib.h": "char *obtain(void);\n", "lib/memory.c": library + "\n"}
    assert found(files) == [("memory-leak", 4)]


@pytest.mark.parametrize(
    "library",
    [
        "static char text[8];\nchar *obtain(void) { reset(); return text; }",
        "char *obtain(void) { char *block = malloc(8); pool->last = block; return block; }",
        "static char *obtain(void) { return malloc(8); }",
    ],
    ids=["static-buffer", "pool", "another-file's-static"],
)
def test_what_the_callee_keeps_is_no_leak(library):
    assert (
        found({"user.c": NEVER_RELEASED, "lib.h": "char *obtain(void);\n", "memory.c": library + "\n"}) == []
    )


def test_of_several_definitions_only_what_they_share_counts():
    files = {"user.c": NEVER_RELEASED, "lib.h": "", "unix/a.c": "char *obtain(void) { return malloc(8); }\n"}
    assert found(files | {"win/a.c": "char *obtain(void) { return strdup(name); }\n"}) == [("memory-leak", 4)]
    assert found(files | {"win/a.c": "char *obtain(void) { return shared; }\n"}) == []
    assert found(files | {"tests/a.c": "char *obtain(void) { return shared; }\n"}) == [("memory-leak", 4)]


def test_a_handler_with_a_default_that_aborts_makes_the_result_never_null():
    library = """static void give_up(void) { abort(); }
void (*on_exhaustion)(void) = give_up;
int *find(void) {
    int *found = scan();
    if (!found)
        on_exhaustion();
    return found;
}
"""
    user = {"user.c": "int user(void) {\n    int *found = find();\n    return *found;\n}\n"}
    assert found(user | {"lib.c": library}) == []
    assert found(user | {"lib.c": library.replace("abort()", "note()")}) == [("null-dereference", 3)]


def test_mutual_recursion_ends_and_still_finds_the_release():
    library = "void ping(char *p) { if (again()) pong(p); else free(p); }\nvoid pong(char *p) { ping(p); }\n"
    user = "void user(void) {\n    char *text = malloc(8);\n    ping(text);\n}\n"
    assert found({"user.c": user, "lib.c": library}) == []
    assert found(
        {"user.c": user, "lib.c": library.replace("free(p)", "puts(p)").replace("pong(p);", ";")}
    ) == [("memory-leak", 4)]


def test_other_callers_are_evidence_where_the_definition_is_absent():
    careful = "".join(
        f"int f{n}(void) {{ int *p = probe(); if (!p) return 0; return *p; }}\n" for n in range(4)
    )
    careless = "int g(void) { int *p = probe(); return *p; }\n"
    assert found({"a.c": careless}) == []
    assert found({"a.c": careless + careful}) == [("null-dereference", 1)]


def test_configured_allocators_and_owners():
    hints = FunctionHints(allocators={"pool_get": "pool_put"}, takes_ownership={"enlist": 2})
    leaking = {"user.c": USER.format(acquire="pool_get(pool)", release="pool_put")}
    assert found(leaking) == []
    assert found(leaking, hints) == [("memory-leak", 5)]
    reused = {"a.c": "int f(int *item) {\n    pool_put(pool, item);\n    return *item;\n}\n"}
    assert found(reused, hints) == [("use-after-free", 3)]
    handed = {
        "a.c": "void enlist(int *l, char *p) {}\n"
        "void f(void) {\n    char *p = malloc(1);\n    enlist(0, p);\n}\n"
    }
    assert found(handed) == [("memory-leak", 5)]
    assert found(handed, hints) == []


def test_evidence_points_into_the_callee():
    files = {
        "a.c": "int f(int *p) {\n    finish(p);\n    return *p;\n}\n",
        "b.c": "void finish(int *p) {\n    free(p);\n}\n",
    }
    (site,) = sites_in(files)
    assert [(step.path, step.line) for step in site.evidence] == [(None, 2), ("b.c", 2)]


def test_a_list_header_keeps_a_node_through_a_parameter_named_new():
    header = """static inline void link_between(struct link *new, struct link *prev) { prev->next = new; }
static inline void link_tail(struct link *new, struct link *head) { link_between(new, head->prev); }
"""
    user = '#include "list.h"\nvoid f(void) {\n'
    user += "    struct job *job = malloc(8);\n    link_tail(&job->link, &jobs);\n}\n"
    assert found({"a.c": user, "list.h": header}) == []
    assert found({"a.c": user, "list.h": header.replace("prev->next = new", "note(prev)")}) == [
        ("memory-leak", 5)
    ]
