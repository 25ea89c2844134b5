"""The entry to lowering: one graph for a function, and one for each lambda or local method in it."""

from __future__ import annotations

from tree_sitter import Node

from defectbot.core.names import Names
from defectbot.ir.builder import child
from defectbot.ir.statements import Statements
from defectbot.ir.steps import Enter, Graph
from defectbot.syntax.functions import ParsedFunction
from defectbot.syntax.parser import first_token


def lower(function: ParsedFunction, names: Names) -> list[Graph]:
    """The function's own graph comes first."""
    graphs = []
    understood: set[int] = set()
    nodes = [function.node]
    for node in nodes:
        builder = Statements(function, names, understood)
        builder.emit(Enter(first_token(node)))
        if parameters := _parameter_list(node):
            builder.parameters(parameters)
        declared = list(builder.parameter_variables)
        for part in node.named_children:
            if part.type == "field_initializer_list":
                for initialiser in part.named_children:
                    builder.unevaluated(initialiser.named_children[0])
                    for argument in initialiser.named_children[-1].named_children:
                        builder.keep(argument, builder.lend(argument, certain=False))
        if node.child_by_field_name("body"):
            builder.body(child(node, "body"))
        for variable in builder.variables:
            variable.obscured |= builder.returns_twice
        graphs.append(Graph(builder.entry, builder.variables, declared))
        nodes += [inner for inner in dict.fromkeys(builder.inner_functions) if inner not in nodes]
    _obscure_misread_variables(function, graphs, understood)
    return graphs


def _parameter_list(node: Node) -> Node | None:
    declarator = node.child_by_field_name("declarator")
    while declarator and not (parameters := declarator.child_by_field_name("parameters")):
        declarator = declarator.child_by_field_name("declarator") or next(
            iter(declarator.named_children), None
        )
    return parameters if declarator else None


def _obscure_misread_variables(function: ParsedFunction, graphs: list[Graph], understood: set[int]) -> None:
    """A tree without errors can still be wrong, so a mention that no step accounts for ends all claims."""
    tokens = function.tokens
    declared = {variable.name for graph in graphs for variable in graph.variables if variable.token}
    missed = {
        text
        for index, (text, _) in enumerate(tokens)
        if text in declared
        and index > 1
        and index not in understood
        and tokens[index - 1][0] not in (".", "->", "::", "struct", "union", "enum")
    }
    for graph in graphs:
        for variable in graph.variables:
            variable.obscured |= variable.name in missed
            variable.excused |= variable.name in function.dropped
