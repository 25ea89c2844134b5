"""Lowers statements: branches, loops, jumps and exceptions."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from defectbot.core.names import Names
from defectbot.ir.builder import child, unwrapped
from defectbot.ir.calls import size_of
from defectbot.ir.declarations import Declarations
from defectbot.ir.expressions import operation
from defectbot.ir.steps import Assume, Block, Branch, Declare, Escape, Leave, Return, Use
from defectbot.ir.values import Place, Storage, Value, Variable, address_of
from defectbot.syntax import prelude
from defectbot.syntax.functions import ParsedFunction
from defectbot.syntax.parser import first_token, last_token
from defectbot.syntax.tokens import written_at

# LOG(FATAL) << "..." and msg(M_FATAL, "...") end the program, by a route that no summary shows.
_FATAL_MESSAGE = re.compile(r"\w+\s*\(\s*(?:\w+\s*,\s*)?\w*(?<!NON)(?<!NON_)(?:FATAL|PANIC)\w*\s*[,)|]")
_RETURNS_A_REFERENCE = re.compile(r"&[\s\w:<>]*$")
_BODY_DEPTH = 2


@dataclass
class _Switch:
    cases: list[tuple[Node, Value, Block]] = field(default_factory=list)
    default: tuple[Node, Block] | None = None


class _Target(NamedTuple):
    block: Block
    depth: int


class Statements(Declarations):
    def __init__(self, function: ParsedFunction, names: Names, understood: set[int]) -> None:
        super().__init__(function, names, understood)
        self._breaks: list[_Target] = []
        self._continues: list[_Target] = []
        self._gotos: list[tuple[Leave, str, Block]] = []
        self._switches: list[_Switch] = []
        self._labels: dict[str, Block] = defaultdict(Block)
        self._label_scopes: dict[str, list[list[Variable]]] = {}
        self._computed_goto = Block()

    def body(self, node: Node) -> None:
        self.statement(node)
        self.emit(Return(last_token(node), None))
        self._computed_goto.successors += self._labels.values()
        for leave, name, block in self._gotos:
            if scopes := self._label_scopes.get(name):
                leave.depth = len(scopes)
                skipped = (each for scope in scopes for each in scope if each.token > leave.token)
                block.steps += [
                    Declare(each.token, each) for each in skipped if each.storage is Storage.LOCAL
                ]
        for name in self._labels.keys() - self._label_scopes.keys():
            # The label is inside a macro that was not seen, with code that may read anything.
            self._labels[name].steps += [Escape(0, Place(each), certain=True) for each in self.variables]
            self._labels[name].steps.append(Return(last_token(node), None))

    def statement(self, node: Node) -> Value:
        kind = node.type
        if kind == "expression_statement":
            self._expression(node)
            self.empty_smart_pointer(node)
        elif kind == "compound_statement":
            return self._compound(node)
        elif kind == "declaration":
            self.declaration(node)
            self.empty_smart_pointer(node)
        elif kind == "if_statement":
            self._if(node)
        elif kind in ("return_statement", "co_return_statement"):
            parts = node.named_children
            value = self.value(parts[0], Use.RETURN) if parts else None
            if (
                isinstance(value, Place)
                and value.path
                and _RETURNS_A_REFERENCE.search(self.function.region.prefix)
            ):
                self.keep(node, address_of(value))
            self.emit(Return(first_token(node), value))
            self.jump()
        elif kind in ("for_statement", "while_statement", "do_statement"):
            self._loop(node)
        elif kind == "break_statement":
            self._jump_out(node, self._breaks)
        elif kind == "continue_statement":
            self._jump_out(node, self._continues)
        elif kind == "goto_statement":
            leave, name = Leave(first_token(node), len(self.scopes)), self._label(node)
            self.emit(leave)
            self._gotos.append((leave, name, self.block))
            self.jump(self._labels[name])
        elif kind == "labeled_statement":
            self._label_here(node)
        elif kind == "switch_statement":
            self._switch(node)
        elif kind == "case_statement":
            self._case(node)
        else:
            self._rare_statement(node)
        return None

    def _jump_out(self, node: Node, targets: list[_Target]) -> None:
        if targets and any(self.scopes[targets[-1].depth :]):
            self.emit(Leave(first_token(node), targets[-1].depth))
        self.jump(*(target.block for target in targets[-1:]))

    def _rare_statement(self, node: Node) -> None:
        kind = node.type
        if kind == "for_range_loop":
            self._range_loop(node)
        elif kind == "try_statement":
            self._try(node)
        elif kind in ("throw_statement", "co_yield_statement"):
            self.construct(node.named_children)
            if kind == "throw_statement":
                self.throw(first_token(node))
        elif kind in ("init_statement", "attributed_statement", "else_clause"):
            self.statement(node.named_children[-1])
        elif kind == "seh_try_statement":
            self._structured_exception(node)
        elif kind == "function_definition":  # GNU's nested functions share the variables around them
            self.escape_all(node, retained=True)
            self.inner_functions.append(node)
        elif kind in ("struct_specifier", "class_specifier", "union_specifier"):
            members = node.child_by_field_name("body")
            methods = members.named_children if members else []
            self.inner_functions += [each for each in methods if each.type == "function_definition"]
        elif kind.endswith("_expression"):
            self.value(node, Use.DISCARD)

    def _expression(self, node: Node) -> None:
        if not node.named_child_count:
            return
        expression, token = node.named_children[0], self.tokens[first_token(node)]
        if token[0] == prelude.COMPUTED_GOTO:
            self.construct(child(expression, "arguments").named_children)
            self.jump(self._computed_goto)
        elif expression.type == "identifier" and (variable := self.local(token[0])):
            variable.excused = True  # a bare `x;` is an old way to write `(void)x;`
        else:
            self.value(expression, Use.DISCARD)

    def _compound(self, node: Node) -> Value:
        statements = node.named_children
        gives_value = self.tokens[first_token(node) - 1][0] == "(" and bool(statements)
        with self.scope():
            for index, statement in enumerate(statements, 1):
                is_result = gives_value and index == len(statements)
                if is_result and statement.type == "expression_statement" and statement.named_child_count:
                    return self.value(statement.named_children[0], Use.COPY)
                self._listed(statement)
            if self.scopes[-1] and len(self.scopes) > _BODY_DEPTH:
                self.emit(Leave(last_token(node), len(self.scopes) - 1))
        return None

    def _listed(self, node: Node) -> None:
        """A statement that stands by itself in the source, where a whole macro use can be seen."""
        self.statement(node)
        first, last = first_token(node), last_token(node)
        offset = written_at(self.tokens[first])
        is_whole_use = self.is_written(last) or self.is_written(min(last + 1, len(self.tokens) - 1))
        if is_whole_use and _FATAL_MESSAGE.match(self.function.outline.code, offset):
            keyword = self.tokens[first][0] in ("if", "while", "switch", "return") and self.is_written(first)
            if not keyword:
                self.emit(Assume(first, last, 0, True, Branch.ASSERTION))

    def _label(self, node: Node) -> str:
        label = child(node, "label")
        self.unevaluated(label)
        return self.text(label)

    def _label_here(self, node: Node) -> None:
        name = self._label(node)
        self._label_scopes[name] = [list(scope.values()) for scope in self.scopes]
        self.enter(self._labels[name])
        for statement in node.named_children[1:]:
            self._listed(statement)

    def _condition(self, node: Node, if_true: Block, if_false: Block, branch: Branch, keyword: Node) -> None:
        written = self.is_written(first_token(keyword))
        subject = self._subject(node)
        if subject.type == "declaration":
            self.fork(subject, self.declaration(subject), if_true, if_false, branch, written)
        else:
            self.test(subject, if_true, if_false, branch, written)

    def _subject(self, condition: Node) -> Node:
        """Runs the `init;` of a C++ condition and gives the part that is tested."""
        if condition.type != "condition_clause":
            return condition
        if initialiser := condition.child_by_field_name("initializer"):
            self.statement(initialiser)
        return child(condition, "value")

    def _if(self, node: Node) -> None:
        after = Block()
        with self.scope():
            arm: Node | None = node
            # An `else if` chain is walked, not recursed into: real ones have over a thousand arms.
            while arm is not None and arm.type == "if_statement":
                if_true, if_false = Block(), Block()
                self._condition(child(arm, "condition"), if_true, if_false, Branch.IF, arm)
                self.block = if_true
                self._listed(child(arm, "consequence"))
                self.jump(after)
                self.block = if_false
                alternative = arm.child_by_field_name("alternative")
                arm = alternative.named_children[-1] if alternative else None
            if arm is not None:
                self._listed(arm)
        self.enter(after)

    def _loop(self, node: Node) -> None:
        """The condition is lowered twice, which tells a loop that never runs from one that ends."""
        body, again, after = Block(), Block(), Block()
        condition = node.child_by_field_name("condition")

        def repeat(branch: Branch) -> None:
            if condition is None:
                self.jump(body)
                return
            outer, self.in_loop_condition = self.in_loop_condition, True
            self._condition(condition, body, after, branch, node)
            self.in_loop_condition = outer

        with self.scope():
            if initialiser := node.child_by_field_name("initializer"):
                self.statement(initialiser)
            declares = condition is not None and any(
                each.type == "declaration" for each in condition.children
            )
            if declares:  # a second lowering would declare a second variable
                self.enter(again)
                repeat(Branch.LOOP)
            elif node.type == "do_statement":
                self.jump(body)
            else:
                repeat(Branch.LOOP_ENTRY)
            self._loop_body(child(node, "body"), body, again, after)
            if not declares:
                self.block = again
                if update := node.child_by_field_name("update"):
                    self.value(update, Use.DISCARD)
                repeat(Branch.LOOP)
        self.block = after

    def _loop_body(self, node: Node, body: Block, again: Block, after: Block) -> None:
        self.block = body
        self._breaks.append(_Target(after, len(self.scopes)))
        self._continues.append(_Target(again, len(self.scopes)))
        self.statement(node)
        self._breaks.pop()
        self._continues.pop()
        self.jump(again)

    def _range_loop(self, node: Node) -> None:
        first, body, again, after = Block(), Block(), Block(), Block()
        with self.scope():
            if initialiser := node.child_by_field_name("initializer"):
                self.statement(initialiser)
            items = child(node, "right")
            container = self.lend(items, certain=False)
            not_empty: Value = size_of(container) if isinstance(container, Place) else None
            if items.type == "initializer_list":
                not_empty = 1
            self.fork(items, not_empty, first, after, Branch.LOOP_ENTRY, written=False)
            self.block = first
            self.loop_variables(node)
            self.jump(body)
            self._loop_body(child(node, "body"), body, again, after)
            self.block = again
            self.fork(items, None, first, after, Branch.LOOP, written=False)
        self.block = after

    def _switch(self, node: Node) -> None:
        after, switch = Block(), _Switch()
        with self.scope():
            subject = unwrapped(self._subject(child(node, "condition")))
            value = (
                self.declaration(subject)
                if subject.type == "declaration"
                else self.value(subject, Use.CONDITION)
            )
            dispatch = self.block
            self.block = Block()
            self._switches.append(switch)
            self._breaks.append(_Target(after, len(self.scopes)))
            self.statement(child(node, "body"))
            self._breaks.pop()
            self._switches.pop()
        self.enter(after)
        for label, constant, target in switch.cases:
            matches = operation("==", value, constant)
            step = Assume(first_token(label), last_token(label), matches, True, Branch.CASE)
            dispatch.successors.append(Block([step], [target]))
        constants = [constant for _, constant, _ in switch.cases if isinstance(constant, int)]
        unmatched = operation("none-of", value, *constants)
        if constants and self.names.is_exhaustive([self.text(label) for label, _, _ in switch.cases]):
            unmatched = 0
        if switch.default:
            token = first_token(switch.default[0])
            step = Assume(token, token, unmatched, True, Branch.CASE)
        else:
            step = Assume(first_token(subject), last_token(subject), unmatched, True, Branch.NO_CASE)
        dispatch.successors.append(Block([step], [switch.default[1] if switch.default else after]))

    def _case(self, node: Node) -> None:
        label, target = node.child_by_field_name("value"), Block()
        self.enter(target)
        if self._switches and label:
            self._switches[-1].cases.append((label, self.value(label, Use.OPERAND), target))
        elif self._switches:
            self._switches[-1].default = node, target
        for statement in node.named_children[1 if label else 0 :]:
            self._listed(statement)

    def throw(self, token: int) -> None:
        if not self.handlers:
            self.emit(Leave(token, 0))
        self.jump(*self.handlers[-1:])

    def _try(self, node: Node) -> None:
        thrown, after = Block(), Block()
        self.handlers.append(thrown)
        self.statement(child(node, "body"))
        self.handlers.pop()
        self.jump(after)
        thrown.successors += self.handlers[-1:]
        for clause in node.named_children:
            if clause.type == "catch_clause":
                self.block = Block(
                    [Assume(first_token(clause), first_token(clause), None, True, Branch.CATCH)]
                )
                thrown.successors.append(self.block)
                with self.scope():
                    self.parameters(child(clause, "parameters"))
                    self.statement(child(clause, "body"))
                self.jump(after)
        self.block = after

    def _structured_exception(self, node: Node) -> None:
        """Microsoft's `__try`: its handler may run from anywhere, so what it names is left alone."""
        self.statement(child(node, "body"))
        for _, variable in self.mentioned(node.named_children[-1]):
            variable.obscured = True
