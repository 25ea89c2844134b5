"""What the rules on released values share: their sites and facts."""

from __future__ import annotations

from collections.abc import Iterator

from defectbot.core.naming import words_of
from defectbot.core.ranges import ANYTHING
from defectbot.flow.releases import Freed, Reuse, suspects
from defectbot.flow.tracking import Witness
from defectbot.ir.steps import Assume, Call, Dereference, Return, Step
from defectbot.ir.values import NOT_NULL
from defectbot.rules.body import Body
from defectbot.rules.rule import Facts, Proposal
from defectbot.rules.witness import Reading, is_in_macro, needs_an_exception


def proposals_of(body: Body, releases: bool) -> Iterator[Proposal]:
    return (proposal for reuse, proposal in body.shared(_reuses) if reuse.releases == releases)


def _reuses(body: Body) -> list[tuple[Reuse, Proposal]]:
    return [
        (witness.kind, _proposal(body, tracker, witness, witness.kind))
        for tracker in suspects(body.graph, body.callees)
        for witness in body.witnesses(tracker)
        if isinstance(witness.kind, Reuse) and _is_credible(body, tracker, witness, witness.kind)
    ]


def _is_credible(body: Body, tracker: Freed, witness: Witness, reuse: Reuse) -> bool:
    is_retry = witness.fault is tracker.release.call and "RETRY" in body.macro_around(witness.fault.token)
    return not (
        is_retry
        or needs_an_exception(witness)
        or _only_prints_it(body, witness.fault, reuse)
        or _empties_a_list(body, tracker, witness)
        or _frees_contents_first(tracker, witness, reuse)
    )


def _only_prints_it(body: Body, fault: Step, reuse: Reuse) -> bool:
    """An address or a descriptor's number may still be logged."""
    if not isinstance(fault, Call) or reuse.releases or not reuse.argument:
        return False
    if not any(each == NOT_NULL for each in fault.arguments[: reuse.argument]):
        return False  # no format comes before it
    format_text = body.unit.text[body.offset(fault.token) :][:400].partition(");")[0]
    return "%p" in format_text or "%s" not in format_text


def _frees_contents_first(tracker: Freed, witness: Witness, reuse: Reuse) -> bool:
    """`context_free(context); free(context);` shows that the unseen first call only empties it."""
    call, _, handling = tracker.release
    is_guessed = not handling.known and handling.line is None
    return (
        is_guessed
        and reuse.releases
        and isinstance(witness.fault, Call)
        and witness.fault.callee != call.callee
    )


def _empties_a_list(body: Body, tracker: Freed, witness: Witness) -> bool:
    """`while (list->head) node_free(list->head);` relies on the callee to unlink the node."""
    call, place, _ = tracker.release
    is_shared = bool(place.path) or not place.variable.token
    return (
        is_shared
        and witness.fault is call
        and (call.callee == "delete" or not body.callees.summary(call.callee).library)
    )


def _proposal(body: Body, tracker: Freed, witness: Witness, reuse: Reuse) -> Proposal:
    release, fault, name = tracker.release, witness.fault, str(reuse.pointer)
    reading = Reading(body, tracker, witness)
    facts = reading.facts() | _facts(body, tracker, witness, reuse)
    done = (
        "closed"
        if "close" in release.call.callee.lower()
        else "erased"
        if release.call.receiver and not release.handling.line
        else "freed"
    )
    evidence = [body.evidence(release.call.token, release.call.token, f"{done} here")]
    evidence += [*body.in_callee(release.handling.line, "which releases it here"), *reading.told_turns()]
    token, label = fault.token, "returned here" if isinstance(fault, Return) else "used here"
    if isinstance(fault, Call) and reuse.argument is not None:
        token = fault.argument_tokens[reuse.argument]
        label = f"{done} again here" if reuse.releases else f"passed to `{body.callee_name(fault)}`"
    message = (
        f"`{name}` may be {done} twice" if reuse.releases else f"`{name}` may be used after it is {done}"
    )
    proved = _is_proved(body, reading, reuse, facts)
    return Proposal(
        token,
        reuse.pointer,
        name,
        message,
        label,
        evidence,
        proved,
        facts,
        reading.roles(),
        bool(facts.get("direct")) and release.handling.known,
    )


def _is_proved(body: Body, reading: Reading, reuse: Reuse, facts: Facts) -> bool:
    """The library released this very variable, and the use follows with no test or unknown call between."""
    witness = reading.witness
    return (
        bool(facts["released-by-library"])
        and bool(facts["use-dereferences"] or facts["use-in-library"])
        and not any(
            facts[name] for name in ("through-alias", "released-under-result", "released-place-is-shared")
        )
        and not reading.turns
        and all(step.condition == reuse.pointer for step in witness.trail if isinstance(step, Assume))
        and all(body.callees.summary(call.callee).library for call in reading.calls)
        and not witness.blurred
        and not is_in_macro(body, witness.origin)
        and not is_in_macro(body, witness.fault)
    )


def _facts(body: Body, tracker: Freed, witness: Witness, reuse: Reuse) -> Facts:
    release, fault = tracker.release, witness.fault
    words = words_of(release.call.callee)
    is_library = body.callees.summary(release.call.callee).library
    return {
        "released-by-library": is_library,
        "released-by-name": not release.handling.known,
        "released-by-method": release.call.receiver is not None,
        "released-under-result": release.handling.released_when != ANYTHING,
        "release-result-ignored": release.call.result is None,
        "release-closes": any("close" in word for word in words),
        "release-is-named-free": any("free" in word or word == "delete" for word in words),
        "release-in-macro": is_in_macro(body, release.call),
        "release-in-loop": body.in_loop(release.call),
        "released-place-is-shared": bool(release.place.path) or not release.place.variable.token,
        "through-alias": reuse.pointer != release.place,
        "use-dereferences": isinstance(fault, Dereference),
        "use-returns": isinstance(fault, Return),
        "use-in-library": isinstance(fault, Call) and body.callees.summary(fault.callee).library,
        "use-is-the-release": fault is release.call,
        "use-before-release": fault.token < release.call.token,
    }
