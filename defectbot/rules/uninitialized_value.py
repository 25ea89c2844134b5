"""A variable or a member is read on a path that never gave it a value.

It then holds whatever was left in that memory, so the program's behaviour changes from run to run
and between compilers. This covers the members of a partly filled struct, a variable that a failing
callee leaves unset, and a member that a constructor omits.

Faulty:

    char *copy;
    if (!text)
        goto out;
    copy = strdup(text);
    out:
        free(copy);

Repaired:

    char *copy = NULL;

Not seen: the elements of an array, and a struct that a callee fills only in part.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from defectbot.core.findings import Severity
from defectbot.core.types import TypeKind
from defectbot.flow.initialisation import Unset, never_written, suspects
from defectbot.flow.tracking import Witness
from defectbot.ir.steps import Assign, Assume, Call, Escape, Form, Load, Step, Use
from defectbot.ir.values import Variable
from defectbot.rules.body import Body
from defectbot.rules.omitted_members import omitted_members
from defectbot.rules.rule import Facts, Proposal, Rule
from defectbot.rules.witness import Reading, is_in_macro

_PLAIN_KINDS = (TypeKind.SCALAR, TypeKind.POINTER)


def propose(body: Body) -> Iterator[Proposal]:
    trackers = suspects(body.graph, body.callees, partial(_is_tracked, body), partial(_has_members, body))
    unwritten = never_written(body.graph) if trackers else set()
    for tracker in trackers:
        for witness in body.witnesses(tracker):
            read = _read_in(body, tracker, witness.fault)
            is_whole_record = tracker.place.variable.kind is TypeKind.CLASS and not tracker.place.path
            # Which members a path needs is not followed in a record whose definition is unseen.
            if not body.macro_also_writes(read.token, tracker.place) and (
                read in unwritten or not is_whole_record
            ):
                yield _proposal(body, tracker, witness, read, always=read in unwritten)
    yield from omitted_members(body)


def _read_in(body: Body, tracker: Unset, fault: Step) -> Load | Escape:
    if isinstance(fault, Load):
        return fault
    escapes = (step for step in body.graph.steps if isinstance(step, Escape))
    return next(step for step in escapes if step.call is fault and step.place == tracker.place)


def _proposal(body: Body, tracker: Unset, witness: Witness, read: Load | Escape, always: bool) -> Proposal:
    variable, name = tracker.place.variable, str(tracker.place)
    reading = Reading(body, tracker, witness)
    facts = reading.facts() | {
        f"use-{read.use if isinstance(read, Load) else 'callee'}": 1,
        "never-written": always,
    }
    is_skipped = body.function.tokens[variable.token + 1][0] == "="
    note = "a jump skips this initialiser" if is_skipped else "declared without a value"
    evidence = [body.evidence(variable.token, variable.token, note)]
    label = "read here"
    if isinstance(failing := witness.suspicion.mark, Call):
        facts |= _failing_call_facts(body, failing, witness)
        evidence.append(
            body.evidence(failing.token, failing.token, f"`{body.callee_name(failing)}` may not set it")
        )
        evidence += body.in_callee(tracker.outputs[failing].line, "returns without setting it")
    if isinstance(witness.fault, Call):
        label = f"`{body.callee_name(witness.fault)}` reads it"
        evidence += body.in_callee(tracker.outputs[witness.fault].line, "read here")
    message = f"`{name}` {'is' if always else 'may be'} read before it has a value"
    proved = always and _is_plain_read(body, read)
    evidence += reading.told_turns()
    return Proposal(
        read.token,
        tracker.place,
        name,
        message,
        label,
        evidence,
        proved,
        facts,
        reading.roles(),
        reading.is_self_contained(tracker.place) and witness.suspicion.mark is None,
    )


def _failing_call_facts(body: Body, call: Call, witness: Witness) -> Facts:
    tests = [step for step in witness.trail if isinstance(step, Assume) and step.token >= call.token - 2]
    return {
        "left-unset-by-callee": 1,
        "callee-result-ignored": call.result is None,
        "callee-result-tested": call.result is not None and bool(tests),
        "callee-is-local": call.callee in body.unit.outline.contents.definitions,
    }


def _has_members(body: Body, variable: Variable) -> bool:
    record = body.unit.names.record(variable.type_name) if variable.kind is TypeKind.CLASS else None
    return record is not None and not (body.function.cpp and record.constructs_itself)


def _is_tracked(body: Body, variable: Variable) -> bool:
    if variable.obscured or not body.is_written(variable.token):
        return False
    if variable.kind in _PLAIN_KINDS:
        return True
    if variable.kind is TypeKind.UNKNOWN:
        # In C++ it may be a class, which constructs itself, unless it is named as C libraries name theirs.
        is_c_type = not body.function.cpp or variable.type_name.endswith("_t")
        return is_c_type and _is_no_array(body, variable)
    return variable.kind is TypeKind.CLASS and (not body.function.cpp or _has_members(body, variable))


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


def _is_plain_read(body: Body, read: Load | Escape) -> bool:
    if isinstance(read, Escape):
        return read.call is not None and body.callees.summary(read.call.callee).library
    may_be_a_reference = body.function.cpp and read.use is Use.ARGUMENT
    return not is_in_macro(body, read) and not may_be_a_reference and read.use is not Use.UNSURE_ARGUMENT


RULE = Rule(
    name="uninitialized-value",
    cwe=457,
    summary="A variable or a member is read on a path that never gave it a value.",
    hint="give it a value where it is declared, or on the path shown",
    documentation=__doc__,
    default_severity=Severity.ERROR,
    propose=propose,
)
