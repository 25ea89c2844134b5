"""Lowers expressions to steps, giving back the value or the place that each stands for."""

from __future__ import annotations

import re

from tree_sitter import Node

from defectbot.core.types import TypeKind
from defectbot.ir.builder import Builder, child, unwrapped
from defectbot.ir.steps import (
    Access,
    Assign,
    Assume,
    Block,
    Branch,
    Dereference,
    Escape,
    Form,
    Keep,
    Load,
    Use,
)
from defectbot.ir.values import (
    DEREFERENCE,
    NOT_NULL,
    Operation,
    Place,
    Storage,
    Value,
    address_of,
    is_indirect,
    places_in,
)
from defectbot.syntax import prelude
from defectbot.syntax.parser import first_token, last_token
from defectbot.syntax.tokens import integer

NAMES = frozenset({"identifier", "qualified_identifier", "this", "type_identifier"})
_PLACES = NAMES | {"field_expression", "subscript_expression"}
_UNEVALUATED = frozenset(
    {"sizeof_expression", "alignof_expression", "offsetof_expression", "requires_expression"}
)
_CONSTANTS = {"true": 1, "false": 0, "null": 0}
_SPELLINGS = {"and": "&&", "or": "||", "not": "!", "not_eq": "!=", "bitand": "&", "bitor": "|"}
# An array decays in the other uses, so there a member of unknown type may be written through.
_USES_OF_A_NUMBER = frozenset({Use.CONDITION, Use.RETURN, Use.UPDATE})
_MAX_PATH = 8
_ARCHIVE = re.compile(r"(?i)(archive|seriali[sz]er)$")


def operator_of(node: Node) -> str:
    text = child(node, "operator").type
    return _SPELLINGS.get(text, text)


class Expressions(Builder):
    def value(self, node: Node, use: Use) -> Value:
        node = unwrapped(node)
        kind = node.type
        if self.is_place(node):
            return self.read(node, use)
        if kind == "number_literal":
            return integer(self.text(node))
        if kind == "call_expression":
            return self.call(node, use)
        if kind == "binary_expression":
            return self._binary(node, use)
        if kind == "assignment_expression":
            return self._assignment(node, use)
        if kind == "string_literal":
            return NOT_NULL
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]
        if kind == "cast_expression":
            return self._cast(node, use)
        if kind == "pointer_expression":
            return self.address(child(node, "argument"), retained=use is not Use.ARGUMENT)
        if kind == "unary_expression":
            operand = self.value(child(node, "argument"), use if use is Use.CONDITION else Use.OPERAND)
            if operator_of(node) in "+-" and isinstance(operand, int):
                return -operand if operator_of(node) == "-" else operand
            return operation(operator_of(node), operand)
        if kind == "update_expression":
            return self._update(node, use)
        if kind == "conditional_expression":
            return self.choice(node, use)
        if kind == "comma_expression":
            self.value(child(node, "left"), Use.DISCARD)
            return self.value(child(node, "right"), use)
        if kind == "compound_statement":
            return self.statement(node)
        return self._rare_value(node, use)

    def _rare_value(self, node: Node, use: Use) -> Value:
        kind = node.type
        if kind in _UNEVALUATED:
            self.unevaluated(node)
            return Operation(self.text(node), ())
        if kind == "initializer_list":
            self.construct(node.named_children)
            return 0 if self.text(node) in ("{}", "{0}") else None
        if kind in ("initializer_pair", "compound_literal_expression"):
            self.keep(node, self.value(child(node, "value"), Use.COPY))
        elif kind in ("new_expression", "delete_expression"):
            return self.allocation(node, use)
        elif kind == "lambda_expression":
            self._capture(node)
            return NOT_NULL
        elif kind == "throw_statement":
            self.statement(node)
        elif kind in ("co_await_expression", "extension_expression", "parameter_pack_expansion"):
            self.value(node.named_children[0], use)
        else:
            self.escape_all(node)
        return None

    def is_place(self, node: Node) -> bool:
        kind = node.type
        return kind in _PLACES or (kind == "pointer_expression" and self.tokens[first_token(node)][0] == "*")

    def read(self, node: Node, use: Use) -> Value:
        if node.type in NAMES and not self.local(name := self.text(node)):
            if name == prelude.ANY_VALUE:
                return None
            constant = self.constant(name)
            return self.outer(name) if constant is None else constant
        place = self.place(node, Access.READ)
        if place:
            self.load(self.root_token(node), place, use)
        return place

    def load(self, token: int, place: Place, use: Use) -> None:
        variable = place.variable
        if variable.storage is Storage.OUTER or is_indirect(place):
            return
        may_decay = bool(place.path) and use not in _USES_OF_A_NUMBER and not self._is_plain_member(place)
        if variable.kind is TypeKind.ARRAY or may_decay:
            self.emit(Escape(token, place, certain=False))
        else:
            self.emit(Load(token, place, use))

    def _is_plain_member(self, place: Place) -> bool:
        record = self.names.record(place.variable.type_name) if len(place.path) == 1 else None
        return record is not None and any(
            each.name == place.path[0] and each.is_plain for each in record.members
        )

    def root_token(self, node: Node) -> int:
        """The first token of an lvalue that is no bracket."""
        index = first_token(node)
        while self.tokens[index][0] == "(":
            index += 1
        return index

    def place(self, node: Node, access: Access | None) -> Place | None:
        """Evaluates an lvalue without reading it. With no `access`, only its address is computed."""
        node = unwrapped(node)
        kind = node.type
        if kind in NAMES:
            name = self.text(node)
            self.understood.add(first_token(node))
            variable = self.local(name)
            return Place(variable) if variable else self.outer(name)
        if kind == "field_expression":
            return self._member(node, access)
        if kind == "subscript_expression":
            return self._element(node, access)
        if self.is_place(node):
            return self.pointee(child(node, "argument"), access)
        if kind in ("conditional_expression", "cast_expression", "comma_expression"):
            self.escape_all(node)  # any variable in it may be the lvalue
        result = self.value(node, Use.OPERAND)
        return result if isinstance(result, Place) else None

    def pointee(self, pointer: Node, access: Access | None) -> Place | None:
        target = self.value(pointer, Use.POINTER)
        if not isinstance(target, Place) or len(target.path) > _MAX_PATH:
            return None
        if access:
            self.emit(Dereference(self.pointer_token(pointer), target, access))
        return target.then(DEREFERENCE)

    def pointer_token(self, node: Node) -> int:
        while (node := unwrapped(node)).type == "cast_expression":
            node = child(node, "value")
        return self.root_token(node)

    def _member(self, node: Node, access: Access | None) -> Place | None:
        base, field, operator = child(node, "argument"), child(node, "field"), operator_of(node)
        if base.type == "this":
            return self.outer(self.text(field))
        if operator == ".*":
            self.escape_all(field)
        owner = self.pointee(base, access) if operator == "->" else self.place(base, access)
        return owner and owner.then(self.text(field))

    def _element(self, node: Node, access: Access | None) -> Place | None:
        base = unwrapped(child(node, "argument"))
        variable = self.local(self.text(base)) if base.type == "identifier" else None
        declared = variable.kind if variable else TypeKind.UNKNOWN
        array: Place | None
        if declared is TypeKind.POINTER or not (variable or self.cpp):
            array = self.pointee(base, access)
        else:
            # It may be an array, or a class with an operator[] of its own.
            array = self.place(base, access)
            if array:
                self.emit(Escape(self.root_token(base), array, certain=False))
        index = node.child_by_field_name("index")
        indices = [index] if index else child(node, "indices").named_children
        values = [self.value(each, Use.OPERAND) for each in indices]
        if array is None or len(values) != 1 or values[0] is None:
            return None
        if array.path[-1:] == (DEREFERENCE,):
            array = Place(array.variable, array.path[:-1])
            return array.then(DEREFERENCE) if values[0] == 0 else array.then(Operation("", (values[0],)))
        return array.then(values[0])

    def address(self, node: Node, retained: bool) -> Value:
        place = self.place(node, None if retained else Access.MEMBER_ADDRESS)
        if place:
            self.emit(Escape(self.root_token(node), place, certain=True, retained=retained))
        return address_of(place) if place else NOT_NULL

    def assign(self, step: Assign) -> None:
        self.emit(step)
        if self.handlers:
            # An overloaded operator may throw too. This edge keeps the value live, and no path takes it.
            thrown, returned = Block([Assume(step.token, step.token, 0, True, Branch.CATCH)]), Block()
            thrown.successors.append(self.handlers[-1])
            self.jump(returned, thrown)
            self.block = returned

    def _assignment(self, node: Node, use: Use) -> Value:
        left, operator = child(node, "left"), operator_of(node)
        value = self.value(child(node, "right"), Use.COPY if operator == "=" else Use.OPERAND)
        place = self.place(left, Access.WRITE)
        if place is None or operator != "=":
            self.keep(node, value)  # in C++, `list += item`
        if place is None:
            return value if operator == "=" else None
        token = self.root_token(left)
        if operator == "=" and value == place:
            place.variable.excused = place.variable.obscured = True  # `x = x` silences compilers
        elif operator != "=":
            self.load(token, place, Use.UPDATE)
            value = Operation(operator[:-1], (place, value))
        form = Form.PLAIN if operator == "=" else Form.COMPOUND
        self.assign(Assign(token, place, value, form, nested=use is not Use.DISCARD))
        return place

    def _update(self, node: Node, use: Use) -> Value:
        argument = child(node, "argument")
        place = self.place(argument, Access.WRITE)
        if place is None:
            return None
        token = self.root_token(argument)
        self.load(token, place, Use.UPDATE)
        is_postfix = first_token(argument) == first_token(node)
        result = place
        if is_postfix and use is Use.POINTER:
            self.emit(Dereference(token, place, Access.READ))
        if is_postfix and use is not Use.DISCARD:
            result = self.temporary()
            self.emit(Assign(token, result, place, Form.IMPLIED))
        changed = Operation(operator_of(node)[0], (place, 1))
        self.assign(Assign(token, place, changed, Form.INCREMENT, nested=use is not Use.DISCARD))
        return result

    def _binary(self, node: Node, use: Use) -> Value:
        operator, left, right = operator_of(node), child(node, "left"), child(node, "right")
        if operator in ("&&", "||"):
            return self.choice(node, use)
        if operator in "&*-+" and self.is_parenthesised_type(left):
            if operator == "&":
                return self.address(right, retained=use is not Use.ARGUMENT)
            operand = self.value(right, Use.OPERAND)
            return -operand if operator == "-" and isinstance(operand, int) else None
        is_comparison = operator in ("==", "!=", "<", ">", "<=", ">=")
        operand_use = Use.CONDITION if is_comparison else Use.OPERAND
        first = self.value(left, operand_use)
        extracts = operator == ">>" or (operator in "&%|" and use is Use.DISCARD) or self._is_archive(left)
        is_number = isinstance(first, int) or (
            isinstance(first, Place) and not first.path and _is_scalar(first)
        )
        if self.cpp and extracts and not is_number and self.is_place(unwrapped(right)):
            self.lend(right, certain=False)  # a stream or an archive fills it
            return None
        second = self.value(right, operand_use)
        if self.cpp and operator == "<<" and not is_number:
            self.keep(right, second)  # a stream only prints it, but Qt's containers are filled so
        in_macro = operator == "+" and not self.is_written(first_token(right))  # `+ must_be_array(a)`
        if (
            operator in "/*+"
            and _is_size(first)
            and (_is_size(second) or isinstance(second, int) or in_macro)
        ):
            return Operation(f"sizeof {self.text(node)}", ())  # a count of elements or bits is positive too
        return operation(operator, first, second)

    def _is_archive(self, node: Node) -> bool:
        """It loads or saves through one operator, whichever that is."""
        variable = self.local(self.tokens[self.root_token(node)][0]) if self.cpp else None
        return variable is not None and bool(_ARCHIVE.search(variable.type_name))

    def lend(self, node: Node, certain: bool, retained: bool = False) -> Value:
        """Evaluates an argument that may be bound to a reference, or handed to an unseen macro."""
        node = unwrapped(node)
        if node.type == "conditional_expression":
            for index, variable in self.mentioned(node):
                self.emit(Escape(index, Place(variable), certain=False, retained=retained))
        if not self.is_place(node) or (node.type in NAMES and not self.local(self.text(node))):
            result = self.value(node, Use.ARGUMENT)
            if node.type in NAMES and isinstance(result, Place):
                self.emit(Escape(first_token(node), result, certain, retained))
            return result
        place = self.place(node, Access.READ)
        if place:
            self.emit(Escape(self.root_token(node), place, certain, retained))
        return address_of(place) if place and self.cpp and place.path == (DEREFERENCE,) else place

    def is_parenthesised_type(self, node: Node) -> bool:
        """Whether `(name)` is a cast that the parser took for a value."""
        while node.type == "cast_expression":  # `(long)(word) & x`
            node = child(node, "value")
        if node.type != "parenthesized_expression" or (inner := node.named_children[0]).type not in NAMES:
            return False
        name = self.text(inner)
        if self.local(name):
            return False
        if self.names.type_kind(name) is not TypeKind.UNKNOWN or name == prelude.ANY_TYPE:
            return True
        # Nobody puts a lone variable in parentheses, except in a macro.
        return self.is_written(first_token(node)) and not self.names.summary(name).declared

    def _cast(self, node: Node, use: Use) -> Value:
        target, operand = child(node, "type"), child(node, "value")
        name = self.text(target)
        if name == "void":
            inner = unwrapped(operand)
            if inner.type == "identifier" and (variable := self.local(self.text(inner))):
                variable.excused = True
                self.understood.add(first_token(inner))
                return None
            self.value(operand, Use.DISCARD)
            return None
        if variable := self.local(name):  # `(a) & b`, which the parser took for a cast
            self.understood.add(first_token(target))
            self.load(first_token(target), Place(variable), Use.OPERAND)
            is_unary = operand.type in ("pointer_expression", "unary_expression")
            self.value(child(operand, "argument") if is_unary else operand, Use.OPERAND)
            return None
        if name.endswith("&"):
            return self.lend(operand, certain=True, retained=True)
        return self.value(operand, use)

    def _capture(self, node: Node) -> None:
        captures = child(node, "captures")
        texts = [text for text, _ in self.tokens[first_token(captures) : last_token(captures) + 1]]
        everything_by_reference = texts[1] == "&" and texts[2] in ",]"
        by_reference = {texts[index + 1] for index, text in enumerate(texts) if text == "&"}
        for index, variable in self.mentioned(node):
            if everything_by_reference or variable.name in by_reference or "&" in texts[2:]:
                self.emit(Escape(index, Place(variable), certain=True, retained=True))
            else:
                is_listed = index <= last_token(captures)
                self.emit(Load(index, Place(variable), Use.COPY if is_listed else Use.POSSIBLE))
                self.emit(Keep(index, Place(variable)))
        self.inner_functions.append(node)


def operation(operator: str, *operands: Value) -> Value:
    """None if an operand is unknown, since two unknowns must not look equal, or if it grows large."""
    if None in operands:
        return None
    result = Operation(operator, operands)
    nested = any(isinstance(operand, Operation) for operand in operands)
    return None if nested and (_depth(result) > 5 or sum(1 for _ in places_in(result)) > 8) else result


def _depth(value: Value) -> int:
    return 1 + max(map(_depth, value.operands), default=0) if isinstance(value, Operation) else 0


def _is_size(value: Value) -> bool:
    return isinstance(value, Operation) and value.operator.startswith("sizeof")


def _is_scalar(place: Place) -> bool:
    return place.variable.kind is TypeKind.SCALAR
