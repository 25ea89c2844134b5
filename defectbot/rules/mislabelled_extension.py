"""A file's content is plainly not what its extension says.

Compilers, editors and other hooks go by the name, so they misread the file or pass it over. Often
it is the trace of an accident, such as a failed download that saved an error page.

Faulty:

    shapes.c:        class Shape { public: virtual ~Shape(); };
    zlib.tar.gz:     <html><head><title>404 Not Found</title></head>

Repaired:

    shapes.cpp, and the archive downloaded again

It speaks only when the claimed type is implausible, not merely second best. C or C++ that it finds
under a wrong extension is checked for defects too.

Not seen: short files, extensions that are unknown or have several meanings, templates, test
fixtures, and one language under the extension of another that it is easily mistaken for.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from defectbot.core.findings import Evidence, Severity, Site
from defectbot.identify.catalogue import CPP, OTHER, C, shipped_catalogue
from defectbot.identify.claims import PROSE, bears_out, extension_of
from defectbot.identify.excerpts import is_text, plain
from defectbot.identify.signatures import BINARY_FAMILIES, binary_format, is_html_page, is_pointer
from defectbot.rules.rule import Rule
from defectbot.syntax.cpp_marks import cpp_mark
from defectbot.syntax.text import Lines

MIN_BYTES = 200
MIN_BYTES_OF_A_PAGE = 60
MAX_SHARE_OF_THE_CLAIM = 0.005
SHORT_BYTES = 500
"""Of a shorter file, the claim must be ten times less likely still."""
MIN_SHARE_OF_THE_FAMILY = 0.4
MIN_SHARE_AGAINST_PROSE = 0.9
_LINES_WEIGHED = 150
_LINES_SHOWN = 2


class Mislabel(NamedTuple):
    kind: str
    """A language, or the name of a binary format."""
    extension: str
    confidence: float
    evidence: tuple[Evidence, ...] = ()


def mislabel(path: str, content: bytes, text: str, claimed: Sequence[str]) -> Mislabel | None:
    """`text` is the content as it will be quoted. With no language claimed, the extension is a binary one."""
    if len(content) < MIN_BYTES_OF_A_PAGE or is_pointer(content):
        return None
    if not is_text(content):
        return _other_binary_format(path, content)
    start = plain(content)
    if is_html_page(start):
        return (
            None
            if "HTML" in claimed
            else Mislabel("HTML", "html", 1.0, _line_at(text, text.find("<"), "HTML"))
        )
    if extension_of(path) == "c" and CPP not in claimed and (mark := cpp_mark(text)) is not None:
        return _cpp_in_c(content, text, mark)
    if len(start) < MIN_BYTES or (claimed and bears_out(start, claimed[0], shipped_catalogue())):
        return None
    return None if not claimed and binary_format(content) else _other_language(content, text, claimed)


def _other_binary_format(path: str, content: bytes) -> Mislabel | None:
    """Without a signature it may be UTF-16, or a variant of the claimed format."""
    found = binary_format(content)
    if found is None or BINARY_FAMILIES.get(found, found) == BINARY_FAMILIES.get(extension_of(path)):
        return None
    # Other signatures are short enough to occur by chance, or mark a container with many names.
    is_sure = found in ("png", "jpg", "gif", "webp", "pdf", "zip", "gz", "bz2", "xz", "zst", "7z", "elf")
    is_program = extension_of(path) == "exe" and found == "elf"
    return Mislabel(found.upper(), found, 1.0) if is_sure and not is_program else None


def _cpp_in_c(content: bytes, text: str, mark: int) -> Mislabel | None:
    from defectbot.identify.model import shipped_identifier

    share = shipped_identifier().share_of_cpp(content)
    return Mislabel(CPP, "cpp", share, _line_at(text, mark, "C++, and cannot be C")) if share > 0.5 else None


def _other_language(content: bytes, text: str, claimed: Sequence[str]) -> Mislabel | None:
    from defectbot.identify.model import shipped_identifier

    shares, languages = shipped_identifier().probabilities(content), shipped_catalogue().languages
    best = max(shares, key=shares.__getitem__)
    if best == OTHER or best in claimed or not set(languages[best].confused_with).isdisjoint(claimed[:1]):
        return None
    family = {
        best,
        *languages[best].confused_with,
        *(each for kin in ((C, CPP), PROSE) if best in kin for each in kin),
    }
    share = sum(shares.get(each, 0) for each in family)
    most = MAX_SHARE_OF_THE_CLAIM / (10 if len(text) < SHORT_BYTES else 1)
    if sum(shares.get(each, 0) for each in set(claimed)) > most or share < MIN_SHARE_OF_THE_FAMILY:
        return None
    if claimed and claimed[0] in PROSE and not (languages[best].is_code and share >= MIN_SHARE_AGAINST_PROSE):
        return None
    evidence = tuple(_telling_lines(text, best, claimed[0] if claimed else None))
    return Mislabel(best, languages[best].extensions[0], shares[best], evidence)


def _telling_lines(text: str, language: str, rival: str | None) -> Iterator[Evidence]:
    from defectbot.identify.model import shipped_identifier

    lines = enumerate(text.split("\n", _LINES_WEIGHED)[:_LINES_WEIGHED], 1)
    leads = [
        (shipped_identifier().lead(line[:200].encode(), language, rival), -n, line)
        for n, line in lines
        if line.strip()
    ]
    for _, number, line in sorted(sorted(leads)[-_LINES_SHOWN:], key=lambda each: -each[1]):
        yield _whole_line(-number, line, f"this reads as {language}")


def _line_at(text: str, offset: int, language: str) -> tuple[Evidence]:
    lines = Lines(text)
    number = lines.line(offset)
    return (_whole_line(number, lines.text_of(text, number), f"this is {language}"),)


def _whole_line(number: int, line: str, note: str) -> Evidence:
    return Evidence(number, len(line) - len(line.lstrip()) + 1, len(line.strip()), note)


def site_of(path: str, found: Mislabel) -> Site:
    written = posixpath.splitext(path)[1]
    sign = "" if found.evidence else " by its first bytes"
    better = "a name without an extension" if found.extension == "elf" else f"`.{found.extension}`"
    message = f"this `{written}` file is {found.kind}{sign}; {better} would fit it"
    site = Site.of_file(RULE.name, path, written, message, f"named `{written}`", found.kind)
    return replace(site, evidence=found.evidence)


RULE = Rule(
    name="mislabelled-extension",
    cwe=None,
    summary="A file's content is plainly not what its extension says.",
    hint="rename the file, or replace its content with what was meant",
    documentation=__doc__,
    default_severity=Severity.WARNING,
    propose=lambda body: (),
)
