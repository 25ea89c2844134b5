"""What the two leak rules share: which losses are worth a site, and their facts."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import partial

from defectbot.core.effects import Resource, Source
from defectbot.core.errors import Unanalysable
from defectbot.core.naming import sounds_acquiring, unqualified
from defectbot.core.types import TypeKind
from defectbot.flow.callees import RESULT
from defectbot.flow.leaks import Leak, exit_of, leaks, resource_of
from defectbot.flow.nullness import tested_pointer
from defectbot.flow.ownership import Custody
from defectbot.flow.tracking import Witness
from defectbot.ir.steps import Assign, Assume, Call, Declare, Leave, Return
from defectbot.ir.values import Place, Variable, is_named, is_symbol, places_in, show
from defectbot.rules.body import Body
from defectbot.rules.measures import is_short_lived, scaled
from defectbot.rules.peers import has_a_releaser, share_released
from defectbot.rules.rule import Facts, Proposal
from defectbot.rules.witness import Reading, is_in_macro, needs_an_exception

MAX_LOST_VALUES = 64
MAX_LOSSES = 16
"""Of one value. Only the first new one is reported, and all of them would make the work quadratic."""

# These toolkits' objects belong to a parent, or to the group that is open when they are made.
_ADOPTED_TYPE = re.compile(r"(?:\w+::)*(?:[QK][A-Z]+[a-z]|wx[A-Z]|Fl_|Gtk::)")
_PARENT = re.compile(r"(?i)this|.*(parent|owner).*")


def lost_values(body: Body) -> list[tuple[str, Proposal]]:
    """Each with its kind of resource."""
    found = leaks(
        body.graph, body.callees, lambda: body.paths, partial(has_a_releaser, body), body.function.cpp
    )
    lost: list[tuple[Leak, list[Witness]]] = []
    for leak in found:
        if not _is_adopted(body, leak) and (losses := _losses(body, leak)):
            lost.append((leak, losses))
        if len(lost) > MAX_LOST_VALUES:
            raise Unanalysable(f"it may leak more than the limit of {MAX_LOST_VALUES} values")
    proposals = []
    for leak, losses in lost:
        source_facts = _source_facts(body, leak)
        proposals += [(resource_of(leak), _proposal(body, leak, each, source_facts)) for each in losses]
    return proposals


def _losses(body: Body, leak: Leak) -> list[Witness]:
    losses = [each for each in leak.exits if exit_of(each).is_lost and _is_credible(body, leak, each)]
    return sorted(losses, key=lambda witness: witness.fault.token)[:MAX_LOSSES]


def _is_adopted(body: Body, leak: Leak) -> bool:
    call, tokens = leak.candidate.call, body.function.tokens
    if not call.created or call.created.endswith("]"):
        return False
    if leak.candidate.releases:
        return body.callees.registers_itself(call.created)
    has_parent = any(_PARENT.fullmatch(tokens[token][0]) for token in call.argument_tokens)
    is_widget = bool(_ADOPTED_TYPE.match(call.created)) and (
        bool(call.argument_tokens) or call.created[0] == "F"
    )
    return has_parent or is_widget or not _holder(leak, None) or body.callees.registers_itself(call.created)


def _is_credible(body: Body, leak: Leak, witness: Witness) -> bool:
    if body.function.region.name == "main" and isinstance(witness.fault, Return):
        return False
    if needs_an_exception(witness):
        return False
    if exit_of(witness).custody is not Custody.LENT or _is_vouched_for(leak, witness):
        return True
    # An unknown callee may have kept it, but hardly if later code disposes of it and this exit is a failure.
    is_disposed_of = any(
        each.fault.token > witness.fault.token and not exit_of(each).is_lost for each in leak.exits
    )
    return is_disposed_of and isinstance(witness.fault, Return) and witness.returned[-1][1] < 0


def _is_vouched_for(leak: Leak, witness: Witness) -> bool:
    """Each unknown callee that had it is followed by the function's own release."""
    unknown = [
        call for call, effect in leak.tracker.handlings.items() if not effect.known and effect.borrowed_when
    ]
    earlier = [call for call in unknown if call.token < witness.fault.token] or unknown
    return all(map(leak.tracker.is_released_after, earlier))


def _holder(leak: Leak, witness: Witness | None) -> Place | None:
    """The variable that held the value last, or on any path, if one did."""
    witnesses = [witness] if witness else leak.exits
    named = [place for each in witnesses for place in each.suspicion.holders if is_named(place)]
    return min(named, key=lambda place: (place != leak.candidate.taker, place.variable.token), default=None)


def _proposal(body: Body, leak: Leak, witness: Witness, source_facts: Facts) -> Proposal:
    call, fault = leak.candidate.call, witness.fault
    holder = _holder(leak, witness)
    place = holder or leak.candidate.holder
    name = body.name_of(place)
    is_memory = resource_of(leak) == Resource.MEMORY
    reading = Reading(body, leak.tracker, witness)
    facts = reading.facts() | source_facts | _sibling_facts(leak, witness) | _exit_facts(body, reading)
    facts["never-held"] = holder is None
    facts |= _adoption_facts(body, leak, facts)
    evidence = [body.evidence(call.token, call.token, "allocated here" if is_memory else "opened here")]
    evidence += [*body.in_callee(leak.acquisition.line, "which gets it here"), *reading.told_turns()]
    label = "overwritten here" if isinstance(fault, Assign) else "the last reference is lost here"
    return Proposal(
        fault.token if holder and not isinstance(fault, Declare) else call.token,
        place,
        name,
        f"`{name}` is not {'freed' if is_memory else 'closed'} on this path",
        label if holder else "nothing keeps the result",
        evidence if holder else evidence[1:],
        _is_proved(body, leak, reading, facts),
        facts,
        reading.roles(),
        reading.is_self_contained(place) and _is_certainly_owned(facts),
    )


def _is_certainly_owned(facts: Facts) -> bool:
    return not any(
        facts.get(name)
        for name in ("source-unknown", "source-doubtful", "custody-lent", "reallocation-fails")
    )


def _is_proved(body: Body, leak: Leak, reading: Reading, facts: Facts) -> bool:
    """Only the library gave it and saw it, and one plain early exit skips the function's own release."""
    is_library = body.callees.summary
    return (
        all(is_library(call.callee).library for call in (leak.candidate.call, *reading.calls))
        and all(
            is_library(call.callee).library
            for call in leak.tracker.handlings
            if call.token < reading.witness.fault.token
        )
        and bool(facts["released-later"] and facts["exit-returns"] and not facts["exit-is-last"])
        and not reading.gates
        and not is_short_lived(body)
        and not facts.get("pivot-tested-again")
        and not facts["conditional-handover"]
        and not facts["some-path-keeps"]
        and not reading.witness.blurred
        and not is_in_macro(body, reading.witness.fault)
        and not is_in_macro(body, leak.candidate.call)
    )


def _source_facts(body: Body, leak: Leak) -> Facts:
    call, acquisition = leak.candidate.call, leak.acquisition
    released = share_released(body, call)
    return {
        "source-library": body.callees.summary(call.callee).library,
        "source-unknown": acquisition.source == Source.UNKNOWN,
        "source-doubtful": acquisition.doubtful,
        "source-new": bool(call.created),
        "source-new-with-arguments": bool(call.created and call.argument_tokens),
        "source-new-array": call.created.endswith("]"),
        "source-through-argument": leak.candidate.argument != RESULT,
        "source-reallocates": "realloc" in call.callee,
        "source-sounds-acquiring": sounds_acquiring(call.callee),
        "source-takes-a-context": bool(
            re.search(
                r"(?i)talloc|pool|arena|obstack|ctx", " ".join([call.callee, *map(show, call.arguments[:1])])
            )
        ),
        "source-in-loop": body.in_loop(call),
        f"resource-{resource_of(leak)}": 1,
        "peers-release": released or 0,
        "no-peers": released is None,
    }


def _adoption_facts(body: Body, leak: Leak, facts: Facts) -> Facts:
    """An object that no path releases has more likely found an owner than one that a single exit forgets."""
    call, is_unreleased = leak.candidate.call, bool(facts["never-released"])
    pointers = {each.name for each in body.graph.variables if each.kind is TypeKind.POINTER or not each.token}
    arguments = {body.function.tokens[token][0] for token in call.argument_tokens}
    methods = [each for each in leak.tracker.handlings if each.receiver]
    return {
        "unreleased-new": is_unreleased and bool(call.created),
        "unreleased-new-given-a-pointer": is_unreleased and bool(call.created and arguments & pointers),
        "unreleased-and-lent": is_unreleased and bool(facts.get("custody-lent")),
        "unreleased-but-kept-elsewhere": is_unreleased and facts["some-path-keeps"],
        "method-result-used": any(each.result is not None for each in methods),
        "early-exit-in-short-lived-code": is_short_lived(body) and not facts["exit-is-last"],
    }


def _sibling_facts(leak: Leak, witness: Witness) -> Facts:
    """What the other paths do with it."""
    exits = [exit_of(each) for each in leak.exits]
    releases, handlings = leak.candidate.releases, leak.tracker.handlings
    passed = [
        effect
        for call, effect in handlings.items()
        if call.token < witness.fault.token and effect.borrowed_when
    ]
    released = sum(each.custody in (Custody.RELEASED, Custody.MAYBE_RELEASED) for each in exits)
    lost = sum(each.is_lost for each in exits)
    return {
        "exits-releasing": scaled(released, 8),
        "exits-losing": scaled(lost - 1, 8),
        "share-losing": lost / len(exits),
        "never-released": not released,
        "some-path-keeps": any(each.custody is Custody.KEPT for each in exits),
        "some-path-hands-over": any(each.is_returned or each.output for each in exits),
        "released-later": any(call.token > witness.fault.token for call in releases),
        "released-earlier": any(witness.origin.token < call.token < witness.fault.token for call in releases),
        f"custody-{exit_of(witness).custody}": 1,
        "vouched-for": exit_of(witness).custody is Custody.LENT and _is_vouched_for(leak, witness),
        "reallocation-fails": any("realloc" in call.callee for call in handlings),
        "passed": scaled(len(passed), 8),
        "conditional-handover": any(
            leak.tracker.repairs(call) for call in handlings if handlings[call] in passed
        ),
        "method-called": any(call.receiver for call in handlings),
    }


def _exit_facts(body: Body, reading: Reading) -> Facts:
    fault, pivot, graph = reading.witness.fault, reading.pivot, body.graph
    value = fault.value if isinstance(fault, Return) else None
    returns = [step.token for step in graph.steps if isinstance(step, Return)]
    held = {place.variable for place in reading.witness.suspicion.holders}
    test = tested_pointer(pivot) if pivot else None
    sources = [
        graph.call_giving.get(each.value) for each in graph.assignments if test and each.place == test[0]
    ]
    return {
        "exit-returns": isinstance(fault, Return),
        "exit-throws": isinstance(fault, Leave) and not fault.depth,
        "exit-leaves-scope": isinstance(fault, Leave) and bool(fault.depth),
        "exit-overwrites": isinstance(fault, Assign),
        "exit-in-call": isinstance(fault, Call),
        "exit-is-last": fault.token == max(returns, default=0),
        "returns-zero": value == 0,
        "returns-negative": isinstance(value, int) and value < 0,
        "returns-positive": isinstance(value, int) and value > 0 and not is_symbol(value),
        "returns-symbol": is_symbol(value),
        "returns-variable": isinstance(value, Place),
        "returns-part-of-it": any(place.variable in held for place in places_in(value)),
        "pivot-finds-null": bool(test and test[1]),
        "pivot-on-allocation": any(call and sounds_acquiring(call.callee) for call in sources),
        "pivot-on-it": pivot is not None and _mentions(pivot, held),
        "gate-on-it": any(_mentions(turn, held) for turn in reading.gates),
        "function-starts-up": bool(
            re.search(r"(?i)init|setup|main|test|usage", unqualified(body.function.region.name))
        ),
    }


def _mentions(turn: Assume, variables: Collection[Variable]) -> bool:
    return any(place.variable in variables for place in places_in(turn.condition))


def proposals_of(body: Body, is_memory: bool) -> Iterator[Proposal]:
    found = body.shared(lost_values)
    return (proposal for resource, proposal in found if (resource == Resource.MEMORY) == is_memory)
