"""The folders of a project that are likely not its own work."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

FOREIGN_FOLDER = re.compile(
    r"""(^|/)(
        vendor(ed)? | (third|3rd)[_-]?party | extern(als?)? | ext | deps | bundled | subprojects | contrib
        | gnulib | ccan | g(oogle)?test | gmock | [^/]*generated[^/]* | (auto)?gen
    )/""",
    re.IGNORECASE | re.VERBOSE,
)
GENERATED_BANNER = re.compile(
    rb"generated (by|from|with|automatically)|auto(matically)?[ -]?generated|do not edit|made by GNU Bison",
    re.IGNORECASE,
)
BANNER_BYTES = 1500
_MIN_GENERATED_FILES = 3
_MIN_SHARE_GENERATED = 0.9


def foreign_folders(starts: Iterable[tuple[str, bytes]]) -> dict[str, int]:
    """From each source file's path and first bytes: the folders, each with its number of such files."""
    named: Counter[str] = Counter()
    files: Counter[str] = Counter()
    generated: Counter[str] = Counter()
    for path, start in starts:
        if match := FOREIGN_FOLDER.search(path):
            named[path[: match.end() - 1]] += 1
            continue
        parts = path.split("/")
        folders = ["/".join(parts[:depth]) for depth in range(1, len(parts))]
        files.update(folders)
        generated.update(folders if GENERATED_BANNER.search(start) else ())
    for folder, count in sorted(generated.items()):
        is_inside_another = any(folder.startswith(f"{other}/") for other in named)
        if count >= max(_MIN_GENERATED_FILES, _MIN_SHARE_GENERATED * files[folder]) and not is_inside_another:
            named[folder] = files[folder]
    return dict(sorted(named.items()))
