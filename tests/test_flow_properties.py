"""The flow against brute force: generated functions are run on every input."""

import itertools

from engine import sites_in
from hypothesis import given, settings
from hypothesis import strategies as st

from defectbot.core import ranges

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)

FLAGS = "abc"
conditions = st.tuples(st.sampled_from(FLAGS), st.sampled_from(["==", "!=", "<", ">"]), st.integers(0, 1))
simple = st.sampled_from([("set",), ("read",), ("return",)]) | st.tuples(
    st.just("flag"), st.sampled_from(FLAGS), st.integers(0, 1)
)
statements = st.recursive(
    simple,
    lambda inner: st.tuples(
        st.just("if"), conditions, st.lists(inner, max_size=3), st.lists(inner, max_size=2)
    ),
    max_leaves=6,
)
programs = st.lists(statements, min_size=2, max_size=5)


def written(program):
    for kind, *parts in program:
        if kind == "if":
            yield from (
                "if ({} {} {}) {{".format(*parts[0]),
                *written(parts[1]),
                "} else {",
                *written(parts[2]),
                "}",
            )
        else:
            yield {"set": "x = 1;", "read": "use(x);", "return": "return;"}.get(kind) or "{} = {};".format(
                *parts
            )


def source_of(program):
    return "\n".join(
        ["void use(int);", "void f(int a, int b, int c) {", "int x;", *written(program), "}", ""]
    )


def outcome(program, state):
    """`fault`, `return`, or None on running off the end."""
    for kind, *parts in program:
        if kind == "if":
            flag, operator, bound = parts[0]
            order = "<" if state[flag] < bound else ">" if state[flag] > bound else "=="
            holds = order != "==" if operator == "!=" else order == operator
            if result := outcome(parts[1] if holds else parts[2], state):
                return result
        elif kind == "return" or (kind == "read" and "x" not in state):
            return "fault" if kind == "read" else kind
        elif kind != "read":
            state |= {"x": 1} if kind == "set" else {parts[0]: parts[1]}
    return None


def has_unset_read(source):
    return any(site.rule == "uninitialized-value" for site in sites_in({"a.c": source}))


@seeded
@given(programs)
def test_a_site_is_proposed_exactly_when_some_input_reads_the_unset_variable(program):
    inputs = itertools.product(range(-1, 3), repeat=len(FLAGS))
    can_fault = any(outcome(program, dict(zip(FLAGS, each, strict=True))) == "fault" for each in inputs)
    assert has_unset_read(source_of(program)) == can_fault


@seeded
@given(programs, st.sampled_from(["\r\n", " /* } */\n", " // {\n", "\\\n"]))
def test_line_ends_and_comments_change_nothing(program, line_end):
    def found(source):
        return [(site.rule, site.line, site.proved) for site in sites_in({"a.c": source})]

    assert found(source_of(program).replace("\n", line_end)) == found(source_of(program))


number_sets = st.lists(st.tuples(st.integers(-8, 8), st.integers(0, 4)), max_size=3).map(
    lambda spans: ranges.merged((low, low + length) for low, length in spans)
)


def members(numbers):
    return {number for number in range(-20, 21) if any(low <= number <= high for low, high in numbers)}


@seeded
@given(number_sets, number_sets)
def test_ranges_behave_as_sets(left, right):
    assert members(ranges.union(left, right)) == members(left) | members(right)
    assert members(ranges.intersection(left, right)) == members(left) & members(right)
    assert members(ranges.complement(left)) == members(ranges.ANYTHING) - members(left)
