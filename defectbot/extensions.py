"""The files of a change whose content is not what their extension says."""

from __future__ import annotations

import re
from contextlib import suppress

from defectbot.change import Change, Parent
from defectbot.core.errors import Unanalysable, UsageError
from defectbot.core.findings import Site, Skip
from defectbot.core.settings import ANY_LANGUAGE, Settings
from defectbot.core.tree import SOURCE_SUFFIXES
from defectbot.core.verdict import Verdict
from defectbot.identify.catalogue import CPP, C, shipped_catalogue
from defectbot.identify.claims import (
    claimed_languages,
    extension_of,
    may_be_c_family,
    overrules_its_extension,
)
from defectbot.identify.excerpts import BYTES_READ
from defectbot.identify.signatures import BINARY_FAMILIES
from defectbot.rules.mislabelled_extension import Mislabel, mislabel, site_of
from defectbot.syntax.text import as_text
from defectbot.versions import reason_for

_FIXTURES = re.compile(
    r"""(^|/)( _*fixtures?_* | test[-_]?(data|cases?|files|inputs?|resources) | corpus | corpora
             | [^/]*fuzz[^/]* | golden | _*snapshots_*
             | tests?/([^/]+/)?(data|files|inputs?|resources|samples|expected) )/""",
    re.IGNORECASE | re.VERBOSE,
)


class Extensions:
    def __init__(self, change: Change, settings: Settings) -> None:
        self._change = change
        self._settings = settings
        self.scored: list[tuple[Site, Verdict]] = []
        self.skipped: list[Skip] = []
        self.hidden_code: set[str] = set()
        """C and C++ under another extension."""

    def examine(self) -> None:
        found = {}
        for path in sorted(self._change.files):
            try:
                if result := self._mislabel(path):
                    found[path] = result
            except UsageError:
                raise
            except Exception as error:
                # The analysis names an unreadable source file itself.
                if not (isinstance(error, Unanalysable) and path in self._change.paths):
                    self.skipped.append(
                        Skip(path, None, f"its extension was not checked: {reason_for(error)}")
                    )
        excused = self._change.vendored_or_generated(found.keys() - self._change.named)
        excused |= self._change.with_stated_language(found)
        for path, result in found.items():
            if path not in excused:
                self._report(path, result)

    def _mislabel(self, path: str) -> Mislabel | None:
        claimed = self._claimed(path)
        if claimed is None:
            return None
        content = self._change.after.start_of(path, BYTES_READ)
        may_hide_code = not path.endswith(SOURCE_SUFFIXES) and may_be_c_family(content.replace(b"\r", b"\n"))
        # Most commits only edit files, and so never load the model.
        if not may_hide_code and any(_is_mostly_old(path, content, each) for each in self._change.parents):
            return None
        return mislabel(path, content, as_text(content), claimed)

    def _claimed(self, path: str) -> list[str] | None:
        """Empty for a binary format, and None where the extension is not to be judged."""
        settings, extension = self._settings, extension_of(path)
        is_fixture = _FIXTURES.search(path) if settings.fixtures is None else path in settings.fixtures
        allowed = settings.extensions.get(extension, ())
        if (
            is_fixture
            or ANY_LANGUAGE in allowed
            or (allowed and overrules_its_extension(path, shipped_catalogue()))
            or (settings.excludes(path) and path not in self._change.named)
        ):
            return None
        claimed = [*claimed_languages(path, shipped_catalogue()), *allowed]
        return claimed if claimed or extension in BINARY_FAMILIES else None

    def _report(self, path: str, result: Mislabel) -> None:
        if result.kind in (C, CPP):
            self.hidden_code.add(path)
        if not any(self._was_mislabelled_alike(path, result, each) for each in self._change.parents):
            self.scored.append((site_of(path, result), Verdict(result.confidence, True, False)))

    def _was_mislabelled_alike(self, path: str, result: Mislabel, parent: Parent) -> bool:
        content = _old_content(path, parent)
        old = mislabel(path, content, as_text(content), self._claimed(path) or [])
        return old is not None and (old.kind == result.kind or {old.kind, result.kind} == {C, CPP})


def _old_content(path: str, parent: Parent) -> bytes:
    with suppress(Unanalysable):
        if path in parent.old_files:
            return parent.tree.start_of(path, BYTES_READ)
    return b""


def _is_mostly_old(path: str, content: bytes, parent: Parent) -> bool:
    """One class is enough to turn C into C++, so that file is always looked at."""
    lines, old_lines = set(content.splitlines()), set(_old_content(path, parent).splitlines())
    is_mostly_old = 2 * sum(map(len, lines & old_lines)) > sum(map(len, lines))
    return is_mostly_old and extension_of(path) != "c"
