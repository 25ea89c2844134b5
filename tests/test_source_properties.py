"""What the flow finds depends on neither layout nor local names, and damaged source never crashes it."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from engine import sites_in, unit_of
from hypothesis import given, settings
from hypothesis import strategies as st

from defectbot.core.errors import Unanalysable
from defectbot.policy.suppressions import Suppressions
from defectbot.rules import find_sites

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)

SOURCES = {path.name: path.read_text() for path in sorted((Path(__file__).parent / "sites").iterdir())}
names = st.sampled_from(sorted(SOURCES))
# Directives, comments and literals, inside which white space means something.
PIECES = re.compile(
    r"""(?m)^[ \t]*#(?:\\\n|.)*\n|//.*\n|/\*(?s:.*?)\*/|"(?:\\.|[^"\n])*"|'(?:\\.|[^'\n])*'|([;{},])"""
)


def found(name, source):
    return [(site.function, site.rule, site.variable, site.proved) for site in sites_in({name: source})]


@cache
def found_as_written(name):
    return found(name, SOURCES[name])


@seeded
@given(names, st.randoms(use_true_random=True), st.sampled_from(["\n", "\r\n"]))
def test_comments_white_space_and_line_ends_change_nothing(name, random, line_end):
    def padded(piece):
        return piece[0] + random.choice(["", " ", "\t", "\n\n", " /* } free(p); */ ", " // {\n"]) * bool(
            piece[1]
        )

    assert found(name, PIECES.sub(padded, SOURCES[name]).replace("\n", line_end)) == found_as_written(name)


@seeded
@given(names, st.data())
def test_renaming_a_variable_changes_nothing(name, data):
    variables = sorted({variable for _, _, variable, _ in found_as_written(name) if variable.isidentifier()})
    word = re.compile(rf"\b{data.draw(st.sampled_from(variables))}\b")
    renamed = found(name, word.sub(r"my_\g<0>", SOURCES[name]))
    assert [(rule, proved) for _, rule, _, proved in renamed] == [
        (rule, proved) for _, rule, _, proved in found_as_written(name)
    ]


DEBRIS = [
    *"{}()<>;,\"'\\#*&",
    "/*",
    "*/",
    "\n#if A\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#define M(",
    "##",
    "else",
    "\xff",
]
DIRECTIVES = ["// NOLINTBEGIN(", "/* defectbot: ignore[", "// cppcheck-suppress-end [", "// NOLINTEND\n"]


@settings(seeded, max_examples=60)
@given(names, st.randoms(use_true_random=True))
def test_damaged_source_is_analysed_or_refused(name, random):
    text = SOURCES[name][: random.randrange(200, 3000)]
    for _ in range(random.randrange(12)):
        start = random.randrange(len(text))
        text = text[:start] + random.choice(DEBRIS + DIRECTIVES) + text[start + random.randrange(20) :]
    unit, suppressions = unit_of({name: text}), Suppressions(text)
    for function in unit.functions:
        with suppress(Unanalysable):
            for site in find_sites(unit, function):
                assert function.first_line <= site.line <= function.last_line
                assert not suppressions.covers(site) or re.search("NOLINT|ignore|suppress", text)
