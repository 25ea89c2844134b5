"""Reads a witness: which turn made the defect possible, what else it needs, and how to tell it."""

from __future__ import annotations

import re
from functools import cached_property

from defectbot.core.findings import Evidence
from defectbot.core.types import TypeKind
from defectbot.flow.facts import demand
from defectbot.flow.ownership import Exit
from defectbot.flow.tracking import Tracker, Witness
from defectbot.ir.steps import Assign, Assume, Block, Branch, Call, Escape, Form, Step
from defectbot.ir.values import Operation, Place, Storage, Variable, holds_a_call, places_in
from defectbot.rules.body import Body
from defectbot.rules.measures import scaled
from defectbot.rules.rule import Facts

_MAX_TOLD_TURNS = 3
_TELLING_WHEN_DIRECT = (
    "no-pivot",
    "pivot-if",
    "pivot-loop-entry",
    "pivot-ends-chain",
    "pivot-on-call",
    "pivot-near-goto",
    "pivot-near-report",
    "pivot-in-loop",
    "only-parameters-decide",
)
_REPORTS_TROUBLE = re.compile(r"(?i)err|warn|log|print|msg|debug|trace|fail")


class Reading:
    def __init__(self, body: Body, tracker: Tracker, witness: Witness) -> None:
        self.body = body
        self.witness = witness
        self.repairs = [step for step in body.graph.steps if tracker.repairs(step)]
        self.turns = [step for step in witness.necessary if isinstance(step, Assume)]
        self.calls = [step for step in witness.necessary if isinstance(step, Call)]
        self.pivot = self._pivot()
        """The turn at which the path gives up its last chance of a sound value."""
        trail = witness.trail
        since = len(trail) - trail[::-1].index(self.pivot) if self.pivot in trail else 0
        self.gates = [step for step in self.turns if step in trail[since:]]
        """The turns that the fault needs after that: they may well exclude the pivot."""

    def _pivot(self) -> Assume | None:
        if isinstance(self.witness.origin, Assume):
            return self.witness.origin
        block_of = self.body.graph.block_of
        goal = block_of[self.witness.fault]
        repairing = {block_of[step] for step in self.repairs}
        if not isinstance(self.witness.kind, Exit):  # a release helps wherever its path goes on to
            repairing &= self._leading_to_fault
        hopeful: set[Block] = set()
        for block in reversed(self.body.graph.blocks):
            onward = (each in hopeful for each in block.successors if each.index > block.index)
            if block is not goal and (block in repairing or any(onward)):
                hopeful.add(block)
        for step in reversed(self.witness.trail):
            block = block_of[step]
            if isinstance(step, Assume) and block not in hopeful and hopeful.intersection(block.predecessors):
                return step
        return None

    @cached_property
    def _leading_to_fault(self) -> set[Block]:
        found = {self.body.graph.block_of[self.witness.fault]}
        pending = list(found)
        while pending:
            fresh = set(pending.pop().predecessors) - found
            found |= fresh
            pending += fresh
        return found

    @cached_property
    def can_be_sound(self) -> bool:
        """Whether some path from the origin repairs the place on its way to the fault."""
        graph, origin, fault = self.body.graph, self.witness.origin, self.witness.fault
        repairs = set(self.repairs)
        home = graph.block_of[origin]
        pending = [(home, home.steps.index(origin) + 1, False)]
        seen: set[tuple[Block, int, bool]] = set()
        while pending:
            block, start, repaired = pending.pop()
            for step in block.steps[start:]:
                if step is fault and repaired:
                    return True
                if step is fault or step is origin:
                    break
                repaired = repaired or step in repairs
            else:
                fresh = {(successor, 0, repaired) for successor in block.successors} - seen
                seen |= fresh
                pending += fresh
        return False

    def told_turns(self) -> list[Evidence]:
        chosen = {self.pivot, *self.gates[-_MAX_TOLD_TURNS + 1 :]} - {self.witness.origin}
        steps = [step for step in dict.fromkeys(self.witness.trail) if step in chosen]
        return [tell(self.body, step) for step in steps if isinstance(step, Assume)]

    def roles(self) -> dict[int, str]:
        roles = {self.witness.origin.token: "<origin>"}
        if self.pivot:
            roles.setdefault(self.pivot.token, "<pivot>")
        roles |= {step.token: "<gate>" for step in self.gates[-2:] if step.token not in roles}
        return roles | {step.token: "<call>" for step in self.calls[:1]}

    def facts(self) -> Facts:
        body, witness, pivot = self.body, self.witness, self.pivot
        branches = {(step.branch, step.holds) for step in self.turns}
        before = [step for step in self.turns if step is not pivot and step not in self.gates]
        facts: Facts = {
            "turns": scaled(len(self.turns), 12),
            "no-turn": not self.turns,
            "turns-before-pivot": scaled(len(before), 8),
            "trail": scaled(len(witness.trail), 60),
            "distance": scaled(abs(body.line(witness.fault.token) - body.line(witness.origin.token)), 300),
            "blurred": witness.blurred,
            "several-origins": witness.origins > 1,
            "needs-skipped-loop": (Branch.LOOP_ENTRY, False) in branches,
            "needs-no-case": (Branch.NO_CASE, True) in branches,
            "needs-catch": (Branch.CATCH, True) in branches,
            "fault-in-loop": body.in_loop(witness.fault),
            "fault-in-macro": bool(body.macro_around(witness.fault.token)),
            "repairs": scaled(len({step.token for step in self.repairs}), 12),
            "repaired-in-loop": any(body.in_loop(step) for step in self.repairs),
            "only-repaired-in-loop": bool(self.repairs) and all(body.in_loop(step) for step in self.repairs),
            "repaired-by-address": any(isinstance(step, Escape) for step in self.repairs),
            "never-sound": not self.can_be_sound,
            "call-on-path": bool(self.calls),
            "report-on-path": any(_REPORTS_TROUBLE.search(call.callee) for call in self.calls),
            "unseen-call-on-path": any(
                not body.unit.names.summary(call.callee).declared for call in self.calls
            ),
            "only-parameters-decide": bool(self.turns) and all(map(self._rests_on_parameters, self.turns)),
        }
        facts |= self._pivot_facts() | self._gate_facts()
        if self._is_direct:
            # Most other facts mean more here, and a sum of weights could not say so.
            facts |= {"direct": 1} | {f"direct-{name}": 1 for name in _TELLING_WHEN_DIRECT if facts.get(name)}
        return facts

    @cached_property
    def _is_direct(self) -> bool:
        """Nothing after the pivot, and no call or macro, could keep the path from the fault."""
        steps = (self.witness.fault, *([self.pivot] if self.pivot else ()))
        calls_out = any(not self.body.callees.summary(call.callee).library for call in self.calls)
        return not (
            self.gates or calls_out or self.witness.blurred or any(is_in_macro(self.body, s) for s in steps)
        )

    def is_self_contained(self, place: Place) -> bool:
        """Any caller can bring the defect about: all that runs before it is the function's own plain code."""
        body, origin, fault = self.body, self.witness.origin, self.witness.fault
        if (
            "static" in body.function.region.prefix
            or place.path
            or not place.variable.token
            or not self._is_direct
        ):
            return False
        source = body.graph.call_giving.get(origin.value) if isinstance(origin, Assign) else origin
        home = body.graph.block_of[fault]
        before = [step for block in self._leading_to_fault - {home} for step in block.steps]
        for step in (*before, *home.steps[: home.steps.index(fault)]):
            if (
                isinstance(step, Call)
                and step is not source
                and not body.callees.summary(step.callee).library
            ):
                return False
            if isinstance(step, Assume) and not self._is_up_to_the_caller(step, place):
                return False
        return True

    def _is_up_to_the_caller(self, step: Assume, place: Place) -> bool:
        """The test is about the place itself, what the function was given, or a library's result."""
        graph, summary = self.body.graph, self.body.callees.summary
        results = {result for result, call in graph.call_giving.items() if summary(call.callee).library}
        free = results | {
            each.place for each in self._assignments if each.form is Form.INCREMENT or each.value in results
        }
        others = [each for each in places_in(step.condition) if each.variable is not place.variable]
        is_given = all(
            each in free or (not each.path and each.variable.storage is Storage.PARAMETER) for each in others
        )
        is_known = step.condition is not None or step.branch is Branch.LOOP
        return is_given and is_known and step.branch not in (Branch.ASSERTION, Branch.CATCH)

    def _pivot_facts(self) -> Facts:
        body, pivot = self.body, self.pivot
        if pivot is None:
            return {"no-pivot": 1}
        subject, _ = demand(pivot.condition, pivot.holds)
        alike = {
            step.token
            for step in body.graph.steps
            if isinstance(step, Assume) and subject is not None and demand(step.condition, True)[0] == subject
        }
        following = body.code[body.offset(pivot.last_token) :][:400].partition("}")[0]
        compares = isinstance(pivot.condition, Operation) and pivot.condition.operator == "=="
        return {
            f"pivot-{pivot.branch}": 1,
            **{f"pivot-on-{kind}": 1 for kind in self._sources(pivot)},
            "pivot-in-loop": body.in_loop(pivot),
            "pivot-in-macro": bool(body.macro_around(pivot.token)),
            "pivot-avoidable": pivot not in self.turns and pivot is not self.witness.origin,
            "pivot-tested-again": scaled(len(alike) - 1, 6),
            "pivot-ends-chain": compares and not pivot.holds and len(alike) > 1,
            "pivot-near-goto": "goto" in following,
            "pivot-near-report": bool(
                re.search(rf"(?i)\w*({_REPORTS_TROUBLE.pattern[4:]})\w*\s*\(", following)
            ),
        }

    def _gate_facts(self) -> Facts:
        if not self.gates:
            return {"no-gate": 1}
        block_of = self.body.graph.block_of
        gated = {place.variable for gate in self.gates for place in places_in(gate.condition)}
        pivotal = {place.variable for place in places_in(self.pivot.condition)} if self.pivot else set()
        companions = {
            other.place.variable
            for step in self.repairs
            for other in block_of[step].steps
            if isinstance(other, Assign | Escape)
        }
        return {
            "gates": scaled(len(self.gates), 8),
            **{f"gate-on-{kind}": 1 for gate in self.gates for kind in self._sources(gate)},
            **{f"gate-{gate.branch}": 1 for gate in self.gates},
            "gate-shares-with-pivot": bool(gated & pivotal),
            "gate-set-with-repair": bool(gated & companions),
        }

    def _sources(self, step: Assume) -> set[str]:
        """What a test depends on."""
        kinds = {"call"} if step.condition is None or holds_a_call(step.condition) else set()
        for place in places_in(step.condition):
            storage = place.variable.storage
            if place.path:
                kinds.add("field")
            elif storage is Storage.TEMPORARY or place.variable in self._call_results:
                kinds.add("call")
            else:
                kinds.add(storage.value)
        return kinds

    @cached_property
    def _call_results(self) -> set[Variable]:
        results = {step.result for step in self.body.graph.steps if isinstance(step, Call)} - {None}
        return {
            step.place.variable for step in self._assignments if step.value in results and not step.place.path
        }

    @cached_property
    def _assignments(self) -> list[Assign]:
        return self.body.graph.assignments

    def _rests_on_parameters(self, step: Assume) -> bool:
        """A loop's own counter aside, the caller alone decides the test."""
        counters = {each.place for each in self._assignments if each.form is Form.INCREMENT}
        places = [place for place in places_in(step.condition) if place not in counters]
        return bool(places) and all(
            not each.path and each.variable.storage is Storage.PARAMETER for each in places
        )


def tell(body: Body, step: Assume) -> Evidence:
    quoted = body.quote(step.token, step.last_token)
    subject = step.condition
    if step.branch is Branch.CATCH:
        note = "an exception is caught"
    elif step.branch is Branch.NO_CASE:
        note = "no case matches"
    elif step.branch is Branch.CASE:
        note = "this case is taken"
    elif step.branch is Branch.LOOP_ENTRY and not step.holds and not _is_pointer(subject):
        note = "the loop does not run"
    elif not step.written and not all(map(body.is_written, (step.token, step.last_token))):
        note = f"a test in `{body.macro_around(step.token) or quoted}` {'holds' if step.holds else 'fails'}"
    elif _is_pointer(subject):
        note = f"`{subject}` is {'not ' if step.holds else ''}null"
    else:
        note = f"`{quoted}` {'holds' if step.holds else 'is false'}"
    return body.evidence(step.token, step.last_token, note)


def _is_pointer(value: object) -> bool:
    return isinstance(value, Place) and not value.path and value.variable.kind is TypeKind.POINTER


def is_in_macro(body: Body, step: Step) -> bool:
    return bool(body.macro_around(step.token))


def needs_an_exception(witness: Witness) -> bool:
    """Which calls can throw is not known."""
    return any(isinstance(step, Assume) and step.branch is Branch.CATCH for step in witness.trail)
