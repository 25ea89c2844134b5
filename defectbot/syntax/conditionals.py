"""The `#if` arms inside a function, and consistent ways of choosing among them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from defectbot.syntax.directives import ALTERNATIVES, OPENERS, Directive
from defectbot.syntax.tokens import words

Condition = bool | str | tuple[str, "tuple[Condition, ...]"]
"""A constant, an atom such as a macro's name, or `!`, `&&` or `||` with its operands."""
Choices = dict[str, bool]

_MAX_ALTERNATIVES = 32
_SET_BY_CHECKERS = ("lint", "S_SPLINT_S", "__clang_analyzer__", "__COVERITY__", "__CHECKER__")
_ALREADY_TAKEN: tuple[list[Condition], None] = [True], None


@dataclass(eq=False)
class Arm:
    condition: Condition
    """What must hold within the enclosing arm, earlier arms having failed."""
    start: int
    end: int
    parent: Arm | None
    group: int
    refuses: bool = False
    """It holds `#error`, so no build takes it."""
    written: bool = True
    """False for the `#else` that a group without one implies."""
    demands: list[Condition] = field(default_factory=list)

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end


def read_arms(directives: Sequence[Directive], end: int, around: Sequence[Condition] = ()) -> list[Arm]:
    """Outer arms come before the arms inside them. `around` must hold for any of them to be compiled."""
    arms: list[Arm] = []
    groups: list[tuple[list[Condition], Arm]] = []

    def open_arm(earlier: list[Condition], own: Condition, start: int, group: int) -> Arm:
        parent = groups[-1][1] if groups else None
        arm = Arm(("&&", (*(("!", (failed,)) for failed in earlier), own)), start, end, parent, group)
        arm.demands = [*(parent.demands if parent else around), arm.condition]
        arms.append(arm)
        return arm

    for directive in directives:
        name = directive.name
        if name == "error" and groups:
            groups[-1][1].refuses = True
        elif name in OPENERS:
            condition = _condition(directive)
            groups.append(([condition], open_arm([], condition, directive.end, directive.start)))
        elif name in ALTERNATIVES:
            # With no open group, the function began in an earlier arm of this one.
            earlier, last = groups.pop() if groups else _ALREADY_TAKEN
            if last:
                last.end = directive.start
            condition = _condition(directive)
            arm = open_arm(earlier, condition, directive.end, last.group if last else directive.start)
            groups.append(([*earlier, condition], arm))
        elif name == "endif" and groups:
            earlier, last = groups.pop()
            last.end = directive.start
            # The arms of an `#elif` chain are meant to be all that there is.
            if earlier[-1] is not True and len(earlier) == 1:
                implied = open_arm(earlier, True, directive.start, last.group)
                implied.end, implied.written = directive.start, False
    return arms


def surroundings(directives: Sequence[Directive]) -> tuple[list[Condition], Choices]:
    """After these lines: the conditions that are still open, and the switches that the file itself sets."""
    groups: list[list[Condition]] = []
    switches: Choices = dict.fromkeys(_SET_BY_CHECKERS, False)
    for directive in directives:
        name = directive.name
        if name in OPENERS:
            groups.append([_condition(directive)])
        elif name in ALTERNATIVES and groups:
            groups[-1][-1:] = [("!", (groups[-1][-1],)), _condition(directive)]
        elif name == "endif" and groups:
            groups.pop()
        elif name in ("define", "undef") and (parts := words(directive.argument)):
            switches.pop(parts[0], None)
            if not groups:
                switches[parts[0]] = name == "define" and parts[1:] != ["0"]
    # An include guard, or a default for a setting, is defined inside its own `#ifndef`.
    return [each for group in groups for each in group if len(group) > 1 or not _is_negation(each)], switches


def _is_negation(condition: Condition) -> bool:
    return isinstance(condition, tuple) and condition[0] == "!"


def _condition(directive: Directive) -> Condition:
    if directive.name == "else":
        return True
    condition = _parse([word for word in words(directive.argument) if word != "defined"])
    return ("!", (condition,)) if directive.name.endswith("ndef") else condition


def _parse(texts: list[str]) -> Condition:
    """`defined(X)`, `X` and `X != 0` are one atom, as they nearly always are meant to be."""
    for operator in ("||", "&&"):
        parts: list[list[str]] = [[]]
        depth = 0
        for text in texts:
            depth += (text == "(") - (text == ")")
            if text == operator and not depth:
                parts.append([])
            else:
                parts[-1].append(text)
        if len(parts) > 1:
            return operator, tuple(map(_parse, parts))
    if texts[:1] == ["!"]:
        return "!", (_parse(texts[1:]),)
    if texts[:1] == ["("] and texts[-1] == ")" and _is_one_group(texts):
        return _parse(texts[1:-1])
    atom = "".join(texts)
    if match := re.fullmatch(r"(\w+)(==|!=|>)0|(\w+)==1", atom):
        return ("!", (match[1],)) if match[2] == "==" else match[1] or match[3]
    if match := re.fullmatch(r"(.+?)(!=|>=|<=)(.+)", atom):
        return "!", (match[1] + {"!=": "==", ">=": "<", "<=": ">"}[match[2]] + match[3],)
    return {"0": False, "1": True}.get(atom, atom)


def _is_one_group(texts: list[str]) -> bool:
    depth = 0
    for text in texts[:-1]:
        depth += (text == "(") - (text == ")")
        if not depth:
            return False
    return True


def _satisfy(condition: Condition, wanted: bool, choices: Choices) -> Iterator[Choices]:
    if isinstance(condition, bool):
        if condition == wanted:
            yield choices
    elif isinstance(condition, str):
        if choices.get(condition, wanted) == wanted:
            yield {**choices, condition: wanted}
    elif condition[0] == "!":
        yield from _satisfy(condition[1][0], not wanted, choices)
    elif (condition[0] == "&&") == wanted:
        partial = [choices]
        for operand in condition[1]:
            extended = (more for known in partial for more in _satisfy(operand, wanted, known))
            partial = list(islice(extended, _MAX_ALTERNATIVES))
        yield from partial
    else:
        for operand in condition[1]:
            yield from _satisfy(operand, wanted, choices)


def reach(arm: Arm, choices: Choices) -> Choices | None:
    """`choices`, extended so that the arm is compiled, if they can be."""
    return next(_satisfy(("&&", tuple(arm.demands)), True, choices), None)


def extend(choices: Choices, wanted: Iterable[Arm], arms: Sequence[Arm]) -> Choices:
    """Takes in as many of the wanted arms as fit, and keeps clear of `#error`."""
    for arm in arms:
        if arm.refuses:
            choices = next(_satisfy(("&&", tuple(arm.demands)), False, choices), choices)
    for arm in wanted:
        choices = reach(arm, choices) or choices
    return choices


def active_arms(arms: Sequence[Arm], choices: Choices) -> frozenset[Arm]:
    """An atom that nothing chose is false, as an undefined macro is."""

    def holds(condition: Condition) -> bool:
        if isinstance(condition, bool | str):
            return choices.get(condition, False) if isinstance(condition, str) else condition
        operator, operands = condition
        if operator == "!":
            return not holds(operands[0])
        return (all if operator == "&&" else any)(map(holds, operands))

    active: set[Arm] = set()
    for arm in arms:
        if (arm.parent is None or arm.parent in active) and holds(arm.condition):
            active.add(arm)
    return frozenset(active)
