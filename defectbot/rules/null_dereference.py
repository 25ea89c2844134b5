"""A pointer is dereferenced on a path where it is null.

The pointer is known to be null because the function tested it, set it to null, or took it from a
function that may return null. The use may also be in a callee that is given the pointer, or come
ahead of the function's own test of it. Dereferencing null crashes the program, and a compiler may
also delete later checks.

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

Not seen: a null that is stored in a member or a global by one function and used by another, and an
unchecked allocation in a file that does not check its others.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from defectbot.core.effects import Nullness
from defectbot.core.findings import Evidence, Severity
from defectbot.core.naming import unqualified
from defectbot.core.ranges import ZERO, intersection
from defectbot.core.types import TypeKind
from defectbot.flow.late_checks import CheckedLate, checked_late
from defectbot.flow.nullness import Null, NullUse, source_call, suspects
from defectbot.flow.tracking import Witness
from defectbot.ir.assertions import demand_of
from defectbot.ir.steps import Access, Assign, Assume, Branch, Call, Dereference, Step
from defectbot.ir.values import Operation, Place
from defectbot.rules.body import Body
from defectbot.rules.null_facts import history_facts, late_facts, source_facts, use_facts
from defectbot.rules.peers import null_checks
from defectbot.rules.rule import Facts, Proposal, Rule
from defectbot.rules.witness import Reading, is_in_macro, tell

# By reason for the null: how many other callers must check the result, and what share of them.
_PEERS_NEEDED = {
    Nullness.UNKNOWN: (4, 0.9),
    Nullness.BAD_ARGUMENT: (4, 0.9),
    Nullness.OUT_OF_MEMORY: (3, 0.8),
}
_UNCHECKED_PEERS_THAT_EXCUSE = 4


def propose(body: Body) -> Iterator[Proposal]:
    is_assertion = partial(_is_assertion, body)
    for tracker in suspects(body.graph, body.callees, is_assertion, partial(_may_return_null, body)):
        for witness in body.witnesses(tracker):
            assert isinstance(witness.kind, NullUse)
            token = _token_of(witness.fault, witness.kind)
            is_authors = body.is_written(token) or body.is_written(witness.origin.token)
            is_misread = body.macro_also_writes(token, tracker.place) or _names_a_static_member(
                body, token, tracker.place
            )
            if is_authors and not is_misread and not _may_be_an_iterator(body, witness.origin):
                yield _proposal(body, tracker, witness, witness.kind)
    for late in checked_late(body.graph, is_assertion):
        for witness in body.witnesses(late)[:1]:
            if body.is_written(witness.origin.token):
                yield _late_proposal(body, late, witness)


def _token_of(fault: Step, use: NullUse) -> int:
    return (
        fault.argument_tokens[use.argument]
        if isinstance(fault, Call) and use.argument is not None
        else fault.token
    )


def _may_return_null(body: Body, call: Call) -> bool:
    result = body.callees.result(call)
    if (
        not intersection(result.values, ZERO)
        or call.callee.endswith("c_str")
        or _repeats_a_tested_call(body, call)
    ):
        return False
    if result.null == Nullness.STATED or (
        result.null == Nullness.FAILURE and body.callees.summary(call.callee).library
    ):
        return True
    if unqualified(call.callee) in body.newly_nullable:
        is_fixed = all(isinstance(each, int) for each in call.arguments)
        return not (is_fixed and result.null == Nullness.BAD_ARGUMENT)
    takers = (step.place.variable for step in body.graph.assignments if step.value == call.result)
    if not result.null and not any(
        each.kind is TypeKind.POINTER and each.type_name != "auto" for each in takers
    ):
        return False  # an iterator is compared too
    peers = null_checks(body, call, result.line and result.line[0])
    count, share = _PEERS_NEEDED.get(Nullness(result.null), (0, 0.0))
    is_excused = peers.unchecked >= _UNCHECKED_PEERS_THAT_EXCUSE and peers.share_checked < 0.5
    return peers.checked >= count and peers.share_checked >= share and not is_excused


def _repeats_a_tested_call(body: Body, call: Call) -> bool:
    tested = (
        each for each in body.graph.calls if each.token < call.token and isinstance(each.result, Operation)
    )
    same = (call.callee, call.arguments, call.receiver)
    return any((each.callee, each.arguments, each.receiver) == same for each in tested)


def _names_a_static_member(body: Body, token: int, pointer: Place) -> bool:
    """`shape->count()` loads nothing through the pointer if `count` is static or an enumerator."""
    following = [text for text, _ in body.function.tokens[token + 1 : token + 3]]
    if not body.function.cpp or pointer.path or following[:1] != ["->"]:
        return False
    record = body.unit.names.record_text(pointer.variable.type_name)
    declaration = rf"\b(?:static\b[^;{{(=]*|enum\b[^;}}]*)\b{re.escape(following[1])}\b"
    return record is not None and bool(re.search(declaration, record.body))


def _may_be_an_iterator(body: Body, origin: Step) -> bool:
    """`position = 0` on an object of a class need not make it null, as `nullptr` would."""
    if not (body.function.cpp and isinstance(origin, Assign)) or origin.place.path or origin.value != 0:
        return False
    is_number = body.code[body.offset(origin.token) :][:80].partition(";")[0].rstrip().endswith("0")
    return is_number and origin.place.variable.kind is not TypeKind.POINTER


def _is_assertion(body: Body, step: Assume) -> bool:
    """Whatever its handler does, an assertion is taken to hold."""
    return step.branch is Branch.ASSERTION or demand_of(body.macro_around(step.token)) is not None


def _proposal(body: Body, tracker: Null, witness: Witness, use: NullUse) -> Proposal:
    fault, name = witness.fault, body.name_of(use.pointer)
    reading = Reading(body, tracker, witness)
    source = source_call(body.graph, witness.origin)
    facts = (
        reading.facts()
        | use_facts(body, tracker, witness, use)
        | (source_facts(body, source) if source else history_facts(body, tracker.place))
    )
    evidence = [*_tell_origin(body, tracker.place, witness.origin), *reading.told_turns()]
    label = "dereferenced here"
    if isinstance(fault, Call) and use.argument is not None:
        label = f"passed to `{body.callee_name(fault)}`, which dereferences it"
        evidence += body.in_callee(body.callees.null_argument(fault, use.argument).line, "dereferenced here")
    elif isinstance(fault, Dereference) and fault.callee:
        label = f"passed to `{fault.callee}`, which dereferences it"
    message = f"`{name}` {'is' if facts['always-null'] else 'may be'} null here"
    proved = _is_proved(body, reading, tracker, facts)
    return Proposal(
        _token_of(fault, use),
        use.pointer,
        name,
        message,
        label,
        evidence,
        proved,
        facts,
        reading.roles(),
        bool(facts.get("null-when-stated"))
        or (reading.is_self_contained(use.pointer) and _needs_no_luck(facts)),
    )


def _needs_no_luck(facts: Facts) -> bool:
    """The caller can bring the null about, or it is a search's whose other callers all expect it."""
    if facts.get("result-of-call"):
        return bool(facts.get("null-when-not_found") and not facts["peers-unchecked"])
    return not facts["takes-a-member"] or bool(facts.get("pivot-loop"))


def _late_proposal(body: Body, tracker: CheckedLate, witness: Witness) -> Proposal:
    use, test, name = witness.origin, witness.fault, str(tracker.place)
    assert isinstance(test, Assume)
    facts = late_facts(body, tracker.place, witness)
    evidence = [body.evidence(test.token, test.last_token, "tested for null only here")]
    message = f"`{name}` is dereferenced before it is tested for null"
    roles = {test.token: "<test>"}
    return Proposal(
        use.token, tracker.place, name, message, "dereferenced here", evidence, False, facts, roles
    )


def _is_proved(body: Body, reading: Reading, tracker: Null, facts: Facts) -> bool:
    """Every path has the null, and no unknown call or macro stands between it and the use."""
    origin, fault = reading.witness.origin, reading.witness.fault
    return (
        isinstance(fault, Dereference)
        and bool(facts["always-null"])
        and not tracker.is_shared
        and not tracker.place.path
        and fault.access is not Access.MEMBER_ADDRESS
        and not facts["sized-library-call"]
        and not is_in_macro(body, origin)
        and not is_in_macro(body, fault)
        and all(body.callees.summary(call.callee).library for call in reading.calls)
        and not reading.witness.blurred
    )


def _tell_origin(body: Body, place: Place, origin: Step) -> list[Evidence]:
    if isinstance(origin, Assume):
        told = tell(body, origin)
        return [told._replace(note=f"`{place}` is null") if origin.condition == place else told]
    if call := source_call(body.graph, origin):
        result = body.callees.result(call)
        why = "may return null" if result.null else "is checked for null by its other callers"
        told = body.evidence(call.token, call.token, f"`{body.callee_name(call)}` {why}")
        return [told, *body.in_callee(result.line, "returns null here")]
    return [body.evidence(origin.token, origin.token, "set to null here")]


RULE = Rule(
    name="null-dereference",
    cwe=476,
    summary="A pointer is dereferenced on a path where it is null.",
    hint="leave or skip this use when the pointer is null, or assert that it cannot be",
    documentation=__doc__,
    default_severity=Severity.ERROR,
    propose=propose,
)
