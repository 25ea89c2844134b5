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
from defectbot.core.naming import sounds_releasing
from defectbot.core.types import TypeKind
from defectbot.flow.liveness import Fate, dead_stores, fate
from defectbot.ir.steps import Assign, Form
from defectbot.ir.values import Place, Storage
from defectbot.rules.body import Body
from defectbot.rules.dead_store_facts import RELEASE, call_behind, dead_store_facts, is_constant
from defectbot.rules.rule import Proposal, Rule
from defectbot.rules.witness import is_in_macro
from defectbot.syntax.functions import directives_in
from defectbot.syntax.tokens import words

_PLAIN_KINDS = (TypeKind.SCALAR, TypeKind.POINTER)
_PLAIN_STATEMENT = re.compile(r"\s*\w+\s*[-+|&]?=\s*-?\w+(?:\s*[-+*|&]\s*\w+)*\s*;\s*")
_CHAINED_CONSTANT = re.compile(r"\s*(?:[\w.>\[\]-]+\s*=\s*){2,}-?(?:\d[\w.]*|[A-Z_]+|nullptr|false)\s*")
_SAYS_IGNORED = re.compile(r"(?i)dummy|unused|ignore|junk|discard|^_+$")


def propose(body: Body) -> Iterator[Proposal]:
    if any(each.name == "include" for each in directives_in(body.function.outline, body.function.region)):
        return  # the included text may read anything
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
        or _is_part_of_a_reset(body, store)
        or _takes_what_its_release_returns(body, store)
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
    return store.form is Form.INITIALISER and (is_constant(store.value) or _copies_a_parameter(store))


def _copies_a_parameter(store: Assign) -> bool:
    value = store.value
    return isinstance(value, Place) and not value.path and value.variable.storage is not Storage.TEMPORARY


def _clears_a_pointer(store: Assign) -> bool:
    """`free(p); p = NULL;` guards against code that is added later."""
    return store.value == 0 and store.place.variable.kind is not TypeKind.SCALAR


def _resets_what_was_released(body: Body, store: Assign) -> bool:
    """`close(fd); fd = -1;` is the same habit."""
    if not is_constant(store.value):
        return False
    offset, name = body.offset(store.token), re.escape(store.place.variable.name)
    released = rf"(?i){RELEASE}\w*\s*\([^;]*\b{name}\b"
    return bool(re.search(released, body.code[max(offset - 200, 0) : offset]))


def _is_last_of_a_run(store: Assign) -> bool:
    """`*out++ = last;` keeps the look of the lines above it."""
    return store.form is Form.INCREMENT and store.nested


def _is_part_of_a_reset(body: Body, store: Assign) -> bool:
    """`first = last = count = 0;` clears a whole group, without asking which of them needs it."""
    offset = body.offset(store.token)
    before = re.split(r"[;{}]", body.code[max(offset - 120, 0) : offset])[-1]
    return bool(_CHAINED_CONSTANT.fullmatch(before + body.source_of_statement(store.token)))


def _takes_what_its_release_returns(body: Body, store: Assign) -> bool:
    """`set = set_free(set);` clears the pointer."""
    call = call_behind(body, store)
    return (
        call is not None
        and call.arguments == (store.place,)
        and store.place.variable.kind is not TypeKind.SCALAR
        and sounds_releasing(call.callee)
    )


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
        facts=dead_store_facts(body, store, loss, siblings),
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
