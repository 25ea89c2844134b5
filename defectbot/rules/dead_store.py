"""A value is stored in a local variable and never read.

At best the store is clutter. Often it is the trace of a real mistake: an error code that is never
checked or returned, or an update made to the wrong variable.

Faulty:

    status = write_header(out);
    status = write_body(out);
    return status;

Repaired:

    status = write_header(out);
    if (status == 0)
        status = write_body(out);
    return status;

Defensive stores are left alone: a constant initialiser, clearing a pointer, and the last `*p++`.

Not seen: stores to members and globals, to objects of class type, and to a variable whose address
has been taken.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from defectbot.core.findings import Severity
from defectbot.core.types import TypeKind
from defectbot.flow.liveness import Fate, dead_stores, fate
from defectbot.ir.steps import Assign, Call, Escape, Form, Load, Use
from defectbot.ir.values import NOT_NULL, Operation, Place, Storage, Value, addressed, is_symbol, places_in
from defectbot.rules.body import Body
from defectbot.rules.measures import scaled
from defectbot.rules.rule import Facts, Proposal, Rule
from defectbot.rules.witness import is_in_macro
from defectbot.syntax.tokens import words

_MAX_PER_VARIABLE = 16
_PLAIN_KINDS = (TypeKind.SCALAR, TypeKind.POINTER)
_PLAIN_STATEMENT = re.compile(r"\s*\w+\s*[-+|&]?=\s*-?\w+(?:\s*[-+*|&]\s*\w+)*\s*;\s*")
_RELEASE = "(free|close|destroy|unref|release|delete)"
_SAYS_IGNORED = re.compile(r"(?i)dummy|unused|ignore|junk|discard|^_+$")


def propose(body: Body) -> Iterator[Proposal]:
    stores = [store for store in dead_stores(body.graph) if _is_suspicious(body, store)]
    for variable in dict.fromkeys(store.place.variable for store in stores):
        own = sorted(
            (store for store in stores if store.place.variable is variable), key=lambda each: each.token
        )
        for store in own:
            loss = fate(body.graph, store)
            if not _matters_in_another_build(body, store, loss):
                yield _proposal(body, store, loss, len(own))


def _is_suspicious(body: Body, store: Assign) -> bool:
    variable = store.place.variable
    return not (
        variable.excused
        or variable.obscured
        or store.form is Form.IMPLIED
        or _SAYS_IGNORED.search(variable.name)
        or _may_have_effects(body, store)
        or not _is_written_out(body, store)
        or _is_defensive_initialiser(store)
        or _clears_a_pointer(store)
        or _resets_what_was_released(body, store)
        or _is_last_of_a_run(store)
    )


def _may_have_effects(body: Body, store: Assign) -> bool:
    """Assigning to a reference or a class does more than keep a value."""
    kind = store.place.variable.kind
    if kind is TypeKind.UNKNOWN and not body.function.cpp:
        return False
    return kind not in (TypeKind.SCALAR, TypeKind.POINTER) and (
        body.function.cpp or kind is not TypeKind.CLASS
    )


def _is_written_out(body: Body, store: Assign) -> bool:
    """A macro cannot know which of its stores each use needs."""
    return body.is_written(store.token) and not is_in_macro(body, store)


def _is_defensive_initialiser(store: Assign) -> bool:
    return store.form is Form.INITIALISER and (_is_constant(store.value) or _copies_a_parameter(store))


def _is_constant(value: Value) -> bool:
    return value is not None and not any(places_in(value))


def _copies_a_parameter(store: Assign) -> bool:
    value = store.value
    return isinstance(value, Place) and not value.path and value.variable.storage is not Storage.TEMPORARY


def _clears_a_pointer(store: Assign) -> bool:
    """`free(p); p = NULL;` guards against code that is added later."""
    return store.value == 0 and store.place.variable.kind is not TypeKind.SCALAR


def _resets_what_was_released(body: Body, store: Assign) -> bool:
    """`close(fd); fd = -1;` is the same habit."""
    if not _is_constant(store.value):
        return False
    offset, name = body.offset(store.token), re.escape(store.place.variable.name)
    released = rf"(?i){_RELEASE}\w*\s*\([^;]*\b{name}\b"
    return bool(re.search(released, body.code[max(offset - 200, 0) : offset]))


def _is_last_of_a_run(store: Assign) -> bool:
    """`*out++ = last;` keeps the look of the lines above it."""
    return store.form is Form.INCREMENT and store.nested


def _matters_in_another_build(body: Body, store: Assign, loss: Fate) -> bool:
    """Configurations cover every arm but not every pair, so other arms get the benefit of the doubt."""
    offset = body.offset(store.token)
    arms = body.function.arms
    groups = {arm.group for arm in arms if arm.holds(offset)}
    for mention in body.named_outside_configuration(store.place.variable.name):
        is_alternative = any(
            arm.holds(mention) and not arm.holds(offset) and arm.group in groups for arm in arms
        )
        if not is_alternative and (mention > offset or body.in_loop(store)):
            return True
    return any(
        arm.holds(body.offset(overwrite.token)) and not arm.holds(offset)
        for overwrite in loss.overwrites
        for arm in arms
    )


def _proposal(body: Body, store: Assign, loss: Fate, siblings: int) -> Proposal:
    name = store.place.variable.name
    overwrites = [each for each in loss.overwrites if each.token != store.token]
    evidence = [body.evidence(each.token, each.token, "overwritten here") for each in overwrites[:1]]
    if not evidence:
        closing = len(body.function.tokens) - 1
        evidence.append(body.evidence(closing, closing, f"no path from the store to here reads `{name}`"))
    return Proposal(
        store.token,
        store.place,
        name,
        f"the value stored in `{name}` is never read",
        "stored here",
        evidence,
        proved=False,
        facts=_store_facts(body, store, siblings) | _loss_facts(body, store, loss),
        roles={each.token: "<overwrite>" for each in overwrites[:2]},
        removable=_is_removable(body, store),
    )


def _is_removable(body: Body, store: Assign) -> bool:
    """A statement with a line to itself, that only combines numbers and plain local variables."""
    outline, tokens = body.function.outline, body.function.tokens
    line = outline.lines.text_of(body.unit.text, body.line(store.token))
    if store.nested or store.form is Form.INITIALISER or not _PLAIN_STATEMENT.fullmatch(line):
        return False
    statement = words(line)
    span = range(store.token - 1, store.token + len(statement))
    variables = body.graph.variables
    others = {each.name for each in variables if each.obscured or each.kind not in _PLAIN_KINDS}
    plain = {each.name for each in variables if each.storage is not Storage.OUTER} - others
    return (
        [text for text, _ in tokens[span.start + 1 : span.stop]] == statement
        and tokens[span.start][0] in (";", "{", "}")
        and all(map(body.is_written, span))
        and all(word in plain for word in statement if word.isidentifier())
        # After a directive, what precedes it differs from build to build.
        and not body.function.arms
    )


def _call_behind(body: Body, store: Assign) -> Call | None:
    steps = body.graph.block_of[store].steps
    calls = (step for step in steps if isinstance(step, Call) and step.result is not None)
    return next((call for call in calls if call.result in (store.value, *places_in(store.value))), None)


def _is_address(value: Value) -> bool:
    return value == NOT_NULL or addressed(value) is not None


def _store_facts(body: Body, store: Assign, siblings: int) -> Facts:
    value, variable, steps = store.value, store.place.variable, body.graph.steps
    reads = [step for step in steps if isinstance(step, Load | Escape) and step.place.variable is variable]
    real_reads = [step for step in reads if not (isinstance(step, Load) and step.use is Use.UPDATE)]
    stores = [step for step in steps if isinstance(step, Assign) and step.place == store.place]
    call = _call_behind(body, store)
    after = body.source_after(store.token, 80)
    before = body.code[max(body.offset(store.token) - 160, 0) : body.offset(store.token)]
    region = body.function.region
    mentions = len(re.findall(rf"\b{re.escape(variable.name)}\b", body.unit.text[region.start : region.end]))
    return {
        f"form-{store.form}": 1,
        "nested": store.nested,
        "chained": bool(re.match(r"\w+\s*=\s*\w+\s*=[^=]", body.code[body.offset(store.token) :][:80])),
        "value-call": call is not None,
        "value-library-call": call is not None and body.unit.names.summary(call.callee).library,
        "value-zero": value == 0,
        "value-negative": isinstance(value, int) and value < 0,
        "value-positive": isinstance(value, int) and value > 0 and not is_symbol(value),
        "value-symbol": is_symbol(value),
        "value-address": _is_address(value),
        "value-copy": isinstance(value, Place) and call is None,
        "value-computed": isinstance(value, Operation) and not _is_address(value),
        "never-read": not real_reads,
        "reads": scaled(len({step.token for step in real_reads}), 30),
        "read-later": any(step.token > store.token for step in real_reads),
        "returned-elsewhere": any(isinstance(step, Load) and step.use is Use.RETURN for step in reads),
        "first-store": all(step.token >= store.token for step in stores),
        "last-store": all(step.token <= store.token for step in stores),
        "like-stores": scaled(len({step.token for step in stores if step.form is store.form}) - 1, 20),
        "dead-siblings": scaled(siblings - 1, _MAX_PER_VARIABLE),
        "in-loop": body.in_loop(store),
        "in-entry-block": body.graph.block_of[store].index == 0,
        "after-release": bool(re.search(rf"(?i){_RELEASE}[^;]*;\s*$", before)),
        "opens-block": before.rstrip().endswith(("{", ")", "else", ":")),
        "in-default-case": bool(re.search(r"\bdefault\s*:[^}]*$", before)),
        "before-jump": after.startswith(("goto", "break", "continue")),
        "before-return": after.startswith("return"),
        "ends-block": after.startswith("}"),
        "named-in-comment": mentions > len({step.token for step in (*reads, *stores)} | {variable.token}),
    }


def _loss_facts(body: Body, store: Assign, loss: Fate) -> Facts:
    if not loss.overwrites:
        return {"never-overwritten": 1}
    first = loss.overwrites[0]
    call, next_call = _call_behind(body, store), _call_behind(body, first)
    return {
        "always-overwritten": not loss.reaches_end,
        "overwritten-in-block": body.graph.block_of[first] is body.graph.block_of[store],
        "overwritten-in-branches": len({each.token for each in loss.overwrites}) > 1,
        "overwritten-by-same": first.value == store.value and first.value is not None,
        "overwritten-by-call": next_call is not None,
        "overwritten-by-same-callee": bool(call and next_call and call.callee == next_call.callee),
        "overwrite-distance": scaled(abs(body.line(first.token) - body.line(store.token)), 100),
    }


RULE = Rule(
    name="dead-store",
    cwe=563,
    summary="A value is stored in a local variable and never read.",
    hint="use the value, or remove the store",
    documentation=__doc__,
    default_severity=Severity.WARNING,
    propose=propose,
    needs_every_configuration=True,
)
