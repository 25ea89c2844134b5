"""Lowers declarations of variables and parameters."""

from __future__ import annotations

import re
from bisect import bisect_left
from typing import NamedTuple

from tree_sitter import Node

from defectbot.core.types import TypeKind
from defectbot.ir.builder import child
from defectbot.ir.conditions import Conditions
from defectbot.ir.steps import Assign, Declare, Form, Load, Use
from defectbot.ir.values import Place, Storage, Value, Variable
from defectbot.syntax.parser import first_token, last_token

_SMART_POINTER = re.compile(r"(std::)?(unique|shared)_ptr<.*>")
_EMPTIES = re.compile(
    r"""(\w+)\ \.\ reset\ \(\ \)\ ;
      | [^&=]+\ =\ std\ ::\ move\ \(\ (\w+)\ \)\ ;
      | [^(]+\ (?:push|emplace)_(?:back|front)\ \(\ std\ ::\ move\ \(\ (\w+)\ \)\ \)\ ;""",
    re.VERBOSE,
)
_DERIVED = {
    "pointer_declarator": TypeKind.POINTER,
    "array_declarator": TypeKind.ARRAY,
    "reference_declarator": TypeKind.REFERENCE,
}
_SCALARS = frozenset({"primitive_type", "sized_type_specifier", "enum_specifier"})
_RECORDS = frozenset({"struct_specifier", "union_specifier", "class_specifier", "template_type"})
_COPIES_ITS_TEXT = frozenset({"string", "wstring", "QString", "QByteArray", "wxString"})
_LASTING = frozenset({"static", "extern", "thread_local", "__thread", "_Thread_local", "constexpr"})
_UNSIGNED = re.compile(r"(std::)?(unsigned|size_t|_*g?u_?(int|long|short|char|\d)|gsize|DWORD|UINT)")


class _Declared(NamedTuple):
    names: list[Node]
    kind: TypeKind | None
    """None where the declarator adds nothing to the declaration's type."""
    arguments: Node | None
    """The parentheses of `T name(a, b)`, which parses as a prototype."""


class Declarations(Conditions):
    def parameters(self, parameter_list: Node) -> None:
        for parameter in parameter_list.named_children:
            declarator = parameter.child_by_field_name("declarator")
            self.parameter_variables.append(None)
            if declarator is None:
                continue
            declared = self._read_declarator(declarator)
            kind = declared.kind or self._base_kind(parameter)
            if kind is TypeKind.ARRAY or declared.arguments:
                kind = TypeKind.POINTER
            for name in declared.names:
                self.parameter_variables[-1] = self._bind(name, Storage.PARAMETER, kind, parameter)

    def declaration(self, node: Node) -> Value:
        """Returns the last variable, which a declaration inside a condition stands for."""
        base = self._base_kind(node)
        lasting = any(self.tokens[first_token(part)][0] in _LASTING for part in node.children[:4])
        result: Value = None
        for declarator in node.children_by_field_name("declarator"):
            initialiser = node.child_by_field_name("value")
            if declarator.type == "init_declarator":
                declarator, initialiser = child(declarator, "declarator"), child(declarator, "value")
            declared = self._read_declarator(declarator)
            if declared.arguments and not self.cpp:
                continue
            kind = declared.kind or base
            for name in declared.names:
                result = Place(self._bind(name, Storage.OUTER if lasting else Storage.LOCAL, kind, node))
            if not isinstance(result, Place) or not declared.names:
                continue
            if declared.arguments and result.variable.type_name in _COPIES_ITS_TEXT:
                for index, variable in self.mentioned(declared.arguments):
                    self.emit(Load(index, Place(variable), Use.POSSIBLE))
                self.emit(Assign(result.variable.token, result, None, Form.IMPLIED))
            elif declared.arguments:
                self.escape_all(declared.arguments, retained=kind not in (TypeKind.SCALAR, TypeKind.POINTER))
                self.emit(Assign(result.variable.token, result, None, Form.IMPLIED))
            elif initialiser:
                self._initialise(result, initialiser)
            elif not lasting:
                self.emit(Declare(result.variable.token, result.variable))
                if result.variable.is_smart_pointer:
                    self.emit(Assign(result.variable.token, result, 0, Form.INITIALISER))
        return result

    def empty_smart_pointer(self, statement: Node) -> None:
        """Follows a statement that resets one, or ends by moving it into something else."""
        first, last = first_token(statement), last_token(statement)
        if not self.cpp or self.tokens[last - 1][0] != ")":
            return
        match = _EMPTIES.fullmatch(" ".join(text for text, _ in self.tokens[first : last + 1]))
        name = match and next(filter(None, match.groups()))
        if name and (variable := self.local(name)) and variable.is_smart_pointer:
            token = max(index for index in range(first, last) if self.tokens[index][0] == name)
            self.emit(Assign(token, Place(variable), 0, Form.PLAIN))

    def loop_variables(self, node: Node) -> None:
        """Binds what a range loop declares."""
        declared = self._read_declarator(child(node, "declarator"))
        for name in declared.names:
            variable = self._bind(name, Storage.LOCAL, declared.kind or self._base_kind(node), name)
            self.emit(Assign(variable.token, Place(variable), None, Form.IMPLIED))

    def _initialise(self, place: Place, initialiser: Node) -> None:
        variable = place.variable
        is_simple = variable.kind in (TypeKind.SCALAR, TypeKind.POINTER)
        is_list = initialiser.type in ("argument_list", "initializer_list")
        value: Value = None
        if variable.kind is TypeKind.REFERENCE and not is_list:
            self.keep(initialiser, self.lend(initialiser, certain=True, retained=True))
        elif is_list and is_simple and initialiser.named_child_count <= 1:
            parts = initialiser.named_children
            value = self.value(parts[0], Use.COPY) if parts else 0
        elif variable.type_name in _COPIES_ITS_TEXT and variable.kind is not TypeKind.POINTER and self.cpp:
            for part in initialiser.named_children if is_list else [initialiser]:
                self.value(part, Use.ARGUMENT)
        elif is_list:
            self.construct(initialiser.named_children)
        else:
            value = self.value(initialiser, Use.COPY)
        if value == place:
            variable.excused = variable.obscured = True  # `int x = x` silences compilers
        if variable.type_name == "auto" and variable.kind is TypeKind.UNKNOWN and not is_list:
            variable.kind = _deduced_kind(value)
        if variable.storage is Storage.LOCAL:
            self.assign(Assign(variable.token, place, value, Form.INITIALISER))
        else:
            self.keep(initialiser, value)

    def _bind(self, name: Node, storage: Storage, kind: TypeKind, declaration: Node) -> Variable:
        token = first_token(name)
        variable = self.new_variable(self.tokens[token][0], storage, kind)
        variable.token, variable.depth = token, len(self.scopes)
        self.understood.add(token)
        self.scopes[-1][variable.name] = variable
        if base := declaration.child_by_field_name("type"):
            variable.type_name = self.tokens[last_token(base)][0]
            variable.is_smart_pointer = kind is TypeKind.CLASS and bool(
                _SMART_POINTER.fullmatch(self.text(base))
            )
            variable.unsigned = kind is TypeKind.SCALAR and bool(_UNSIGNED.match(self.text(base)))
        first, last = first_token(declaration), last_token(declaration)
        variable.to_const = any(text == "const" for text, _ in self.tokens[first : min(token - 1, first + 3)])
        variable.from_macro = not self.is_written(token)
        excused = self.function.excused
        mark = bisect_left(excused, first)
        variable.excused = mark < len(excused) and excused[mark] <= last + (self.tokens[last][0] != ";")
        variable.obscured = any(text == "volatile" for text, _ in self.tokens[first : min(token, first + 8)])
        return variable

    def _read_declarator(self, node: Node) -> _Declared:
        """The constructor nearest to the name decides: `*a[2]` is an array, `(*a)[2]` a pointer."""
        kind: TypeKind | None = None
        arguments = None
        while node.type != "identifier":
            if node.type == "structured_binding_declarator":
                return _Declared(node.named_children, TypeKind.REFERENCE, None)
            if node.type == "function_declarator":
                arguments = child(node, "parameters")
            elif node.type in _DERIVED:
                kind, arguments = _DERIVED[node.type], None
                if size := node.child_by_field_name("size"):
                    for index, variable in self.mentioned(size):
                        self.emit(Load(index, Place(variable), Use.POSSIBLE))
            inner = node.child_by_field_name("declarator") or next(iter(node.named_children), None)
            if inner is None or node.type.startswith("abstract") or node.type == "qualified_identifier":
                return _Declared([], None, None)
            node = inner
        return _Declared([node], kind, arguments)

    def _base_kind(self, declaration: Node) -> TypeKind:
        base = declaration.child_by_field_name("type")
        if base is None:
            return TypeKind.UNKNOWN
        if base.type in _SCALARS:
            return TypeKind.SCALAR
        if base.type in _RECORDS:
            return TypeKind.CLASS
        if base.type in ("type_identifier", "qualified_identifier"):
            name = self.text(base)
            return TypeKind.CLASS if name.endswith(">") else self.names.type_kind(name)
        return TypeKind.UNKNOWN


def _deduced_kind(value: Value) -> TypeKind:
    if isinstance(value, int):
        return TypeKind.SCALAR
    kind = value.variable.kind if isinstance(value, Place) and not value.path else TypeKind.UNKNOWN
    return kind if kind in (TypeKind.SCALAR, TypeKind.POINTER) else TypeKind.UNKNOWN
