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

from collections.abc import Iterator
from functools import partial

from defectbot.core.effects import Nullness, Source
from defectbot.core.findings import Evidence, Severity
from defectbot.core.naming import words_of
from defectbot.core.ranges import ZERO, intersection
from defectbot.core.types import TypeKind
from defectbot.flow.callees import RESULT
from defectbot.flow.late_checks import CheckedLate, checked_late
from defectbot.flow.nullness import Null, NullUse, source_call, suspects, tested_pointer
from defectbot.flow.tracking import Witness
from defectbot.ir.assertions import demand_of
from defectbot.ir.steps import Access, Assign, Assume, Branch, Call, Dereference, Form, Step
from defectbot.ir.values import NOT_NULL, Operation, Place, Storage, places_in
from defectbot.rules.body import Body
from defectbot.rules.measures import scaled
from defectbot.rules.peers import null_checks
from defectbot.rules.rule import Facts, Proposal, Rule
from defectbot.rules.witness import Reading, is_in_macro, tell

# By reason for the null: how many other callers must check the result, and what share of them.
_PEERS_NEEDED = {
    Nullness.UNKNOWN: (4, 0.9),
    Nullness.BAD_ARGUMENT: (4, 0.9),
    Nullness.OUT_OF_MEMORY: (3, 0.8),
    Nullness.ORDINARY: (0, 0.0),
    Nullness.STATED: (0, 0.0),
}
_UNCHECKED_PEERS_THAT_EXCUSE = 4
_LOOKS_UP = frozenset({"find", "lookup", "search"})


def propose(body: Body) -> Iterator[Proposal]:
    is_assertion = partial(_is_assertion, body)
    for tracker in suspects(body.graph, body.callees, is_assertion, partial(_may_return_null, body)):
        for witness in body.witnesses(tracker):
            assert isinstance(witness.kind, NullUse)
            token = _token_of(witness.fault, witness.kind)
            is_authors = body.is_written(token) or body.is_written(witness.origin.token)
            is_misread = body.macro_also_writes(token, tracker.place)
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
        result.null == Nullness.ORDINARY and body.callees.summary(call.callee).library
    ):
        return True
    takers = (step.place.variable for step in body.graph.assignments if step.value == call.result)
    if not result.null and not any(
        each.kind is TypeKind.POINTER and each.type_name != "auto" for each in takers
    ):
        return False  # an iterator is compared too
    peers = null_checks(body, call, result.line and result.line[0])
    count, share = _PEERS_NEEDED[Nullness(result.null)]
    is_excused = peers.unchecked >= _UNCHECKED_PEERS_THAT_EXCUSE and peers.share_checked < 0.5
    return peers.checked >= count and peers.share_checked >= share and not is_excused


def _repeats_a_tested_call(body: Body, call: Call) -> bool:
    tested = (
        each for each in body.graph.calls if each.token < call.token and isinstance(each.result, Operation)
    )
    same = (call.callee, call.arguments, call.receiver)
    return any((each.callee, each.arguments, each.receiver) == same for each in tested)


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
        | _facts(body, tracker, witness, use)
        | (_source_facts(body, source) if source else {})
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
        _token_of(fault, use), use.pointer, name, message, label, evidence, proved, facts, reading.roles()
    )


def _late_proposal(body: Body, tracker: CheckedLate, witness: Witness) -> Proposal:
    use, test, name = witness.origin, witness.fault, str(tracker.place)
    assert isinstance(test, Assume)
    uses = {
        step.token
        for step in body.graph.steps
        if isinstance(step, Dereference) and step.pointer == tracker.place
    }
    facts: Facts = {
        "checked-late": 1,
        "late-distance": scaled(abs(body.line(test.token) - body.line(use.token)), 100),
        "late-uses": scaled(sum(token < test.token for token in uses), 10),
        "late-turns": scaled(len(witness.necessary), 8),
        "late-in-entry-block": body.graph.block_of[use].index == 0,
        "late-test-in-entry-block": any(each.index == 0 for each in body.graph.block_of[test].predecessors),
        "late-test-leaves": any(
            word in body.code[body.offset(test.token) :][:120] for word in ("return", "goto")
        ),
        "late-test-guards-release": any(
            word in body.source_of_statement(test.token) for word in ("free", "delete")
        ),
        "late-test-in-compound": _is_in_compound_test(body, test),
        "late-static-parameter": "static" in body.function.region.prefix
        and tracker.place.variable.storage is Storage.PARAMETER,
    }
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


def _facts(body: Body, tracker: Null, witness: Witness, use: NullUse) -> Facts:
    origin, fault, steps = witness.origin, witness.fault, body.graph.steps
    tests = {
        step.token
        for step in steps
        if isinstance(step, Assume) and (test := tested_pointer(step)) and test[0] == tracker.place
    }
    uses = {step.token for step in steps if isinstance(step, Dereference) and step.pointer == tracker.place}
    from_call = source_call(body.graph, origin) is not None
    is_alias = use.pointer != tracker.place
    return {
        f"access-{fault.access if isinstance(fault, Dereference) else 'callee'}": 1,
        "sized-library-call": isinstance(fault, Dereference) and fault.callee.startswith(("mem", "strn")),
        "always-null": not from_call and not is_alias and _is_always_null(body, tracker, fault),
        "through-alias": is_alias,
        "tested-null": isinstance(origin, Assume),
        "tested-in-compound": isinstance(origin, Assume) and _is_in_compound_test(body, origin),
        "tested-just-before": isinstance(origin, Assume)
        and body.line(origin.token) == body.line(fault.token),
        "tested-to-end-a-loop": isinstance(origin, Assume)
        and origin.branch in (Branch.LOOP, Branch.LOOP_ENTRY),
        "initialised-null": isinstance(origin, Assign) and origin.form is Form.INITIALISER and not from_call,
        "null-tests": scaled(len(tests), 8),
        "tested-after-use": any(token > fault.token for token in tests),
        "used-before-origin": any(token < origin.token for token in uses),
        "origin-after-use": origin.token > fault.token,
        "shared": tracker.is_shared and tracker.place.variable.storage is not Storage.OUTER,
    }


def _source_facts(body: Body, call: Call) -> Facts:
    result, is_library = body.callees.result(call), body.callees.summary(call.callee).library
    peers = null_checks(body, call, result.line and result.line[0])
    tests = (step for step in body.graph.steps if isinstance(step, Assume) and step.token < call.token)
    tested = {place for step in tests for place in places_in(step.condition)}
    given = (*call.arguments, call.receiver)
    earlier = [each for each in body.graph.calls if each.token < call.token]
    return {
        "result-of-call": 1,
        "result-of-library": is_library,
        f"null-when-{Nullness(min(result.null, Nullness.ORDINARY)).name.lower()}": 1,
        "null-stated": result.null == Nullness.STATED,
        "callee-allocates": body.callees.acquisition(call, RESULT).source == Source.FRESH,
        "callee-looks-up": not _LOOKS_UP.isdisjoint(words_of(call.callee)),
        "callee-is-method": call.callee.startswith("."),
        "constant-arguments": any(isinstance(each, int) or each == NOT_NULL for each in call.arguments),
        "result-used-at-once": not any(step.value == call.result for step in body.graph.assignments),
        "argument-is-a-counter": any(
            step.form is Form.INCREMENT and step.place in call.arguments for step in body.graph.assignments
        ),
        "callee-takes-nothing": not call.arguments,
        "callee-called-earlier": any(each.callee == call.callee for each in earlier),
        "argument-tested-earlier": not tested.isdisjoint(
            each for value in given for each in places_in(value)
        ),
        "peers-checked": scaled(peers.checked, 20),
        "peers-unchecked": scaled(peers.unchecked, 20),
        "peers-share-checked": peers.share_checked,
        "no-peers": not any(peers),
    }


def _is_in_compound_test(body: Body, test: Assume) -> bool:
    tokens = body.function.tokens
    around = tokens[max(test.token - 3, 0) : test.token] + tokens[test.last_token + 1 : test.last_token + 3]
    return any(text in ("&&", "||") for text, _ in around)


def _is_always_null(body: Body, tracker: Null, fault: Step) -> bool:
    """Walking back from the use, every path meets a null before anything else that touches the place."""
    home = body.graph.block_of[fault]
    pending, seen = [(home, home.steps.index(fault))], set()
    while pending:
        block, end = pending.pop()
        for step in reversed(block.steps[:end]):
            if tracker.may_start(step) and not source_call(body.graph, step):
                break
            if tracker.may_start(step) or tracker.repairs(step):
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
