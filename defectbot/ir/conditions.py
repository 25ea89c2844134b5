"""Lowers conditions to branches, so that `&&`, `||` and `?:` need no meaning of their own."""

from __future__ import annotations

from tree_sitter import Node

from defectbot.ir.assertions import demand_of
from defectbot.ir.builder import child, unwrapped
from defectbot.ir.calls import Calls
from defectbot.ir.expressions import operator_of
from defectbot.ir.steps import Assign, Assume, Block, Branch, Form, Use
from defectbot.ir.values import Value
from defectbot.syntax.parser import first_token, last_token

_TESTS = ("!", "==", "!=", "<", ">", "<=", ">=", "&&", "||")


class Conditions(Calls):
    def test(self, node: Node, if_true: Block, if_false: Block, branch: Branch, written: bool) -> None:
        """`written` says whether the keyword or operator that asks for this test is outside any macro."""
        node = unwrapped(node)
        kind = node.type
        operator = operator_of(node) if kind in ("binary_expression", "unary_expression") else ""
        if operator:
            written = self.is_written(first_token(child(node, "operator")))
        if operator == "!":
            self.test(child(node, "argument"), if_false, if_true, branch, written)
        elif operator in ("&&", "||"):
            second = Block()
            outcomes = (second, if_false) if operator == "&&" else (if_true, second)
            self.test(child(node, "left"), *outcomes, branch, written)
            self.block = second
            self.test(child(node, "right"), if_true, if_false, branch, written)
        elif kind == "call_expression" and (wrapped := self._hinted_test(node)):
            self.test(wrapped, if_true, if_false, branch, written)
        elif kind == "comma_expression":
            self.value(child(node, "left"), Use.DISCARD)
            self.test(child(node, "right"), if_true, if_false, branch, written)
        else:
            self.fork(node, self.value(node, Use.CONDITION), if_true, if_false, branch, written)

    def _hinted_test(self, call: Node) -> Node | None:
        """In `if (EXPECT(p == NULL, 0))` an unseen macro can only be a hint to the compiler."""
        name, arguments = self.text(child(call, "function")), child(call, "arguments").named_children
        if not name.isupper() or not arguments or self.names.summary(name).declared or demand_of(name):
            return None
        first = unwrapped(arguments[0])
        is_test = first.type in ("binary_expression", "unary_expression") and operator_of(first) in _TESTS
        return first if is_test and all(each.type == "number_literal" for each in arguments[1:]) else None

    def fork(
        self, node: Node, condition: Value, if_true: Block, if_false: Block, branch: Branch, written: bool
    ) -> None:
        if isinstance(condition, int) and branch in (Branch.LOOP, Branch.LOOP_ENTRY):
            self.jump(if_true if condition else if_false)
            return
        # A constant `if` keeps both edges: the other one may be live in another build.
        first, last = first_token(node), last_token(node)
        self.jump(
            Block([Assume(first, last, condition, True, branch, written)], [if_true]),
            Block([Assume(first, last, condition, False, branch, written)], [if_false]),
        )

    def choice(self, node: Node, use: Use) -> Value:
        result, token = self.temporary(), first_token(node)
        if_true, if_false, after = Block(), Block(), Block()

        def arm(block: Block, outcome: Node | Value) -> None:
            self.block = block
            # What is chosen is no longer the variable itself, so it is merely copied.
            arm_use = use if use in (Use.DISCARD, Use.RETURN) else Use.COPY
            value = self.value(outcome, arm_use) if isinstance(outcome, Node) else outcome
            self.emit(Assign(token, result, value, Form.IMPLIED))
            self.jump(after)

        if node.type != "conditional_expression":
            self.test(node, if_true, if_false, Branch.IF, written=False)
            arm(if_true, 1)
            arm(if_false, 0)
        else:
            condition, consequence = child(node, "condition"), node.child_by_field_name("consequence")
            written = self.is_written(last_token(condition) + 1)
            if consequence:
                self.test(condition, if_true, if_false, Branch.IF, written)
                arm(if_true, consequence)
            else:  # GNU's `a ?: b`
                first = self.value(condition, Use.CONDITION)
                self.fork(condition, first, if_true, if_false, Branch.IF, written)
                arm(if_true, first)
            arm(if_false, child(node, "alternative"))
        self.block = after
        return result
