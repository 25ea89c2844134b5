"""What the model is told about a dead store."""

from __future__ import annotations

import re

from defectbot.flow.liveness import Fate
from defectbot.ir.steps import Assign, Call, Escape, Form, Load, Use
from defectbot.ir.values import NOT_NULL, Operation, Place, Value, addressed, is_symbol, places_in
from defectbot.rules.body import Body
from defectbot.rules.measures import scaled
from defectbot.rules.rule import Facts

_MAX_PER_VARIABLE = 16
RELEASE = "(free|close|destroy|unref|release|delete|unmap)"
_MUST_BE_USED = re.compile(r"warn_unused|(?i:must_?(check|use)|nodiscard|wur\b|unused_result)")
# glibc and GLib mark these so, and a store is the usual way to quiet the compiler.
_LIBRARY_INSISTS = re.compile(
    r"p?(read|write)|f(read|write|gets|scanf|truncate)|system|f?ch(dir|own)|pipe|dup|nice|g_s?list_\w+"
)


def dead_store_facts(body: Body, store: Assign, loss: Fate, siblings: int) -> Facts:
    facts = _store_facts(body, store, siblings) | _loss_facts(body, store, loss)
    return facts | _idiom_facts(body, store, facts)


def is_constant(value: Value) -> bool:
    return value is not None and not any(places_in(value))


def call_behind(body: Body, store: Assign) -> Call | None:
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
    call = call_behind(body, store)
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
        "after-release": bool(re.search(rf"(?i){RELEASE}[^;]*;\s*$", before)),
        "opens-block": before.rstrip().endswith(("{", ")", "else", ":")),
        "in-default-case": bool(re.search(r"\bdefault\s*:[^}]*$", before)),
        "before-jump": after.startswith(("goto", "break", "continue")),
        "before-return": after.startswith("return"),
        "ends-block": after.startswith("}"),
        "named-in-comment": mentions > len({step.token for step in (*reads, *stores)} | {variable.token}),
    }


def _idiom_facts(body: Body, store: Assign, facts: Facts) -> Facts:
    """Signs that the author keeps a pattern, and would not drop one line of it."""
    call, region, offset = call_behind(body, store), body.function.region, body.offset(store.token)
    text, statement = body.code[region.body : region.end], body.source_of_statement(store.token)
    prototypes = body.unit.names.prototypes(call.callee) if call else []
    is_insisted_on = any(_MUST_BE_USED.search(f"{each.before} {each.after}") for each in prototypes)
    is_fixed = is_constant(store.value) and store.form is Form.PLAIN
    earlier = re.split(r"[;{}]", body.code[max(offset - 200, 0) : offset])[-2:-1]
    neighbours = [*earlier, body.source_after(store.token, 200).partition(";")[0]]
    stores_beside = [each for each in neighbours if re.fullmatch(r"\s*[\w.>*\[\]-]+\s*[-+]?=[^=][^(]*", each)]
    others = [
        each for each in body.graph.assignments if each.place == store.place and each.token != store.token
    ]
    return {
        "result-must-be-used": is_insisted_on or bool(call and _LIBRARY_INSISTS.fullmatch(call.callee)),
        "statement-repeats": scaled(text.count(statement) - 1, 6),
        "stores-beside": len(stores_beside) / 2,
        "constant-among-stores": is_fixed and bool(stores_beside),
        "constant-default": is_fixed and facts["first-store"],
        "constant-last": is_fixed and facts["last-store"] and not facts["first-store"],
        "constant-never-read": is_fixed and facts["never-read"],
        "flag": is_fixed and bool(re.search(r"(?i)=\s*(true|false)\b", statement)),
        "feeds-its-own-call": call is not None and store.place in call.arguments,
        "tested-like-the-others": store.nested and any(each.nested for each in others),
        "last-of-several": facts["last-store"] and len(others) > 1 and not facts["never-read"],
        "call-overwritten": call is not None and not store.nested and facts.get("always-overwritten", 0),
    }


def _loss_facts(body: Body, store: Assign, loss: Fate) -> Facts:
    if not loss.overwrites:
        return {"never-overwritten": 1}
    first = loss.overwrites[0]
    call, next_call = call_behind(body, store), call_behind(body, first)
    return {
        "always-overwritten": not loss.reaches_end,
        "overwritten-in-block": body.graph.block_of[first] is body.graph.block_of[store],
        "overwritten-in-branches": len({each.token for each in loss.overwrites}) > 1,
        "overwritten-by-same": first.value == store.value and first.value is not None,
        "overwritten-by-call": next_call is not None,
        "overwritten-by-same-callee": bool(call and next_call and call.callee == next_call.callee),
        "overwrite-distance": scaled(abs(body.line(first.token) - body.line(store.token)), 100),
    }
