"""A local variable is read on a path that never gave it a value.

It then holds whatever was left on the stack, so the program's behaviour changes from run to run
and between compilers.

Faulty:

    char *copy;
    if (!text)
        goto out;
    copy = strdup(text);
    out:
        free(copy);

Repaired:

    char *copy = NULL;

Not seen: arrays, members of a struct that is partly filled, members that a constructor omits, and
a variable whose address went to a callee that then leaves it unset.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from defectbot.core.findings import Severity
from defectbot.core.types import TypeKind
from defectbot.flow.initialisation import never_written, suspects
from defectbot.ir.steps import Assign, Escape, Form, Load, Use
from defectbot.ir.values import Variable
from defectbot.rules.body import Body
from defectbot.rules.rule import Proposal, Rule
from defectbot.rules.witness import Reading, is_in_macro

_PLAIN_KINDS = (TypeKind.SCALAR, TypeKind.POINTER)


def propose(body: Body) -> Iterator[Proposal]:
    trackers = suspects(body.graph, partial(_is_tracked, body))
    certain = never_written(body.graph) if trackers else set()
    for tracker in trackers:
        variable = tracker.place.variable
        for witness in body.witnesses(tracker):
            fault = witness.fault
            assert isinstance(fault, Load)
            if body.macro_also_writes(fault.token, tracker.place):
                continue
            always = fault in certain
            if not always and variable.kind is TypeKind.CLASS:
                continue  # which members a path needs is not followed
            reading = Reading(body, tracker, witness)
            facts = reading.facts() | {f"use-{fault.use}": 1, "never-written": always}
            yield Proposal(
                fault.token,
                tracker.place,
                f"`{variable.name}` {'is' if always else 'may be'} read before it has a value",
                "read here",
                [
                    body.evidence(variable.token, variable.token, "declared without a value"),
                    *reading.told_turns(),
                ],
                proved=always and _is_plain_read(body, fault),
                facts=facts,
                roles=reading.roles(),
            )


def _is_tracked(body: Body, variable: Variable) -> bool:
    if variable.obscured or not body.is_written(variable.token):
        return False
    if variable.kind in _PLAIN_KINDS:
        return True
    if variable.kind is TypeKind.UNKNOWN:
        # In C++ it may be a class, which constructs itself, unless it is named as C libraries name theirs.
        is_c_type = not body.function.cpp or variable.type_name.endswith("_t")
        return is_c_type and _is_no_array(body, variable)
    return variable.kind is TypeKind.CLASS and not body.function.cpp


def _is_no_array(body: Body, variable: Variable) -> bool:
    """An unseen typedef may be an array, like `jmp_buf`, unless it is assigned or has its address taken."""
    return any(
        step.place == (variable, ())
        and (
            step.certain and body.follows(step.token, "&")
            if isinstance(step, Escape)
            else step.form is not Form.IMPLIED
        )
        for step in body.graph.steps
        if isinstance(step, Assign | Escape)
    )


def _is_plain_read(body: Body, read: Load) -> bool:
    may_be_a_reference = body.function.cpp and read.use is Use.ARGUMENT
    return not is_in_macro(body, read) and not may_be_a_reference and read.use is not Use.UNSURE_ARGUMENT


RULE = Rule(
    name="uninitialized-value",
    cwe=457,
    summary="A local variable is read on a path that never gave it a value.",
    hint="give it a value where it is declared, or on the path shown",
    documentation=__doc__,
    default_severity=Severity.ERROR,
    propose=propose,
)
