"""Finding functions, macros from headers, and what is refused by name."""

import pytest
from engine import sites_in, unit_of
from snippets import faulty

from defectbot.core.errors import Unanalysable
from defectbot.core.summary import FunctionHints
from defectbot.rules import find_sites

GUARDED = "int f(int *p) {{\n    if (!p)\n        {};\n    return *p;\n}}\n"


def lines_of_sites(files, hints=None):
    return [site.line for site in sites_in(files, hints)]


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("namespace a { class B { void c() {} ~B() {} }; }", ["B::c", "B::~B"]),
        ('extern "C" {\nint f(void) { return 0; }\n}', ["f"]),
        ("B::B() : x{1}, y(2) {}\nvoid B::g() const noexcept {}", ["B::B", "B::g"]),
        ("bool operator==(A a, A b) { return true; }", ["operator=="]),
        ("struct s *make(struct t *from) { return 0; }", ["make"]),
        ("int table[] = { 1, 2 };\nenum e { A, B };\nstruct s { int x; };", []),
        ("TEST(Suite, name) { run(); }", ["TEST(Suite,name)"]),
        ('auto s = R"x(} {)x";\nvoid after() {}', ["after"]),
    ],
)
def test_functions_are_found_by_name(source, names):
    assert [function.name for function in unit_of({"a.cpp": source}).functions] == names


def test_an_unclosed_brace_is_a_gap_and_spares_the_next_function():
    unit = unit_of({"a.c": "int broken(void) {\n    if (1) {\n}\n" + faulty("after")})
    broken, after = unit.functions
    with pytest.raises(Unanalysable, match="does not parse"):
        find_sites(unit, broken)
    assert [site.variable for site in find_sites(unit, after)] == ["p"]


def test_cpp_in_a_c_header_and_c_that_is_no_cpp():
    in_cpp = "class A { int f(int *p) { return p ? 0 : *p; } };"
    in_c = "static int f(int *p, int class) { int new = class; return p ? new : *p; }"
    assert lines_of_sites({"a.h": in_cpp}) == lines_of_sites({"a.h": in_c}) == [1]


def test_macros_come_from_headers_at_any_depth():
    source = '#include "lib/outer.h"\n' + GUARDED.format("LEAVE(1)")
    headers = {
        "include/lib/outer.h": '#include "inner.h"\n',
        "include/lib/inner.h": "#define LEAVE(x) return x\n",
    }
    assert lines_of_sites({"src/a.c": source}) == [5]
    assert lines_of_sites({"src/a.c": source} | headers) == []


def test_a_macro_has_the_definition_in_force_at_its_use():
    first, second = (GUARDED.format("ON_NULL").replace("f(", f"{name}(") for name in "fg")
    source = f"#define ON_NULL return 0\n{first}#undef ON_NULL\n#define ON_NULL note()\n{second}"
    assert [site.function for site in sites_in({"a.c": source})] == ["g"]


def test_a_helper_in_another_file_never_returns():
    files = {"a.c": '#include "util.h"\n' + GUARDED.format("leave()"), "util.h": "void leave(void);\n"}
    assert lines_of_sites(files | {"util.c": "void leave(void) { exit(1); }\n"}) == []
    assert lines_of_sites(files | {"util.c": "void leave(void) { if (strict) exit(1); }\n"}) == [5]


def test_configured_functions_override_what_is_inferred():
    assert lines_of_sites({"a.c": GUARDED.format("reset()")}, FunctionHints(never_return={"reset"})) == []
    lookup = {"a.c": "int f(void) {\n    int *p = lookup();\n    return *p;\n}\n"}
    assert lines_of_sites(lookup) == []
    assert lines_of_sites(lookup, FunctionHints(may_return_null={"lookup"})) == [3]
    opened = {"a.c": 'int f(void) {\n    FILE *in = fopen("a", "r");\n    return fclose(in);\n}\n'}
    assert lines_of_sites(opened) == [3]
    assert lines_of_sites(opened, FunctionHints(never_null={"fopen"})) == []


def test_witness_names_the_turn_that_skips_the_assignment():
    source = "int f(int ready) {\n    int x;\n    if (ready > 2)\n        x = 1;\n    return x;\n}\n"
    (site,) = sites_in({"a.c": source})
    told = [(step.line, step.note) for step in site.evidence]
    assert told == [(2, "declared without a value"), (3, "`ready > 2` is false")]


def test_a_long_else_if_chain_is_analysed():
    arms = " else ".join(f"if (code == {number}) x = {number};" for number in range(1500))
    assert lines_of_sites({"a.c": f"int f(int code) {{\nint x;\n{arms}\nreturn x;\n}}\n"}) == [4]


DOUBLING = "".join(f"#define M{n} M{n + 1} + M{n + 1}\n" for n in range(40)) + "int f(void) { return M0; }\n"


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("a.c", DOUBLING, "macros expand past the limit"),
        ("a.h", "@interface A\n@end\n", "Objective-C"),
        ("a.c", faulty().encode("utf-16"), "UTF-16"),
        ("a.c", "int f(void) { return ) 1 ( 2; }", "line 1 does not parse as C"),
    ],
    ids=["macro-growth", "objective-c", "utf-16", "nonsense"],
)
def test_refusals_name_their_cause(path, content, reason):
    with pytest.raises(Unanalysable, match=reason):
        sites_in({path: content})
