from dataclasses import replace

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from sample_site import SITE

from defectbot.policy.suppressions import Suppressions

IGNORE = "defectbot: ignore[null-dereference] checked by the caller"


def covered(text, **changes):
    """Whether a finding at the last `*p` of the text is suppressed."""
    before = text[: text.rindex("*p")].split("\n")
    return Suppressions(text).covers(replace(SITE, line=len(before), column=len(before[-1]) + 1, **changes))


@pytest.mark.parametrize(
    "text",
    [
        f"*p = 1; // {IGNORE}",
        f"*p = 1; /* {IGNORE} */",
        f"/* {IGNORE} */ *p = 1;",
        f"// {IGNORE}\n*p = 1;",
        f"// {IGNORE}\n// and more\n/* and more */\n*p = 1;",
        f"/*\n * {IGNORE}\n\n * and more\n */\n*p = 1;",
        f"*p = 1; /* because\n {IGNORE} */",
        "*p = 1; //defectbot:ignore [dead-store, null-dereference]",
        "/* defectbot: ignore[dead-store,\n *   null-dereference] */\n*p = 1;",
        "*p = 1; // defectbot: ignore",
        "*p = 1; /* defectbot: ignore it is mapped */",
        f"c = '\"'; *p = 1; // {IGNORE}",
        f"*p = 1'000; // {IGNORE}",
        f'*p = "\\\\"; // {IGNORE}',
        f's = R"x(")" /* )x"; *p = 1; // {IGNORE}',
        f"#error don't\n*p = 1; // {IGNORE}",
        f"#define SET(p) \\\n  /* {IGNORE} */ \\\n  *p = 1",
    ],
)
def test_own_comment_suppresses(text):
    assert covered(text)


@pytest.mark.parametrize(
    "text",
    [
        "*p = 1;",
        "*p = 1; // defectbot: ignore[dead-store] not null-dereference",
        "*p = 1; // defectbot: ignore[]",
        "*p = 1; // defectbot: ignore [dead-store",
        "*p = 1; // defectbot: ignore(dead-store)",
        "*p = 1; // defectbot: ignored this once",
        f"f(); // {IGNORE}\n*p = 1;",
        f"f(); /* because\n {IGNORE} */\n*p = 1;",
        f"// {IGNORE}\nf();\n*p = 1;",
        f"// {IGNORE}\n\n*p = 1;",
        f"// {IGNORE}\n\n// other\n*p = 1;",
        f"*p = 1;\n// {IGNORE}",
        f'*p = "// {IGNORE}";',
        f'*p = "\\" // {IGNORE}";',
        f'*p = u8R"x(" )" // {IGNORE} )x";',
        f's = R"(\n// {IGNORE}\n)"; *p = 1;',
        f's = "\\\n// {IGNORE}"; *p = 1;',
        f"f(); // continued \\\n // {IGNORE}\n*p = 1;",
    ],
)
def test_own_comment_does_not_suppress(text):
    assert not covered(text)


@pytest.mark.parametrize("comment", [f"// {IGNORE}", "// NOLINTNEXTLINE", "// cppcheck-suppress nullPointer"])
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("f(a,\n  b,\n  *p);", True),
        ("x = a ? b :\n  *p;", True),
        ("if (a &&\n    *p) {\n f();\n}", True),
        ("} else if (a &&\n    *p) {\n f();\n}", True),
        ("for (i = 0;\n i < n;\n *p += 1) f();", True),
        ("struct s v = {\n {1, 2},\n *p,\n};", True),
        ("f(a,\n#if X\n  b,\n#endif\n  *p);", True),
        ("f(a,\n  b); *p = 1;", False),
        ("if (a)\n  *p = 1;", False),
        ("if (a) {\n  *p = 1;\n}", False),
        ("if (a) {}\n*p = 1;", False),
        ("else\n  *p = 1;", False),
        ("case A::B:\n  *p = 1;", False),
        ("done:\n  *p = 1;", False),
        ("void f(void) {\n  *p = 1;\n}", False),
        ("run([&] {\n  *p = 1;\n});", False),
        ("#include <a.h>\n*p = 1;", False),
    ],
)
def test_a_comment_above_covers_one_whole_statement(comment, code, expected):
    assert covered(f"g();\n{comment}\n{code}") is expected


@pytest.mark.parametrize("comment", [IGNORE, "NOLINT", "cppcheck-suppress nullPointer"])
def test_a_trailing_comment_covers_a_statement_only_from_its_first_line(comment):
    assert covered(f"f(a, // {comment}\n  b,\n  *p);")
    assert not covered(f"f(a,\n  b, // {comment}\n  *p);")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*p = 1; // NOLINT", True),
        ("*p = 1; /* NOLINT: mapped */", True),
        ("*p = 1; // NOLINT(*)", True),
        ("*p = 1; // NOLINT(clang-analyzer-*)", True),
        ("*p = 1; // NOLINT(misc-x, clang-analyzer-core.NullDereference )", True),
        ("*p = 1; // NOLINT(misc-x) NOLINT(*.NullDereference)", True),
        ("// NOLINTNEXTLINE(clang-analyzer-core.*)\n*p = 1;", True),
        ("/* because\n NOLINTNEXTLINE */\n*p = 1;", True),
        ("// NOLINTBEGIN\nf();\n*p = 1;\n// NOLINTEND", True),
        ("// NOLINTBEGIN\n// NOLINTBEGIN\n// NOLINTEND\nf();\n*p = 1;\n// NOLINTEND", True),
        ("// NOLINTBEGIN(clang-*)\n// NOLINTBEGIN(x)\n// NOLINTEND(x)\n*p;\n// NOLINTEND(clang-*)", True),
        ("*p = 1; // NOLINT()", False),
        ("*p = 1; // NOLINT(readability-*)", False),
        ("*p = 1; // NOLINT(runtime/int)", False),
        ("*p = 1; // NOLINT(clang-analyzer-deadcode.DeadStores)", False),
        ("*p = 1; // NOLINTING", False),
        ("*p = 1; // NOLINTNEXTLINE", False),
        ("*p = NOLINT;", False),
        ("// NOLINT\n*p = 1;", False),
        ("// NOLINTNEXTLINE\n\n*p = 1;", False),
        ("// NOLINTBEGIN\n*p = 1;", False),
        ("// NOLINTBEGIN\n*p = 1;\n// NOLINTEND(x)", False),
        ("// NOLINTBEGIN(x)\n*p = 1;\n// NOLINTEND(x)", False),
        ("// NOLINTBEGIN\nf();\n// NOLINTEND\n*p = 1;", False),
    ],
)
def test_clang_tidy_comments(text, expected):
    assert covered(text) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("*p = 1; // cppcheck-suppress nullPointer", True),
        ("*p = 1; /* cppcheck-suppress */", True),
        ("*p = 1; /* cppcheck-suppress nullPointer*/", True),
        ("*p = 1; // cppcheck-suppress null*", True),
        ("*p = 1; // cppcheck-suppress nullPointer; symbolName=q is prose", True),
        ("*p = 1; // cppcheck-suppress[zerodiv,nullPointer] mapped", True),
        ("*p = 1; // cppcheck-suppress [zerodiv symbolName=q, nullPointer symbolName=p]", True),
        ("*p = 1; // cppcheck-suppress nullPointer symbolName=p*", True),
        ("// cppcheck-suppress nullPointer // mapped\n\n// more\n*p = 1;", True),
        ("{ // cppcheck-suppress nullPointer\n*p = 1;}", True),
        ("// cppcheck-suppress-file nullPointer\nf();\n*p = 1;", True),
        (
            "// cppcheck-suppress-begin [nullPointer, x]\nf();\n*p;\n// cppcheck-suppress-end nullPointer",
            True,
        ),
        ("*p = 1; // cppcheck-suppress zerodiv ; not nullPointer", False),
        ("*p = 1; // cppcheck-suppress nullPointerArithmetic", False),
        ("*p = 1; // cppcheck-suppress []", False),
        ("*p = 1; // cppcheck-suppress nullPointer symbolName=q", False),
        ("*p = 1; // no cppcheck-suppress nullPointer here", False),
        ("f(); // cppcheck-suppress nullPointer\n*p = 1;", False),
        ("// cppcheck-suppress-macro nullPointer\n*p = 1;", False),
        ("// cppcheck-suppress-file uninitvar\n*p = 1;", False),
        ("// cppcheck-suppress-begin nullPointer\n*p = 1;", False),
        ("// cppcheck-suppress-begin nullPointer\n// cppcheck-suppress-end nullPointer\n*p = 1;", False),
    ],
)
def test_cppcheck_comments(text, expected):
    assert covered(text) is expected


def test_a_symbol_name_may_be_a_field():
    assert covered("*p; // cppcheck-suppress nullPointer symbolName=next", variable="node->next")


@pytest.mark.parametrize(
    ("comment", "rule"),
    [
        ("NOLINT(clang-analyzer-core.uninitialized.*)", "uninitialized-value"),
        ("NOLINT(clang-analyzer-deadcode.DeadStores)", "dead-store"),
        ("cppcheck-suppress uninitvar", "uninitialized-value"),
        ("cppcheck-suppress unreadVariable", "dead-store"),
    ],
)
def test_a_check_silences_only_its_own_rule(comment, rule):
    rules = ["null-dereference", "uninitialized-value", "dead-store"]
    assert [each for each in rules if covered(f"*p; // {comment}", rule=each)] == [rule]


FRAGMENTS = [
    *"\"'\\\n\n ()[]{};:,#*",
    *("//", "/*", "*/", 'R"(', ')"', "1'0", "if", "for", "x"),
    *("defectbot: ignore", "NOLINT", "NOLINTNEXTLINE", "NOLINTBEGIN", "NOLINTEND"),
    *("cppcheck-suppress", "-begin", "-end", "-file", " nullPointer", " symbolName="),
]
soup = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(soup)
def test_whatever_follows_cannot_undo_a_suppression(text):
    assert covered(f"*p = 1; /* {IGNORE} */{text}")


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(soup)
def test_nothing_inside_a_string_suppresses(text):
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\\n")
    assert not covered(f'f("{escaped}", R"end({text})end", *p);')
