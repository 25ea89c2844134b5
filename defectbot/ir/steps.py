"""The steps of a function, and the graph of blocks that holds them.

`token` is always an index into the parsed function's tokens.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from defectbot.ir.values import Place, Value, Variable, show


class Use(StrEnum):
    """What becomes of a value that is read."""

    COPY = "copy"
    OPERAND = "operand"
    CONDITION = "condition"
    ARGUMENT = "argument"
    UNSURE_ARGUMENT = "unsure-argument"
    """No declaration of the callee was found, so it could be a macro that writes it."""
    RETURN = "return"
    POINTER = "pointer"
    UPDATE = "update"
    DISCARD = "discard"
    POSSIBLE = "possible"
    """It may not be read at all."""


class Access(StrEnum):
    """How a pointer is relied on."""

    READ = "read"
    WRITE = "write"
    METHOD = "method"
    CALL = "call"
    LIBRARY = "library"
    MEMBER_ADDRESS = "member-address"


class Branch(StrEnum):
    """The construct that an assumption comes from."""

    IF = "if"
    LOOP_ENTRY = "loop-entry"
    LOOP = "loop"
    CASE = "case"
    NO_CASE = "no-case"
    CATCH = "catch"
    ASSERTION = "assertion"


class Form(StrEnum):
    """How an assignment is written."""

    PLAIN = "plain"
    INITIALISER = "initialiser"
    COMPOUND = "compound"
    INCREMENT = "increment"
    IMPLIED = "implied"


@dataclass(eq=False, slots=True)
class Enter:
    """The first step of every graph."""

    token: int


@dataclass(eq=False, slots=True)
class Leave:
    """Variables declared deeper than `depth` cease to exist. An exception that is not caught leaves to 0."""

    token: int
    depth: int


@dataclass(eq=False, slots=True)
class Keep:
    """The value is stored somewhere that is not followed, such as an aggregate or a closure."""

    token: int
    value: Value


@dataclass(eq=False, slots=True)
class Declare:
    """A variable comes into being without a value."""

    token: int
    variable: Variable


@dataclass(eq=False, slots=True)
class Load:
    token: int
    place: Place
    use: Use


@dataclass(eq=False, slots=True)
class Dereference:
    token: int
    pointer: Place
    access: Access
    callee: str = ""


@dataclass(eq=False, slots=True)
class Assign:
    """With a path in its place, this is a store to memory."""

    token: int
    place: Place
    value: Value
    form: Form
    nested: bool = False
    """The expression around it uses its result."""


@dataclass(eq=False, slots=True)
class Escape:
    """Other code may read and write the place, and with `retained` may do so later too."""

    token: int
    place: Place
    certain: bool
    retained: bool = False
    call: Call | None = None
    """The call that gets the place itself, by address or by reference, as its argument number `argument`."""
    argument: int = 0


@dataclass(eq=False, slots=True)
class Call:
    token: int
    callee: str
    """A method's name begins with a dot, and that of a pointer to a function with a star."""
    arguments: tuple[Value, ...]
    result: Value
    """What later steps call the result. None if it is discarded."""
    receiver: Place | None = None
    """The object whose method is called."""
    argument_tokens: tuple[int, ...] = ()
    created: str = ""
    """The type after `new`."""


@dataclass(eq=False, slots=True)
class Assume:
    """Paths go on only where the condition's truth equals `holds`."""

    token: int
    last_token: int
    condition: Value
    holds: bool
    branch: Branch
    written: bool = False
    """The function's author wrote the test, rather than a macro's."""


@dataclass(eq=False, slots=True)
class Return:
    token: int
    value: Value


Step = Enter | Leave | Keep | Declare | Load | Dereference | Assign | Escape | Call | Assume | Return


@dataclass(eq=False, slots=True)
class Block:
    steps: list[Step] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    predecessors: list[Block] = field(default_factory=list)
    index: int = -1


class Graph:
    """The reachable blocks in reverse postorder, so an edge to a lower index closes a loop."""

    def __init__(self, entry: Block, variables: list[Variable], parameters: list[Variable | None]) -> None:
        self.variables = variables
        self.parameters = parameters
        """In order, with None for one that has no name."""
        self.derived: dict[object, object] = {}
        """What analyses have worked out from the graph alone."""
        self.blocks = _reverse_postorder(entry)
        for index, block in enumerate(self.blocks):
            block.index = index
            for successor in block.successors:
                successor.predecessors.append(block)

    @cached_property
    def steps(self) -> list[Step]:
        return [step for block in self.blocks for step in block.steps]

    @cached_property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]

    @cached_property
    def assignments(self) -> list[Assign]:
        return [step for step in self.steps if isinstance(step, Assign)]

    @cached_property
    def retained(self) -> set[Place]:
        """The places whose address other code may keep."""
        return {step.place for step in self.steps if isinstance(step, Escape) and step.retained}

    @cached_property
    def call_giving(self) -> dict[Value, Call]:
        """Each call by its result."""
        return {call.result: call for call in self.calls if call.result is not None}

    @cached_property
    def block_of(self) -> dict[Step, Block]:
        return {step: block for block in self.blocks for step in block.steps}

    def __str__(self) -> str:
        lines = []
        for block in self.blocks:
            lines.append(f"{block.index}: -> {[successor.index for successor in block.successors]}")
            lines += [f"  {_describe(step)}" for step in block.steps]
        return "\n".join(lines)


def _reverse_postorder(entry: Block) -> list[Block]:
    order: list[Block] = []
    seen = {entry}
    stack: list[tuple[Block, Iterator[Block]]] = [(entry, reversed(entry.successors))]
    while stack:
        block, successors = stack[-1]
        for successor in successors:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, reversed(successor.successors)))
                break
        else:
            order.append(block)
            stack.pop()
    return order[::-1]


def _describe(step: Step) -> str:
    match step:
        case Enter():
            return "enter"
        case Leave():
            return f"leave to depth {step.depth}"
        case Keep():
            return f"keep {show(step.value)}"
        case Declare():
            return f"declare {step.variable.name}"
        case Load():
            return f"load {step.place}"
        case Dereference():
            return f"dereference {step.pointer}"
        case Assign():
            return f"{step.place} = {show(step.value)}"
        case Escape():
            return f"escape {step.place}"
        case Call():
            return f"{show(step.result)} = call {step.callee}({', '.join(map(show, step.arguments))})"
        case Assume():
            return f"assume {'' if step.holds else 'not '}{show(step.condition)}"
        case Return():
            return f"return {show(step.value)}"
