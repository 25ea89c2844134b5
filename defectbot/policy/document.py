"""Reads YAML as nodes, which keep their lines, so that every complaint can name its place."""

from __future__ import annotations

import difflib
import json
from collections.abc import Collection
from typing import NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.reader import ReaderError

_STANDARD_TAG = "tag:yaml.org,2002:"


class Mistake(Exception):
    def __init__(self, line: int, problem: str, remedy: str) -> None:
        super().__init__(f"{line}: {problem}; {remedy}")


class Entry(NamedTuple):
    key: ScalarNode
    value: Node


class Document:
    """Nodes are visited only as deep as the caller asks, so aliases are never expanded."""

    def __init__(self, text: str) -> None:
        self.root = _compose(text)
        self._entries: dict[Node, dict[str, Entry]] = {}
        self._merging: set[Node] = set()

    def entries(self, node: Node | None, example: str) -> dict[str, Entry]:
        """A mapping's entries, merged ones included. A missing or empty value has none."""
        if node is None or kind_of(node) == "null":
            return {}
        if not isinstance(node, MappingNode):
            raise wrong_type(node, "a mapping", example)
        if node not in self._entries:
            if node in self._merging:
                raise Mistake(line_of(node), "this mapping merges itself", "remove the `<<` that names it")
            self._merging.add(node)
            self._entries[node] = self._flatten(node, example)
            self._merging.remove(node)
        return self._entries[node]

    def fields(self, node: Node | None, noun: str, known: Collection[str], example: str) -> dict[str, Node]:
        """The values of a mapping whose keys must all be `known`."""
        entries = self.entries(node, example)
        for name, entry in entries.items():
            if name not in known:
                raise unknown(entry.key, noun, known)
        return {name: entry.value for name, entry in entries.items()}

    def _flatten(self, node: MappingNode, example: str) -> dict[str, Entry]:
        own: dict[str, Entry] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise wrong_type(key, "a name as the key", example)
            if key.value in own:
                remedy = f"combine it with the one on line {line_of(own[key.value].key)}"
                raise Mistake(line_of(key), f"duplicate key {quoted(key.value)}", remedy)
            own[key.value] = Entry(key, value)
        if merge := own.pop("<<", None):
            for source in merge.value.value if isinstance(merge.value, SequenceNode) else [merge.value]:
                own = self.entries(source, example) | own
        return own


def items(node: Node | None, example: str) -> list[Node]:
    """A list's items. A missing or empty value has none."""
    if node is None or kind_of(node) == "null":
        return []
    if not isinstance(node, SequenceNode):
        raise wrong_type(node, "a list", example)
    return list(node.value)


def kind_of(node: Node) -> str:
    """YAML's name for the node's type: str, bool, int, float, null, seq or map."""
    return node.tag.removeprefix(_STANDARD_TAG)


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def quoted(text: str) -> str:
    return json.dumps(text)


def unknown(node: ScalarNode, noun: str, known: Collection[str]) -> Mistake:
    written = node.value.lower()
    names = {name.lower(): name for name in known}
    close = difflib.get_close_matches(written, names, n=1)
    close = close or [name for name in names if written and name.startswith(written)]
    remedy = f"try {quoted(names[close[0]])}" if close else "try one of " + ", ".join(map(quoted, known))
    return Mistake(line_of(node), f"unknown {noun} {quoted(node.value)}", remedy)


def wrong_type(node: Node, expected: str, example: str) -> Mistake:
    if not node.tag.startswith(_STANDARD_TAG):
        problem = f"YAML reads {quoted(node.tag)} as a tag"
        return Mistake(line_of(node), problem, "put text that starts with ! in quotes")
    if isinstance(node, ScalarNode):
        found = quoted(node.value) if node.value else "nothing"
    else:
        found = "a list" if isinstance(node, SequenceNode) else "a mapping"
    return Mistake(line_of(node), f"expected {expected}, found {found}", f"try {example}")


def _compose(text: str) -> Node | None:
    try:
        loader = yaml.SafeLoader(text)
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        problem = f"YAML does not allow the character {quoted(text[error.position])}"
        raise Mistake(line, problem, "remove it, and save the file as UTF-8") from None
    try:
        return loader.get_single_node()
    except yaml.MarkedYAMLError as error:
        raise _syntax_mistake(error, text) from None
    except RecursionError:
        raise Mistake(loader.line + 1, "values are nested too deeply", "remove the extra levels") from None
    except (ValueError, OverflowError):
        # PyYAML lets these out for an escape beyond Unicode, such as "\Uffffffff".
        raise Mistake(loader.line + 1, "invalid escape", "use single quotes") from None


def _syntax_mistake(error: yaml.MarkedYAMLError, text: str) -> Mistake:
    place, opening, context = error.problem_mark, error.context_mark, error.context or ""
    assert place is not None
    line = place.line + 1
    problem = f"invalid YAML: {error.problem}"
    if "single document" in context:
        return Mistake(line, "a second YAML document starts here", 'remove the "---"')
    if "duplicate anchor" in context:
        return Mistake(line, "duplicate anchor", "give it another name")
    if text.startswith("\t", place.index):
        return Mistake(line, "YAML does not allow a tab here", "use spaces")
    if "alias" in context or "undefined alias" in problem:
        return Mistake(line, "YAML reads * as the start of an alias", "quote the glob, or define the anchor")
    if "escape" in problem:
        return Mistake(line, problem, "separate folders with /, or use single quotes")
    if opening and "simple key" in context:
        return Mistake(opening.line + 1, problem, 'write "key: value", with a space after the colon')
    if opening and ("quoted" in context or "flow" in context):
        if place.index >= len(text):
            line = min(opening.line + 1, text.rstrip().count("\n") + 1)
            return Mistake(line, "a quote or bracket is still open at the end of the file", "close it")
        return Mistake(line, problem, f"check the commas, quotes and brackets from line {opening.line + 1}")
    return Mistake(line, problem, "check the indentation, and quote text that holds punctuation")
