"""Runs every rule on every configuration of a function, and merges what they propose."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection

from defectbot.core.findings import Site
from defectbot.project import FunctionSpan, Unit
from defectbot.rules import (
    code_as_image,
    dead_store,
    double_free,
    memory_leak,
    mislabelled_extension,
    null_dereference,
    resource_leak,
    uninitialized_value,
    use_after_free,
)
from defectbot.rules.body import Body
from defectbot.rules.measures import general_facts
from defectbot.rules.rule import Proposal, Rule
from defectbot.syntax.contexts import path_contexts
from defectbot.syntax.tokens import token_length, words

_MODULES = (
    null_dereference,
    uninitialized_value,
    dead_store,
    memory_leak,
    resource_leak,
    use_after_free,
    double_free,
    mislabelled_extension,
    code_as_image,
)
RULES: dict[str, Rule] = {module.RULE.name: module.RULE for module in _MODULES}

_STATEMENT_REACH = 400
_MAX_MENTIONS = 6


def find_sites(unit: Unit, function: FunctionSpan, newly_nullable: Collection[str] = ()) -> list[Site]:
    """All of a function's sites in source order. Raises `Unanalysable`."""
    lowered = unit.lowered(function.region)
    configurations = [configuration for configuration, _ in lowered]
    proposed: dict[tuple[int, str, str], list[tuple[Body, Proposal]]] = defaultdict(list)
    for configuration, graphs in lowered:
        for graph in graphs:
            body = Body(unit, configuration, graph, newly_nullable)
            for rule in RULES.values():
                for proposal in rule.propose(body):
                    proposed[_offset(body, proposal), rule.name, proposal.variable].append((body, proposal))

    sites = []
    for (offset, name, _), found in sorted(proposed.items()):
        rule = RULES[name]
        showing = {id(body.function) for body, _ in found}
        everywhere = len(showing) >= sum(each.compiles(offset) for each in configurations)
        if everywhere or not rule.needs_every_configuration:
            body, proposal = min(found, key=lambda each: each[1].facts.get("turns", 0))
            proved = everywhere and all(each.proved for _, each in found)
            sites.append(_site(rule, function, body, proposal, proved, everywhere))
    return sites


def _offset(body: Body, proposal: Proposal) -> int:
    return body.offset(proposal.token) if proposal.offset is None else proposal.offset


def _site(
    rule: Rule, function: FunctionSpan, body: Body, proposal: Proposal, proved: bool, everywhere: bool
) -> Site:
    place, offset = proposal.place, _offset(body, proposal)
    variable = proposal.variable
    elsewhere = bool(body.named_outside_configuration(place.variable.name))
    facts = general_facts(body, place, offset) | proposal.facts
    facts |= {"some-configurations": not everywhere, "named-in-other-arm": elsewhere}
    facts["switched-off"] = not body.function.is_usual
    statement = _statement(body, offset) if proposal.offset is None else [variable]
    own_names = {each.name for each in body.graph.variables if each.token}
    line, column = body.function.outline.lines.position(offset)
    return Site(
        rule=rule.name,
        path=body.unit.path,
        function=function.name,
        function_line=function.first_line,
        variable=variable,
        line=line,
        column=column,
        length=len(variable) if body.code.startswith(variable, offset) else token_length(body.code, offset),
        message=proposal.message,
        label=proposal.label,
        evidence=tuple(dict.fromkeys(proposal.evidence)),
        proved=proved and not elsewhere and body.function.is_usual,
        evident=everywhere and body.function.is_usual and (proposal.evident or proved),
        removable=not elsewhere and proposal.removable,
        statement=" ".join(statement),
        shape=" ".join(
            "_" if word in own_names and previous not in (".", "->") else word
            for previous, word in zip(["", *statement], statement, strict=False)
        ),
        facts={name: float(value) for name, value in facts.items() if value},
        contexts=path_contexts(body.function, _roles(body, proposal)),
    )


def _statement(body: Body, offset: int) -> list[str]:
    start = max(body.function.region.body, offset - _STATEMENT_REACH)
    before = re.split(r"[;{}]", body.code[start:offset])[-1]
    after = re.split(r"[;{}]", body.code[offset : offset + _STATEMENT_REACH])[0]
    return words(before + after)


def _roles(body: Body, proposal: Proposal) -> dict[int, str]:
    """The use first, then the witness, then the variable's nearest other mentions."""
    name = proposal.place.variable.name
    mentions = [index for index, (text, _) in enumerate(body.function.tokens) if text == name]
    mentions.sort(key=lambda index: abs(index - proposal.token))
    roles = {proposal.token: "<use>"}
    for index, role in [
        *proposal.roles.items(),
        *((index, "<variable>") for index in mentions[:_MAX_MENTIONS]),
    ]:
        roles.setdefault(index, role)
    return roles
