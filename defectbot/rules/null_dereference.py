"""A pointer is dereferenced on a path where it is null.

The pointer is known to be null because the function tested it, set it to null, or took it from a
function that may return null. Dereferencing it crashes the program, and a compiler may also
delete later checks of it.

Faulty:

    if (node == NULL)
        log_error("no node");
    return node->key;

Repaired:

    if (node == NULL) {
        log_error("no node");
        return -1;
    }
    return node->key;

Not seen: a null that a caller passes in, one that another of the project's functions returns
(list those under `functions: may-return-null`), and one that travels through a second pointer.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from defectbot.core.findings import Evidence, Severity
from defectbot.core.types import TypeKind
from defectbot.flow.nullness import Null, suspects, tested_pointer
from defectbot.flow.paths import Witness
from defectbot.ir.assertions import demand_of
from defectbot.ir.steps import Access, Assign, Assume, Branch, Call, Dereference, Form, Step
from defectbot.ir.values import Storage
from defectbot.rules.body import Body
from defectbot.rules.measures import scaled
from defectbot.rules.rule import Facts, Proposal, Rule
from defectbot.rules.witness import Reading, is_in_macro, tell


def propose(body: Body) -> Iterator[Proposal]:
    for tracker in suspects(body.graph, body.unit.names.summary, partial(_is_assertion, body)):
        for witness in body.witnesses(tracker):
            is_authors = body.is_written(witness.fault.token) or body.is_written(witness.origin.token)
            is_misread = body.macro_also_writes(witness.fault.token, tracker.place)
            if is_authors and not is_misread and not _may_be_an_iterator(body, witness.origin):
                yield _proposal(body, tracker, witness)


def _may_be_an_iterator(body: Body, origin: Step) -> bool:
    """`position = 0` on an object of a class need not make it null, as `nullptr` would."""
    if not (body.function.cpp and isinstance(origin, Assign)) or origin.place.path:
        return False
    is_number = body.code[body.offset(origin.token) :][:80].partition(";")[0].rstrip().endswith("0")
    return is_number and origin.place.variable.kind is not TypeKind.POINTER


def _is_assertion(body: Body, step: Assume) -> bool:
    """Whatever its handler does, an assertion is taken to hold."""
    return step.branch is Branch.ASSERTION or demand_of(body.macro_around(step.token)) is not None


def _proposal(body: Body, tracker: Null, witness: Witness) -> Proposal:
    place, fault = tracker.place, witness.fault
    assert isinstance(fault, Dereference)
    reading = Reading(body, tracker, witness)
    facts = reading.facts() | _facts(body, tracker, witness)
    proved = _is_proved(body, reading, tracker, facts)
    state = "is" if facts["always-null"] else "may be"
    label = f"passed to `{fault.callee}`, which dereferences it" if fault.callee else "dereferenced here"
    evidence = [_tell_origin(body, tracker, witness), *reading.told_turns()]
    message = f"`{place}` {state} null here"
    return Proposal(fault.token, place, message, label, evidence, proved, facts, reading.roles())


def _is_proved(body: Body, reading: Reading, tracker: Null, facts: Facts) -> bool:
    """Every path has the null, and no unknown call or macro stands between it and the use."""
    origin, fault = reading.witness.origin, reading.witness.fault
    assert isinstance(fault, Dereference)
    return (
        bool(facts["always-null"])
        and not tracker.is_shared
        and not tracker.place.path
        and not facts.get("result-of-call")
        and fault.access is not Access.MEMBER_ADDRESS
        and not facts["sized-library-call"]
        and not is_in_macro(body, origin)
        and not is_in_macro(body, fault)
        and all(body.unit.names.summary(call.callee).library for call in reading.calls)
        and not reading.witness.blurred
    )


def _source_call(body: Body, origin: Assign) -> Call | None:
    calls = (step for step in body.graph.steps if isinstance(step, Call))
    return next((call for call in calls if origin.value != 0 and call.result == origin.value), None)


def _tell_origin(body: Body, tracker: Null, witness: Witness) -> Evidence:
    origin = witness.origin
    if isinstance(origin, Assume):
        told = tell(body, origin)
        return told._replace(note=f"`{tracker.place}` is null") if origin.condition == tracker.place else told
    assert isinstance(origin, Assign)
    if call := _source_call(body, origin):
        return body.evidence(call.token, call.token, f"`{call.callee.lstrip('.')}` may return null")
    return body.evidence(origin.token, origin.token, "set to null here")


def _facts(body: Body, tracker: Null, witness: Witness) -> Facts:
    origin, fault, steps = witness.origin, witness.fault, body.graph.steps
    assert isinstance(fault, Dereference)
    tests = {
        step.token
        for step in steps
        if isinstance(step, Assume) and (test := tested_pointer(step)) and test[0] == tracker.place
    }
    uses = {step.token for step in steps if tracker.is_fault(step)}
    from_call = isinstance(origin, Assign) and _source_call(body, origin) is not None
    return {
        f"access-{fault.access}": 1,
        "sized-library-call": fault.callee.startswith(("mem", "strn")),
        "always-null": not from_call and _is_always_null(body, tracker, fault),
        "tested-null": isinstance(origin, Assume),
        "tested-in-compound": isinstance(origin, Assume) and _is_in_compound_test(body, origin),
        "tested-just-before": isinstance(origin, Assume)
        and body.line(origin.token) == body.line(fault.token),
        "initialised-null": isinstance(origin, Assign) and origin.form is Form.INITIALISER and not from_call,
        "result-of-call": from_call,
        "null-tests": scaled(len(tests), 8),
        "tested-after-use": any(token > fault.token for token in tests),
        "used-before-origin": any(token < origin.token for token in uses),
        "origin-after-use": origin.token > fault.token,
        "shared": tracker.is_shared and tracker.place.variable.storage is not Storage.OUTER,
    }


def _is_in_compound_test(body: Body, test: Assume) -> bool:
    tokens = body.function.tokens
    around = tokens[max(test.token - 3, 0) : test.token] + tokens[test.last_token + 1 : test.last_token + 3]
    return any(text in ("&&", "||") for text, _ in around)


def _is_always_null(body: Body, tracker: Null, fault: Dereference) -> bool:
    """Walking back from the use, every path meets a null before anything else that touches the place."""
    home = body.graph.block_of[fault]
    pending, seen = [(home, home.steps.index(fault))], set()
    while pending:
        block, end = pending.pop()
        for step in reversed(block.steps[:end]):
            if tracker.may_start(step):
                break
            if tracker.repairs(step):
                return False
        else:
            if not block.predecessors:
                return False
            pending += [
                (earlier, len(earlier.steps)) for earlier in block.predecessors if earlier not in seen
            ]
            seen.update(block.predecessors)
    return True


RULE = Rule(
    name="null-dereference",
    cwe=476,
    summary="A pointer is dereferenced on a path where it is null.",
    hint="leave or skip this use when the pointer is null, or assert that it cannot be",
    documentation=__doc__,
    default_severity=Severity.ERROR,
    propose=propose,
)
