"""Members that a constructor leaves without a value: one of C++, or a C function that fills raw memory."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from defectbot.core.naming import sounds_acquiring, unqualified
from defectbot.core.types import Member, TypeKind
from defectbot.flow.callees import RESULT
from defectbot.ir.steps import Assign, Call, Escape
from defectbot.ir.values import DEREFERENCE, Place, Storage, Variable, addressed
from defectbot.rules.body import Body
from defectbot.rules.measures import scaled
from defectbot.rules.rule import Facts, Proposal
from defectbot.syntax.outline import Outline, Region

MAX_SHARE_OMITTED = 0.6
MAX_OMITTED = 5
"""A constructor that leaves out more means them to be set later."""
MAX_HELPER_DEPTH = 2

_WRITE = re.compile(r"\s*=[^=]")
_SETS_EVERYTHING = re.compile(
    r"\*\s*this\s*[=)]|(?i:memset|zero)\w*\s*\(|mem\w+\s*\(\s*this|[;{}]\s*[A-Z_]{4,}\s*(\(\s*\))?\s*;"
)


def omitted_members(body: Body) -> Iterator[Proposal]:
    if body.function.cpp and body.graph.steps[0].token == 0:  # not a lambda
        yield from _of_constructor(body)
    yield from _of_allocations(body)


def _of_constructor(body: Body) -> Iterator[Proposal]:
    region, code = body.function.region, body.code
    owner, _, name = region.name.rpartition("::")
    record = body.unit.names.record(name) if name == unqualified(owner) else None
    text = body.unit.names.record_text(name)
    if record is None or text is None or not region.parameters or re.search(r"\bunion\b", text.body):
        return
    written = body.unit.text[region.parameters[1] : region.end]
    if re.search(rf":\s*{name}\s*[({{]", written):
        return  # it delegates
    methods = [
        (outline, each)
        for outline in (body.unit.outline, *body.unit.headers.values())
        if outline is body.unit.outline or outline.code is text.code
        for each in outline.contents.functions
        if f"::{each.name}".rpartition("::")[0].endswith(f"::{name}") and each is not region
    ]
    reached = _with_helpers(written, text.body, methods)
    if reached is None or _SETS_EVERYTHING.search(reached):
        return
    words = {*re.findall(r"\w+", reached), *(token for token, _ in body.function.tokens)}
    plain = [member for member in record.members if member.is_plain]
    omitted = [member for member in plain if not member.has_default and member.name not in words]
    others = [(each.name, outline.code[each.start : each.end]) for outline, each in methods]
    for member in omitted if _is_an_oversight(omitted, plain) else ():
        facts = _use_facts(member, others, name)
        if facts["read-first-somewhere"]:
            place = Place(Variable(member.name, Storage.OUTER, member.kind, 0))
            facts |= _count_facts(omitted, plain) | {
                "omitted-by-constructor": 1,
                "constructor-hands-out-this": bool(re.search(r"[(,]\s*this\s*[,)]", reached)),
                "constructor-takes-nothing": not code[slice(*region.parameters)].strip("() \n"),
            }
            message = f"the constructor leaves `{member.name}` without a value"
            label = f"`{member.name}` is not set"
            yield Proposal(0, place, member.name, message, label, [], False, facts, {}, offset=region.start)


def _with_helpers(written: str, declarations: str, methods: Sequence[tuple[Outline, Region]]) -> str | None:
    """The text of the constructor and of the methods that it calls, or None if one cannot be read."""
    reached, fresh = written, written
    for _ in range(MAX_HELPER_DEPTH + 1):
        called = set(re.findall(r"(?:(?<![\w.>])|this->)(\w+)\s*\(", fresh))
        bodies = [(unqualified(each.name), outline.code[each.body : each.end]) for outline, each in methods]
        declared = {name for name in called if re.search(rf"[\w*&]\s+[*&]?{name}\s*\(", declarations)}
        if declared - {name for name, _ in bodies}:
            return None
        fresh = " ".join(text for name, text in bodies if name in declared and text not in reached)
        reached += fresh
    return reached


def _of_allocations(body: Body) -> Iterator[Proposal]:
    graph = body.graph
    for store in graph.assignments:
        call, variable = graph.call_giving.get(store.value), store.place.variable
        if not call or store.place.path or variable.kind is not TypeKind.POINTER or variable.obscured:
            continue
        if body.function.cpp or not sounds_acquiring(call.callee) or not _takes_one_size(call):
            continue
        record = body.unit.names.record(variable.type_name)
        if record is None or _is_filled_elsewhere(body, store.place):
            continue
        region = body.function.region
        words = {
            *re.findall(r"\w+", body.unit.text[region.body : region.end]),
            *(t for t, _ in body.function.tokens),
        }
        plain = [member for member in record.members if member.is_plain]
        omitted = [member for member in plain if member.name not in words]
        if not _is_an_oversight(omitted, plain) or not body.callees.acquisition(call, RESULT).unset:
            continue
        others = [
            (each.name, body.code[each.body : each.end]) for each in body.unit.outline.contents.functions
        ]
        for member in omitted:
            facts = (
                _use_facts(member, others, None)
                | _count_facts(omitted, plain)
                | {"omitted-after-allocation": 1}
            )
            place = store.place.then(DEREFERENCE, member.name)
            message = f"`{place}` is left without a value, though the other members get one"
            evidence = [body.evidence(call.token, call.token, "this memory is not cleared")]
            if facts["read-first-somewhere"]:
                yield Proposal(
                    store.token, place, str(place), message, "allocated here", evidence, False, facts, {}
                )


def _takes_one_size(call: Call) -> bool:
    return any(str(getattr(value, "operator", "")).startswith("sizeof(") for value in call.arguments)


def _is_filled_elsewhere(body: Body, pointer: Place) -> bool:
    """A callee, or an assignment to the whole, may set any member."""
    whole = pointer.then(DEREFERENCE)
    for step in body.graph.steps:
        if isinstance(step, Call) and (pointer in step.arguments or whole in map(addressed, step.arguments)):
            if not body.callees.release(step, 0).released_when or len(step.arguments) > 1:
                return True
        elif isinstance(step, Assign | Escape) and step.place == whole:
            return True
    return False


def _is_an_oversight(omitted: Sequence[Member], plain: Sequence[Member]) -> bool:
    return 0 < len(omitted) <= MAX_OMITTED and len(omitted) <= len(plain) * MAX_SHARE_OMITTED


def _count_facts(omitted: Sequence[Member], plain: Sequence[Member]) -> Facts:
    return {"omitted": scaled(len(omitted) - 1, MAX_OMITTED), "share-omitted": len(omitted) / len(plain)}


def _use_facts(member: Member, functions: Sequence[tuple[str, str]], class_name: str | None) -> Facts:
    """What each other function does with the member first."""
    mention = re.compile(
        rf"{'(?<![.>])' if class_name else '(?<=[.>])'}\b{re.escape(member.name)}\b(?!\s*::)"
    )
    readers: list[str] = []
    writers: list[str] = []
    for name, text in functions:
        if match := mention.search(text.replace("this->", "      ")):
            is_constructor = unqualified(name) == class_name
            writes = is_constructor or _WRITE.match(text, match.end()) or text[match.start() - 1] == "&"
            (writers if writes else readers).append(unqualified(name))
    return {
        "read-first-somewhere": bool(readers),
        "first-readers": scaled(len(readers), 10),
        "first-writers": scaled(len(writers), 10),
        "no-writer": not writers,
        "set-by-another-constructor": class_name in writers,
        "set-by-an-initialiser": any(
            re.search(r"(?i)init|open|start|setup|reset|create|load|begin", n) for n in writers
        ),
        "set-by-a-setter": any(re.search(r"(?i)set", name) for name in writers),
        "read-when-destroyed": any(re.search(r"(?i)^~|free|destroy", name) for name in readers),
        "member-is-pointer": member.kind is TypeKind.POINTER,
    }
