"""The state that lowering shares: blocks, scopes and variables."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from zlib import crc32

from tree_sitter import Node

from defectbot.core.errors import Unanalysable
from defectbot.core.names import Names
from defectbot.core.types import TypeKind
from defectbot.ir.steps import Block, Branch, Escape, Keep, Step, Use
from defectbot.ir.values import SYMBOL_BASE, Place, Storage, Value, Variable
from defectbot.syntax.functions import ParsedFunction
from defectbot.syntax.parser import first_token, last_token

_CONSTANT_NAME = re.compile(r"[A-Z][A-Z\d_]+|[A-Z]+_[A-Z\d]+_\w+|k[A-Z]\w+")
_MEANS_ZERO = re.compile(r"(?i)(^|_|::)(OK|SUCCESS|NO_?ERR(OR)?|ERR(OR)?_NONE|FALSE|NULL|GOOD)$")
_MEANS_FAILURE = re.compile(r"(?i)ERR|FAIL|INVALID")


def child(node: Node, field: str) -> Node:
    found = node.child_by_field_name(field)
    if found is None:
        raise Unanalysable(f"it holds an unsupported form of {node.type.replace('_', ' ')}")
    return found


def unwrapped(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = node.named_children[0]
    return node


class Builder(ABC):
    """Expressions, calls, conditions, declarations and statements each add a layer to this."""

    def __init__(self, function: ParsedFunction, names: Names, understood: set[int]) -> None:
        self.function = function
        self.tokens = function.tokens
        self.cpp = function.cpp
        self.names = names
        self.entry = self.block = Block()
        self.variables: list[Variable] = []
        self.parameter_variables: list[Variable | None] = []
        self.scopes: list[dict[str, Variable]] = [{}]
        self.handlers: list[Block] = []
        self.inner_functions: list[Node] = []
        self.understood = understood
        """The tokens whose effect on a variable is accounted for."""
        self._outer: dict[str, Variable] = {}

    @abstractmethod
    def statement(self, node: Node) -> Value:
        """Returns the value that the statement would give a statement expression."""

    @abstractmethod
    def call(self, node: Node, use: Use) -> Value: ...

    @abstractmethod
    def construct(self, arguments: list[Node]) -> None: ...

    @abstractmethod
    def allocation(self, node: Node, use: Use) -> Value:
        """The value of `new` or `delete`."""

    @abstractmethod
    def choice(self, node: Node, use: Use) -> Value:
        """The value of `?:`, `&&` or `||`."""

    @abstractmethod
    def test(self, node: Node, if_true: Block, if_false: Block, branch: Branch, written: bool) -> None: ...

    @abstractmethod
    def throw(self, token: int) -> None: ...

    def emit(self, step: Step) -> None:
        self.block.steps.append(step)

    def keep(self, node: Node, value: Value) -> None:
        if value is not None and not isinstance(value, int):
            self.emit(Keep(first_token(node), value))

    def jump(self, *targets: Block) -> None:
        """Ends the current block. What follows is unreachable until `enter`."""
        self.block.successors += targets
        self.block = Block()

    def enter(self, block: Block) -> None:
        self.block.successors.append(block)
        self.block = block

    def text(self, node: Node) -> str:
        first, last = first_token(node), last_token(node)
        if first == last:
            return self.tokens[first][0]
        return "".join([text for text, _ in self.tokens[first : last + 1]])

    def is_written(self, token: int) -> bool:
        return self.tokens[token][1] >= 0

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.scopes.append({})
        yield
        self.scopes.pop()

    def new_variable(self, name: str, storage: Storage, kind: TypeKind) -> Variable:
        variable = Variable(name, storage, kind, 1 << len(self.variables))
        self.variables.append(variable)
        return variable

    def temporary(self) -> Place:
        return Place(self.new_variable(f"${len(self.variables)}", Storage.TEMPORARY, TypeKind.UNKNOWN))

    def local(self, name: str) -> Variable | None:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return None

    def outer(self, name: str) -> Place:
        if name not in self._outer:
            self._outer[name] = self.new_variable(name, Storage.OUTER, TypeKind.UNKNOWN)
        return Place(self._outer[name])

    def constant(self, name: str) -> int | None:
        """The number for a name that is no variable, if it is or looks like a constant."""
        last = name.rpartition("::")[2]
        is_enumerator, value = self.names.enumerator(last)
        if value is not None and last == name:
            return value
        if not is_enumerator and not _CONSTANT_NAME.fullmatch(last):
            return None
        if value == 0 or _MEANS_ZERO.search(name):
            return 0
        number = SYMBOL_BASE + (crc32(last.encode()) << 40)
        return -number if _MEANS_FAILURE.search(last) and not re.fullmatch("E[A-Z]+", last) else number

    def mentioned(self, node: Node) -> Iterator[tuple[int, Variable]]:
        """Every token in the node that may name a variable in scope."""
        for index in range(first_token(node), last_token(node) + 1):
            variable = self.local(self.tokens[index][0])
            if variable and self.tokens[index - 1][0] not in (".", "->"):
                self.understood.add(index)
                yield index, variable

    def escape_all(self, node: Node, retained: bool = False) -> None:
        for index, variable in self.mentioned(node):
            self.emit(Escape(index, Place(variable), certain=True, retained=retained))

    def unevaluated(self, node: Node) -> None:
        self.understood.update(range(first_token(node), last_token(node) + 1))
