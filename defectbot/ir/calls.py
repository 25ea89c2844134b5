"""Lowers calls: how each argument is handed over, and what the result is called."""

from __future__ import annotations

import re

from tree_sitter import Node

from defectbot.core.summary import Summary
from defectbot.core.types import TypeKind
from defectbot.ir.assertions import Demand, demand_of
from defectbot.ir.builder import child, unwrapped
from defectbot.ir.expressions import NAMES, Expressions, operation
from defectbot.ir.steps import Access, Assume, Block, Branch, Call, Dereference, Escape, Keep, Load, Use
from defectbot.ir.values import DEREFERENCE, NOT_NULL, Operation, Place, Value, addressed
from defectbot.syntax import prelude
from defectbot.syntax.parser import first_token, last_token
from defectbot.syntax.tokens import words, written_at

_CASTS = frozenset({"static_cast", "const_cast", "reinterpret_cast"})
_UNEVALUATED = frozenset({"typeid", "noexcept", "sizeof", "__alignof__", "__alignof"})
_SIZES = frozenset({"size", "length", "count", "Count", "GetCount"})
_EMPTINESS = frozenset({"empty", "isEmpty", "IsEmpty"})
_MUTATOR = re.compile(
    r"(?i)push|pop|clear|insert|erase|reset|swap|resize|emplace|release|append|add|remove|take"
)
_SAYS_UNUSED = re.compile(r"(?i)unused|unreferenced|ignore_unused")
_RETURNS_TWICE = re.compile(r"(?i)setjmp|^vfork$|^getcontext$")
_KEEPS_REFERENCES = re.compile(r"(?i)ref$|reference_wrapper$|tie$|make_(unique|shared)$")
_UNKNOWN = Summary()


class Calls(Expressions):
    in_loop_condition = False
    returns_twice = False

    def call(self, node: Node, use: Use) -> Value:
        written = child(node, "function")
        callee, arguments = unwrapped(written), child(node, "arguments").named_children
        if callee.type == "field_expression":
            return self._member_call(callee, arguments, use)
        name = self._plain_name(callee)
        # A number cannot be called: in `major = major(device)` the second is an unseen macro.
        if name is None or ((local := self.local(name)) and local.kind is not TypeKind.SCALAR):
            return self._indirect_call(callee, arguments, use)
        if len(arguments) == 1 and self._is_conversion(name, written):
            if self.text(callee).endswith("&>"):
                return self.lend(arguments[0], certain=True, retained=True)
            return self.value(arguments[0], use)
        if name in _UNEVALUATED:
            self.unevaluated(node)
            return None
        if name.startswith("__defectbot") or name.isupper() or "_" in name or "ssert" in name or self.cpp:
            handled, result = self._special_call(node, name, arguments)
            if handled:
                return result
        self.returns_twice |= bool(_RETURNS_TWICE.search(name))
        self.understood.add(first_token(callee))
        summary = self.names.summary(name)
        values = self._arguments(arguments, summary, name)
        for index in summary.dereferences:
            if index < len(values) and isinstance(pointer := values[index], Place):
                self.emit(Dereference(self.pointer_token(arguments[index]), pointer, Access.LIBRARY, name))
        if (
            name in ("error", "error_at_line")
            and len(values) > 2
            and isinstance(values[0], int)
            and values[0]
        ):
            name = "exit"  # GNU's error() exits when its status is not zero
        return self._emit_call(first_token(callee), name, arguments, values, use)

    def construct(self, arguments: list[Node]) -> None:
        """A constructor or an aggregate may keep a reference to what it is given."""
        for argument in arguments:
            value = self.lend(argument, False, retained=True) if self.cpp else self.value(argument, Use.COPY)
            self.keep(argument, value)

    def allocation(self, node: Node, use: Use) -> Value:
        token = first_token(node)
        if node.type == "delete_expression":
            operand = node.named_children[-1]
            return self._emit_call(
                token, "delete", [operand], [self.value(operand, Use.ARGUMENT)], Use.DISCARD
            )
        arguments: list[Node] = []
        for part in node.named_children:
            if part.type in ("argument_list", "initializer_list"):
                arguments += part.named_children
            elif part.type == "new_declarator":
                self.value(child(part, "length"), Use.OPERAND)
        self.construct(arguments)
        placement = node.child_by_field_name("placement")
        if placement and "nothrow" not in self.text(placement):
            return NOT_NULL
        # The result may be dropped on purpose, as for a widget that its parent adopts.
        result = self._emit_call(token, "new(nothrow)" if placement else "new", [], [], Use.COPY)
        call = self.block.steps[-1]
        assert isinstance(call, Call)
        call.created = self.text(child(node, "type")) + "[]" * bool(node.child_by_field_name("declarator"))
        call.argument_tokens = tuple(map(first_token, arguments))
        return result

    def _plain_name(self, callee: Node) -> str | None:
        if callee.type in NAMES or callee.type in ("template_function", "primitive_type", "template_type"):
            return self.text(callee).partition("<")[0].replace("::std::", "std::")
        return None

    def _is_conversion(self, name: str, written: Node) -> bool:
        return (
            name in _CASTS
            or self.is_parenthesised_type(written)
            or (self.cpp and self.names.type_kind(name) in (TypeKind.SCALAR, TypeKind.POINTER))
        )

    def _special_call(self, node: Node, name: str, arguments: list[Node]) -> tuple[bool, Value]:
        if name in (prelude.UNKNOWN_CODE, prelude.LOOP):
            self.escape_all(node)
        elif name == prelude.UNSEEN_CODE:
            for scope in self.scopes:
                for variable in scope.values():
                    self.emit(Escape(first_token(node), Place(variable), certain=True))
        elif _SAYS_UNUSED.search(name) and all(argument.type == "identifier" for argument in arguments):
            for _, variable in self.mentioned(node):
                variable.excused = True
        elif arguments and (demand := demand_of(name)) and self._is_assertion(name, demand):
            self._assertion(node, demand, arguments)
        else:
            return False, None
        return True, None

    def _is_assertion(self, name: str, demand: Demand) -> bool:
        return demand is not Demand.SOMETHING or not self.names.summary(name).never_returns

    def _assertion(self, node: Node, demand: Demand, arguments: list[Node]) -> None:
        first, last = first_token(node), last_token(node)
        if demand in (Demand.TRUE, Demand.FALSE):
            # CPPUNIT_ASSERT_MESSAGE and its like put their text first.
            condition, *rest = sorted(arguments, key=lambda argument: argument.type == "string_literal")
            for argument in rest:  # `table_add_assert(table, item)` is no mere assertion
                self.keep(argument, self.lend(argument, certain=False))
            passed, failed = Block(), Block()
            outcomes = (passed, failed) if demand is Demand.TRUE else (failed, passed)
            self.test(condition, *outcomes, Branch.ASSERTION, written=False)
            self.block = passed
        elif demand is Demand.SOMETHING or len(arguments) < 2:
            for argument in arguments:
                self.lend(argument, certain=True)
        else:
            left, right, *_ = (self.value(argument, Use.CONDITION) for argument in arguments)
            self.emit(Assume(first, last, operation(demand.value, left, right), True, Branch.ASSERTION))

    def _arguments(self, arguments: list[Node], summary: Summary, name: str) -> list[Value]:
        may_be_macro = not summary.declared and not name.startswith((".", "*"))
        if may_be_macro and name.isupper():
            return [self._macro_argument(argument) for argument in arguments]
        is_own_class = not name.startswith("std::") and self.names.type_kind(name) is TypeKind.CLASS
        may_keep = self.cpp and (is_own_class or bool(_KEEPS_REFERENCES.search(name)))
        values = []
        for index, argument in enumerate(arguments):
            if self.cpp and not summary.takes_by_value(index):
                values.append(self.lend(argument, certain=summary.by_value is not None, retained=may_keep))
            elif (
                may_be_macro and argument.type == "identifier" and (local := self.local(self.text(argument)))
            ):
                self.understood.add(token := first_token(argument))
                self.emit(Load(token, Place(local), Use.UNSURE_ARGUMENT))
                values.append(Place(local))
            else:
                values.append(self.value(argument, Use.ARGUMENT))
        for argument, value in zip(arguments, values, strict=True) if may_keep else ():
            self.keep(argument, value)
        return values

    def _macro_argument(self, argument: Node) -> Value:
        """An unseen macro may write its argument, or only take its size."""
        if self.is_place(unwrapped(argument)) and unwrapped(argument).type not in NAMES:
            for index, variable in self.mentioned(argument):
                self.emit(Escape(index, Place(variable), certain=False))
                self.emit(Keep(index, Place(variable)))
            return None
        return self.lend(argument, certain=False)

    def _member_call(self, callee: Node, arguments: list[Node], use: Use) -> Value:
        base, field = child(callee, "argument"), child(callee, "field")
        name = self.text(field).partition("<")[0]
        if name.isupper() and "_" in name:  # `key->LIB_PRIVATE(length)` is a macro that names a member
            self.place(callee, Access.READ)
            for argument in arguments:
                self._macro_argument(argument)
            return None
        if not self.cpp:
            return self._indirect_call(callee, arguments, use)
        if child(callee, "operator").type == "->":
            owner = self.pointee(base, Access.METHOD)
        else:
            owner = self.place(base, Access.METHOD)
            if owner and not (name in _SIZES or name in _EMPTINESS or name == "get"):
                self.emit(Escape(self.root_token(base), owner, certain=bool(_MUTATOR.match(name))))
        if owner and not arguments and (name in _SIZES or name in _EMPTINESS):
            return size_of(owner) if name in _SIZES else Operation("==", (size_of(owner), 0))
        # A method of an unseen class may share its name with a function that is declared here.
        values = self._arguments(arguments, self.names.summary(f".{name}"), f".{name}")
        if owner:  # it is a pointer to a function, not a method, wherever the code tests it
            self.emit(Dereference(self.root_token(base), owner.then(name), Access.CALL))
        owner_class = owner.variable.type_name if owner and owner.path in ((), (DEREFERENCE,)) else ""
        qualified = (
            f".{name}"
            if owner_class == "auto" or not owner_class.isidentifier()
            else f".{owner_class}::{name}"
        )
        return self._emit_call(first_token(field), qualified, arguments, values, use, owner)

    def _indirect_call(self, callee: Node, arguments: list[Node], use: Use) -> Value:
        last = self.tokens[last_token(callee)][0]
        if not last.isidentifier() and not self.is_written(last_token(callee)):
            # `#define lib_free (*lib_free_for_this_thread())`
            last = words(self.function.outline.code[written_at(self.tokens[last_token(callee)]) :][:80])[0]
        name = f"*{last}" if last.isidentifier() else "*"
        first = self.tokens[self.root_token(callee)][0]
        if last_token(callee) == first_token(callee) + 2 and first.isidentifier() and not self.local(first):
            name = f"*{first}::{last}"  # a member of a global table
        if callee.type == "call_expression" and first.isupper():  # the name of a macro, pasted together
            return self._emit_call(
                first_token(callee), first, arguments, self._arguments(arguments, _UNKNOWN, first), use
            )
        values = self._arguments(arguments, _UNKNOWN, name)
        target = self.value(callee, Use.POINTER)
        if isinstance(target, Place):
            self.emit(Dereference(self.root_token(callee), target, Access.CALL))
        return self._emit_call(first_token(callee), name, arguments, values, use, target=target)

    def _emit_call(
        self,
        token: int,
        name: str,
        arguments: list[Node],
        values: list[Value],
        use: Use,
        receiver: Place | None = None,
        target: Value = 0,
    ) -> Value:
        result: Value = None
        if use is Use.CONDITION and not self.in_loop_condition and not any(map(addressed, values)):
            # Two tests of the same call are taken to agree, as those of `is_open(file)` do.
            result = operation(f"{name}()", receiver if name.startswith(".") else target, *values)
        if result is None and use is not Use.DISCARD:
            result = self.temporary()
            result.variable.kind = self.names.summary(name).result
        call = Call(token, name, tuple(values), result, receiver, tuple(map(self.pointer_token, arguments)))
        self._link_escapes(call, arguments)
        if self.handlers:
            returned = Block()
            self.jump(returned, self.handlers[-1])
            self.block = returned
        self.emit(call)
        return result

    def _link_escapes(self, call: Call, arguments: list[Node]) -> None:
        start = first_token(arguments[0]) if arguments else len(self.tokens)
        for step in reversed(self.block.steps):
            if isinstance(step, Escape) and step.token >= start and not step.retained and not step.call:
                for index, value in enumerate(call.arguments):
                    if step.place in (addressed(value), value) and step.token <= last_token(arguments[index]):
                        step.call, step.argument = call, index
                        break
            elif step.token < start and not isinstance(step, Dereference):
                break


def size_of(container: Place) -> Operation:
    return Operation("size", (container,))
