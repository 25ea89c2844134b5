"""The pictures that a change adds, and that show code."""

from __future__ import annotations

from defectbot.change import Change
from defectbot.core.errors import Unanalysable, UsageError
from defectbot.core.findings import Site, Skip
from defectbot.core.settings import Settings
from defectbot.core.verdict import Verdict
from defectbot.identify.signatures import MAX_PICTURE_BYTES, is_pointer, needing_pillow
from defectbot.rules.code_as_image import RULE, site_of
from defectbot.versions import reason_for

MIN_CONFIDENCE = 0.5
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")


def is_searched(path: str, settings: Settings) -> bool:
    return path.lower().endswith(_SUFFIXES) and not settings.is_off(RULE.name, path)


def code_in_pictures(change: Change, settings: Settings, skipped: list[Skip]) -> list[tuple[Site, Verdict]]:
    paths = {
        path
        for path in change.files
        if is_searched(path, settings) and (path in change.named or not settings.excludes(path))
    }
    found = []
    for path in sorted(_added(change, paths - change.vendored_or_generated(paths - change.named))):
        try:
            if scored := _examined(change, path):
                found.append(scored)
        except UsageError:
            raise
        except Exception as error:
            skipped.append(Skip(path, None, f"it was not searched for code: {reason_for(error)}"))
    return found


def _added(change: Change, paths: set[str]) -> set[str]:
    """Neither edited nor moved."""
    for parent in change.parents:
        if paths := paths - parent.old_files:
            old = set(map(parent.tree.version, parent.old_files))
            paths = {path for path in paths if change.after.version(path) not in old}
    return paths


def _examined(change: Change, path: str) -> tuple[Site, Verdict] | None:
    content = change.after.start_of(path, MAX_PICTURE_BYTES + 1)
    if is_pointer(content):
        raise Unanalysable("it is a pointer to content that is stored elsewhere")
    with needing_pillow():
        from defectbot.identify.pictures import decoded
        from defectbot.identify.reader import shipped_reader
        from defectbot.identify.screenshots import examine
    language, confidence, _ = examine(decoded(content), shipped_reader())
    return (
        (site_of(path, language), Verdict(confidence, confidence >= MIN_CONFIDENCE, False))
        if language
        else None
    )
