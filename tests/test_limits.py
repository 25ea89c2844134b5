"""Real extremes are analysed. Past a limit comes a named skip, and the other functions are still checked."""

import pytest
from snippets import faulty


def function(lines):
    return "int big(int k) {\nint r = 0;\n" + "".join(lines) + "return r;\n}\n"


def allocations(count, then=""):
    return function(f"char *p{n} = malloc(1);{then}\n" for n in range(count))


@pytest.mark.parametrize(
    "source",
    [
        function(f"#ifdef OPTION{n}\nr += g({n});\n#else\nr -= 1;\n#endif\n" for n in range(200)),
        function(["#if A\n", *(f"#elif OPTION{n}\nr += g({n});\n" for n in range(40)), "#endif\n"]),
        allocations(20, then=" if (g(k)) return 1;"),
    ],
    ids=["200-ifs", "40-elifs", "many-leaks"],
)
def test_extremes_below_the_limits_are_analysed(folder, check, source):
    folder.write({"a.c": source})
    assert check("a.c").skipped == []


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (function(["a<" * 400, "1;\n"]), "300 unclosed `<`"),
        (function(["r = ", "M(" * 300, "k", ")" * 300, ";\n"]), "nest deeper than the limit"),
        (function(["r = 1;      \n" * 160_000]), "2,000,000 characters"),
        (allocations(65), "limit of 64 values"),
    ],
    ids=["angles", "macro-depth", "length", "leaks"],
)
def test_a_function_past_a_limit_is_named_and_its_neighbour_checked(folder, check, source, reason):
    folder.write({"a.cpp": "#define M(x) x\n" + source + faulty()})
    run = check("a.cpp")
    [skip] = run.skipped
    assert (skip["function"], reason in skip["reason"], len(run.findings)) == ("big", True, 1)


def test_the_turns_of_witnesses_count_as_work(folder, check, monkeypatch):
    monkeypatch.setattr("defectbot.flow.paths.MAX_WITNESS_TURNS", 100)
    folder.write({"a.c": allocations(20, then=" if (g(k)) return 1;")})
    assert "more work than the limit" in check("a.c").skipped[0]["reason"]


def test_a_long_run_of_tests_on_one_buffer_costs_work_in_proportion(folder, check, monkeypatch):
    monkeypatch.setattr("defectbot.flow.paths.MAX_WORK", 40_000)
    steps = (f"if (g(p, {n}) < 0) {{ free(p); return 1; }}\nr += p[{n}] ? 1 : 0;\n" for n in range(400))
    folder.write({"a.c": function(["char *p = malloc(400);\nif (!p) return 1;\n", *steps, "free(p);\n"])})
    assert check("a.c").skipped == []
