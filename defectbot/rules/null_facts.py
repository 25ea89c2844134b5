"""What the model is told about a null dereference."""

from __future__ import annotations

import re

from defectbot.core.effects import Nullness, Source
from defectbot.core.naming import unqualified, words_of
from defectbot.flow.callees import RESULT
from defectbot.flow.nullness import Null, NullUse, source_call, tested_pointer
from defectbot.flow.tracking import Witness
from defectbot.ir.steps import Assign, Assume, Branch, Call, Dereference, Form, Step
from defectbot.ir.values import NOT_NULL, Place, Storage, places_in
from defectbot.rules.body import Body
from defectbot.rules.measures import is_short_lived, scaled
from defectbot.rules.peers import null_checks
from defectbot.rules.rule import Facts

_LOOKS_UP = frozenset({"find", "lookup", "search"})


def use_facts(body: Body, tracker: Null, witness: Witness, use: NullUse) -> Facts:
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
        # The first callee to get it is likely to crash, or to report it and end the path.
        "handed-on-before": any(
            isinstance(step, Call)
            and use.pointer in step.arguments
            and origin.token < step.token < fault.token
            for step in steps
        ),
        "result-in-short-lived-code": from_call and is_short_lived(body),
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


def source_facts(body: Body, call: Call) -> Facts:
    result, is_library = body.callees.result(call), body.callees.summary(call.callee).library
    peers = null_checks(body, call, result.line and result.line[0])
    tests = (step for step in body.graph.steps if isinstance(step, Assume) and step.token < call.token)
    tested = {place for step in tests for place in places_in(step.condition)}
    given = (*call.arguments, call.receiver)
    earlier = [each for each in body.graph.calls if each.token < call.token]
    return {
        "result-of-call": 1,
        "result-of-library": is_library,
        f"null-when-{Nullness(result.null).name.lower()}": 1,
        "callee-allocates": body.callees.acquisition(call, RESULT).source == Source.FRESH,
        "callee-looks-up": not _LOOKS_UP.isdisjoint(words_of(call.callee)),
        "callee-is-method": call.callee.startswith("."),
        "literal-argument": NOT_NULL in call.arguments,
        "call-in-loop": body.in_loop(call),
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


def late_facts(body: Body, place: Place, witness: Witness) -> Facts:
    use, test = witness.origin, witness.fault
    assert isinstance(test, Assume)
    uses = {
        step.token for step in body.graph.steps if isinstance(step, Dereference) and step.pointer == place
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
        and place.variable.storage is Storage.PARAMETER,
    }
    return facts | history_facts(body, place)


def history_facts(body: Body, place: Place) -> Facts:
    """Whether null can really arrive in a pointer that the function tests."""
    graph = body.graph
    values = [step.value for step in graph.assignments if step.place == place and step.value != 0]
    calls = [call for value in values if (call := graph.call_giving.get(value))][:3]
    reasons = {Nullness(body.callees.result(call).null).name.lower() for call in calls}
    is_parameter = not place.path and place.variable in graph.parameters
    return {
        **{f"takes-result-null-when-{reason}": 1 for reason in reasons},
        "takes-a-member": any(isinstance(each, Place) and bool(each.path) for each in values),
        "takes-nothing": not values,
        "null-is-passed": is_parameter and _is_passed_null(body, graph.parameters.index(place.variable)),
    }


def _is_passed_null(body: Body, index: int) -> bool:
    """By a call in this file."""
    name = re.escape(unqualified(body.function.region.name))
    earlier = r"(?:[^,();]|\([^();]*\))*+,"
    return bool(re.search(rf"{name}\s*\((?:{earlier}){{{index}}}\s*(?:NULL|nullptr|0)\s*[,)]", body.code))
