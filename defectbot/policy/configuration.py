"""The keys of .defectbot.yml and the values that they take."""

from __future__ import annotations

import re

from yaml import MappingNode, Node, ScalarNode

from defectbot.core.errors import UsageError
from defectbot.core.findings import Severity
from defectbot.core.settings import ANY_LANGUAGE, Override, RuleSetting, Settings
from defectbot.core.summary import FunctionHints
from defectbot.identify.catalogue import shipped_catalogue
from defectbot.identify.claims import extension_of
from defectbot.policy.document import Document, Mistake, items, kind_of, line_of, quoted, unknown, wrong_type
from defectbot.policy.globs import Glob, PathSet
from defectbot.rules import RULES

RULE_NAMES = tuple(RULES)
_SECTIONS = ("rules", "exclude", "overrides", "functions", "extensions", "fixtures", "risk-model")
_HINTS = ("never-return", "may-return-null", "never-null", "allocators", "takes-ownership")
_SEVERITIES = tuple(severity.value for severity in Severity)
_FUNCTION_NAME = re.compile(r"(?:::)?(?!\d)[\w$]++(?:::~?[\w$]++)*+")
_OVERRIDE_EXAMPLE = '{paths: ["tests/**"], rules: {dead-store: off}}'


def parse_settings(text: str, name: str) -> Settings:
    try:
        document = Document(text)
        sections = document.fields(document.root, "key", _SECTIONS, "rules: {dead-store: off}")
        overrides = items(sections.get("overrides"), f"[{_OVERRIDE_EXAMPLE}]")
        return Settings(
            rules=_rules(document, sections.get("rules")),
            exclude=_paths(sections.get("exclude")),
            overrides=tuple(_override(document, node) for node in overrides),
            hints=_hints(document, sections.get("functions")),
            extensions=_extensions(document, sections.get("extensions")),
            fixtures=_paths(sections["fixtures"]) if "fixtures" in sections else None,
            risk_model=_project_file(sections.get("risk-model")),
        )
    except Mistake as mistake:
        raise UsageError(f"{name}:{mistake}") from None


def _rules(document: Document, node: Node | None) -> dict[str, RuleSetting]:
    rules = document.fields(node, "rule", RULE_NAMES, "{dead-store: off}")
    return {name: _rule_setting(document, value) for name, value in rules.items()}


def _rule_setting(document: Document, node: Node) -> RuleSetting:
    if not isinstance(node, MappingNode) and kind_of(node) != "null":
        return RuleSetting(_severity(node))
    fields = document.fields(node, "key", ("severity", "min-confidence"), "{severity: error}")
    return RuleSetting(
        _severity(fields["severity"]) if "severity" in fields else None,
        _confidence(fields["min-confidence"]) if "min-confidence" in fields else None,
    )


def _severity(node: Node) -> Severity:
    if not isinstance(node, ScalarNode) or not node.value:
        raise wrong_type(node, "a severity", "error, warning, note or off")
    # To YAML a bare `off` is false, and a tool that rewrites the file may spell it so.
    if kind_of(node) == "bool" and node.value.lower() in ("off", "false", "no"):
        return Severity.OFF
    if node.value not in _SEVERITIES:
        raise unknown(node, "severity", _SEVERITIES)
    return Severity(node.value)


def _confidence(node: Node) -> float:
    mistake = wrong_type(node, "a confidence from 0 to 1", "0.8")
    try:
        confidence = float(node.value)
    except (TypeError, ValueError):
        raise mistake from None
    if not 0 <= confidence <= 1:
        raise mistake
    return confidence


def _paths(node: Node | None) -> PathSet:
    example = quoted(node.value if isinstance(node, ScalarNode) else "third_party/**")
    return PathSet(tuple(_glob(item) for item in items(node, f"[{example}]")))


def _glob(node: Node) -> Glob:
    if not isinstance(node, ScalarNode) or kind_of(node) != "str" or not node.value.strip("!/. "):
        raise wrong_type(node, "a glob in quotes", '"third_party/**"')
    return Glob.parse(node.value)


def _project_file(node: Node | None) -> str | None:
    if node is None or kind_of(node) == "null":
        return None
    # `risk train` writes there, so it must not lead out of the project or into git's own folder.
    parts = re.split(r"[/\\]", node.value.removeprefix("./")) if kind_of(node) == "str" else [""]
    if any(part.lower() in ("", "..", ".git") or ":" in part or not part.isprintable() for part in parts):
        raise wrong_type(node, "a path from the repository's root", ".defectbot-risk.npz")
    return "/".join(parts)


def _override(document: Document, node: Node) -> Override:
    keys = ("paths", "rules")
    fields = document.fields(node, "key", keys, _OVERRIDE_EXAMPLE)
    for key in keys:
        if key not in fields:
            raise Mistake(line_of(node), f"this override has no {quoted(key)}", f"try {_OVERRIDE_EXAMPLE}")
    return Override(_paths(fields["paths"]), _rules(document, fields["rules"]))


def _extensions(document: Document, node: Node | None) -> dict[str, list[str]]:
    extensions: dict[str, list[str]] = {}
    for key, value in document.entries(node, "{tpl: [HTML, PHP]}").values():
        if not isinstance(key, ScalarNode) or not re.fullmatch(r"\.?[\w+-]+", key.value):
            raise wrong_type(key, "an extension", "tpl")
        listed = [value] if isinstance(value, ScalarNode) else items(value, "[HTML, PHP]")
        extensions.setdefault(extension_of(f"name.{key.value}"), []).extend(map(_language, listed))
    return extensions


def _language(node: Node) -> str:
    if not isinstance(node, ScalarNode) or not node.value:
        raise wrong_type(node, "a language", f"C++, or {ANY_LANGUAGE}")
    names = {name.lower(): name for name in (*shipped_catalogue().languages, ANY_LANGUAGE)}
    if node.value.lower() not in names:
        raise unknown(node, "language", tuple(names.values()))
    return names[node.value.lower()]


def _hints(document: Document, node: Node | None) -> FunctionHints:
    fields = document.fields(node, "key", _HINTS, "{never-return: [board_reset]}")
    may_return_null = _functions(fields.get("may-return-null"))
    never_null = _functions(fields.get("never-null"))
    for name, place in never_null.items():
        if name in may_return_null:
            problem = f"{quoted(name)} is under both may-return-null and never-null"
            raise Mistake(line_of(place), problem, "remove one of them")
    allocators = document.entries(fields.get("allocators"), "{pool_get: pool_put}")
    owners = document.entries(fields.get("takes-ownership"), "{list_add: 2}")
    return FunctionHints(
        never_return=frozenset(_functions(fields.get("never-return"))),
        may_return_null=frozenset(may_return_null),
        never_null=frozenset(never_null),
        allocators={_function(key): _function(value) for key, value in allocators.values()},
        takes_ownership={_function(key): _argument_number(value) for key, value in owners.values()},
    )


def _functions(node: Node | None) -> dict[str, Node]:
    example = quoted(node.value) if isinstance(node, ScalarNode) else "first_function, second_function"
    return {_function(item): item for item in items(node, f"[{example}]")}


def _function(node: Node) -> str:
    if (
        not isinstance(node, ScalarNode)
        or kind_of(node) == "null"
        or not _FUNCTION_NAME.fullmatch(node.value)
    ):
        raise wrong_type(node, "a function's name", "the name alone, such as pool_get")
    return str(node.value)


def _argument_number(node: Node) -> int:
    if not isinstance(node, ScalarNode) or not re.fullmatch(r"[1-9][0-9]{0,2}", node.value):
        raise wrong_type(node, "an argument's number", "1 for the first argument")
    return int(node.value)
