"""One function as syntax trees: enough configurations that every `#if` arm is in one of them."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, replace

from tree_sitter import Node

from defectbot.core.errors import Unanalysable
from defectbot.syntax import prelude
from defectbot.syntax.conditionals import Arm, Choices, active_arms, extend, reach, read_arms, surroundings
from defectbot.syntax.dialect import UNUSED_MARK, made, plain
from defectbot.syntax.directives import Directive
from defectbot.syntax.macros import Expander, MacroTable
from defectbot.syntax.outline import Outline, Region
from defectbot.syntax.parser import errors, first_token, parse
from defectbot.syntax.repair import around_errors, bracket_assignments, statement_macros
from defectbot.syntax.tokens import Token, closer, is_name, token_length, tokenise, written_at

MAX_CONFIGURATIONS = 32
"""A short function may have more, as many as make up the limit on characters."""
MAX_FUNCTION_CHARACTERS = 2_000_000
_REPAIR_ROUNDS = 4
_JUMPS = ("return", "goto", "break", "continue", "throw", "case")


@dataclass(frozen=True)
class ParsedFunction:
    """A function in one configuration, with its macros expanded."""

    outline: Outline
    region: Region
    cpp: bool
    node: Node
    tokens: list[Token]
    excused: list[int]
    """The tokens before which an `unused` or `cleanup` attribute stood."""
    dropped: frozenset[str]
    """Words in macro arguments that the expansion left out."""
    arms: list[Arm]
    active: frozenset[Arm]
    is_usual: bool = True
    """False if it takes an arm that the file's own `#define` or `#undef` switches off."""

    def compiles(self, offset: int) -> bool:
        return all(arm in self.active for arm in self.arms if arm.holds(offset))


def directives_in(outline: Outline, region: Region) -> list[Directive]:
    first = bisect_left(outline.directives, region.start, key=lambda directive: directive.start)
    last = bisect_left(outline.directives, region.end, key=lambda directive: directive.start)
    return outline.directives[first:last]


def parse_function(outline: Outline, region: Region, macros: MacroTable, cpp: bool) -> list[ParsedFunction]:
    if region.end - region.start > MAX_FUNCTION_CHARACTERS:
        raise Unanalysable(f"longer than the limit of {MAX_FUNCTION_CHARACTERS:,} characters")
    directives = directives_in(outline, region)
    given: Choices = {"__cplusplus": cpp}
    arms, usual = read_arms(directives, region.end), given
    if arms:
        around, switches = surroundings(outline.directives[: outline.directives.index(directives[0])])
        usual = switches | given
        narrowed = read_arms(directives, region.end, around)
        arms = narrowed if all(reach(arm, given) for arm in narrowed if arm.written) else arms
    source = _Source(outline, region, macros, cpp, directives, arms)
    # Code that the file switches off is still read, but no build is made up merely to leave code out.
    wanted = [arm for arm in arms if not arm.refuses and reach(arm, given if arm.written else usual)]
    parsed: list[ParsedFunction] = []
    failure: Unanalysable | None = None
    attempts, most = 0, max(MAX_CONFIGURATIONS, MAX_FUNCTION_CHARACTERS // (region.end - region.start))
    while wanted:
        attempts += 1
        if attempts > most:
            raise Unanalysable(f"its #if arms need more than the limit of {most} configurations")
        target = wanted.pop(0)
        alone = reach(target, usual) or reach(target, given) or given
        # Many arms at once is quicker, but may combine some that exclude each other.
        for others in (wanted, []):
            active = active_arms(arms, extend(alone, others, arms))
            if any(arm.refuses for arm in active):
                continue
            try:
                parsed.append(replace(source.parse(active), is_usual=reach(target, usual) is not None))
            except Unanalysable as error:
                if target.written and not others:
                    raise
                failure = error
            else:
                wanted = [arm for arm in wanted if arm not in active]
                break
    if failure and not parsed:
        raise failure
    return parsed or [source.parse(active_arms(arms, given))]


@dataclass
class _Source:
    outline: Outline
    region: Region
    macros: MacroTable
    cpp: bool
    directives: list[Directive]
    arms: list[Arm]

    def parse(self, active: frozenset[Arm]) -> ParsedFunction:
        """A macro whose expansion does not parse is likely another build's, and is left unexpanded."""
        opaque: set[str] = set()
        while True:
            expander = Expander(self.macros, opaque)
            body = plain(expander.expand(self._body(active)), self.cpp)
            if not body:
                raise Unanalysable("its body lies in an #if arm that is never compiled")
            head = self._head(expander, active, body[0], with_parameters="" not in opaque)
            tokens, root, place = self._repaired(head, body)
            if root:
                marks = [index for index, token in enumerate(tokens) if token[0] == UNUSED_MARK]
                return ParsedFunction(
                    self.outline,
                    self.region,
                    self.cpp,
                    root,
                    [token for token in tokens if token[0] != UNUSED_MARK] if marks else tokens,
                    [index - count for count, index in enumerate(marks)],
                    frozenset(expander.dropped),
                    self.arms,
                    active,
                )
            culprit = "" if place < len(head) else self._harmless_macro_near(tokens, place)
            if culprit is None or culprit in opaque or len(opaque) >= _REPAIR_ROUNDS:
                line = self.outline.lines.line(written_at(tokens[place]))
                raise Unanalysable(f"line {line} does not parse as {'C++' if self.cpp else 'C'}")
            opaque.add(culprit)

    def _repaired(self, head: list[Token], body: list[Token]) -> tuple[list[Token], Node | None, int]:
        """The tokens as last tried, and either their tree or the index of their first error."""
        lines = self.outline.lines
        tokens = head + statement_macros(body, 0, lines, eager=False)
        attempt = 0
        while True:
            kept = [index for index, token in enumerate(tokens) if token[0] != UNUSED_MARK]
            root = parse([tokens[index] for index in kept], self.cpp)
            if not root.has_error and [node.type for node in root.children] == ["function_definition"]:
                return tokens, root.children[0], 0
            places = [kept[min(first_token(node), len(kept) - 1)] for node in errors(root)]
            repaired = tokens
            if attempt == 0:
                repaired = bracket_assignments(statement_macros(tokens, len(head), lines, eager=True))
            if repaired == tokens:
                repaired = around_errors(tokens, places)
            if repaired == tokens or attempt > _REPAIR_ROUNDS:
                return tokens, None, places[0]
            tokens, attempt = repaired, attempt + 1

    def _harmless_macro_near(self, tokens: list[Token], place: int) -> str | None:
        """A macro used at the error that hides no jump, so that treating it as unseen loses no path."""
        for _, origin in (tokens[place], *tokens[max(place - 1, 0) : place + 2]):
            if origin < 0 and not any(text in _JUMPS for text, other in tokens if other == origin):
                name = self.outline.code[~origin : ~origin + token_length(self.outline.code, ~origin)]
                if name in self.macros.names:
                    return name
        return None

    def _tokens(self, start: int, end: int, active: frozenset[Arm]) -> list[Token]:
        tokens: list[Token] = []
        for arm in self.arms:
            if arm not in active and arm.end > start and arm.start < end:
                tokens += tokenise(self.outline.code, start, max(start, arm.start))
                start = arm.end
        return tokens + tokenise(self.outline.code, start, max(start, end))

    def _body(self, active: frozenset[Arm]) -> list[Token]:
        tokens = self._tokens(self.region.body, self.region.end, active)
        for directive in reversed(self.directives):
            index = bisect_left(tokens, directive.start, key=written_at)
            if directive.name == "include" and index and _between_statements(tokens, index):
                tokens[index:index] = made([prelude.UNSEEN_CODE, "(", ")", ";"], tokens[index - 1])
        if self.region.form == "data" and tokens:
            return made(["{", "auto", prelude.ANY_VALUE, "="], tokens[0]) + tokens + made(";}", tokens[-1])
        return tokens

    def _head(
        self, expander: Expander, active: frozenset[Arm], brace: Token, with_parameters: bool
    ) -> list[Token]:
        """A head of our own around the real parameters: specifiers are where macros abound."""
        region = self.region
        parameters = self._tokens(*region.parameters, active) if region.parameters and with_parameters else []
        if region.form == "old-style":
            names = [token for token in parameters if is_name(token[0])]
            declared = [part for name in names for part in (*made([",", prelude.ANY_TYPE], name), name)]
            parameters = [*parameters[:1], *declared[1:], *parameters[-1:]]
        parameters = plain(expander.expand(parameters), self.cpp)
        if not parameters or closer(parameters, 0) != len(parameters) - 1:
            parameters = made("()", brace)
        head = made(["F", "::", "F"] if self.cpp else ["void", "f"], brace) + parameters
        if region.initialisers is not None and self.cpp:
            head += plain(expander.expand(self._tokens(region.initialisers, region.body, active)), self.cpp)
        return head


def _between_statements(tokens: list[Token], index: int) -> bool:
    previous = tokens[index - 1][0]
    if previous == "{":
        return index == 1 or tokens[index - 2][0] in (")", "else", "do", ";")
    return previous in (";", "}", ":")
