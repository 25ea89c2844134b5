"""The findings that a project has accepted for now. Every version of the file must stay readable."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from defectbot.core.errors import UsageError
from defectbot.core.findings import Site
from defectbot.policy.severity import digest

BASELINE_FILE = ".defectbot-baseline.json"
VERSION = 1


class Entry(NamedTuple):
    """It holds no line number, and of the code only a digest."""

    path: str
    function: str
    rule: str
    variable: str
    statement: str

    @classmethod
    def of(cls, site: Site) -> Entry:
        return cls(site.path, site.function, site.rule, site.variable, digest(site.statement))


_UNCHANGED = attrgetter("function", "rule", "variable", "statement")
_FUNCTION_RENAMED = attrgetter("rule", "variable", "statement")
_STATEMENT_EDITED = attrgetter("function", "rule", "variable")


class Baseline:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = sorted(entries)
        self.used: Counter[Entry] = Counter()
        """The entries that have excused a finding."""
        self._by_path: defaultdict[str, list[Entry]] = defaultdict(list)
        self._by_code: defaultdict[object, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            self._by_path[entry.path].append(entry)
            self._by_code[_UNCHANGED(entry)].append(entry)

    @classmethod
    def parse(cls, content: bytes, name: str) -> Baseline:
        try:
            data = json.loads(content)
            if data["version"] != VERSION:
                raise UsageError(f"{name}: version {data['version']} needs a newer defectbot")
            entries = [Entry(*(each[field] for field in Entry._fields)) for each in data["findings"]]
            if all(isinstance(value, str) for entry in entries for value in entry):
                return cls(entries)
        except json.JSONDecodeError as error:
            raise UsageError(
                f"{name}:{error.lineno}: not valid JSON ({error.msg}); is a merge unfinished?"
            ) from None
        except (KeyError, TypeError, ValueError, RecursionError):
            pass
        raise UsageError(f"{name}: not a baseline that `defectbot baseline record` wrote")

    def to_bytes(self) -> bytes:
        """One finding a line, so that it diffs and merges well."""
        lines = ",\n".join(f"  {json.dumps(entry._asdict())}" for entry in self.entries)
        return f'{{"version": {VERSION}, "findings": [\n{lines}\n]}}\n'.encode()

    def known(self, sites: Sequence[Site], text_of: Callable[[str], str] | None) -> list[int]:
        """Which of one file's sites it holds. Without `text_of`, only those that stand as they were.

        No file's answer depends on another's findings, so any share of a tree gives the same ones.
        """
        wanted = dict(enumerate(map(Entry.of, sites)))
        own = Counter(self._by_path.get(sites[0].path, ())) if sites else Counter()
        self._pair(wanted, own, _UNCHANGED)
        if text_of:
            others = dict.fromkeys(
                each for entry in wanted.values() for each in self._by_code[_UNCHANGED(entry)]
            )
            moved = [each for each in others if each.path != sites[0].path and _has_left(each, text_of)]
            spare = Counter(e for each in moved for e in self._by_code[_UNCHANGED(each)] if e == each)
            self._pair(wanted, spare, _UNCHANGED)
            self._pair(wanted, own, _STATEMENT_EDITED)
            renamed = Counter({each: count for each, count in own.items() if _has_left(each, text_of)})
            self._pair(wanted, renamed, _FUNCTION_RENAMED)
        return [index for index in range(len(sites)) if index not in wanted]

    def _pair(self, wanted: dict[int, Entry], spare: Counter[Entry], key: Callable[[Entry], object]) -> None:
        """Takes the pairs out of both. Each entry excuses one site."""
        waiting = defaultdict(list)
        for entry in spare.elements():
            waiting[key(entry)].append(entry)
        for index, entry in list(wanted.items()):
            if alike := waiting[key(entry)]:
                spare[alike[-1]] -= 1
                self.used[alike.pop()] += 1
                del wanted[index]


def _has_left(entry: Entry, text_of: Callable[[str], str]) -> bool:
    """Its file is gone, or no longer names its function."""
    name = re.escape(entry.function.rpartition("::")[2])
    return not re.search(rf"(?<!\w){name}(?!\w)" if name else r"\S", text_of(entry.path))
