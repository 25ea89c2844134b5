"""What a file's name claims, and whether its content plainly bears that out. None of it needs the model."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection

from defectbot.identify.catalogue import CPP, C, Catalogue
from defectbot.syntax.text import mask

SEVERAL_MEANINGS = frozenset(
    "as bb cmd d e ex f fs i inc m mod pc s service st ts v".split()  # noqa: SIM905
)
"""Each is common with more than one meaning, such as Qt's translations in `.ts`."""

# A template holds any language, and a snapshot or a mail quotes any.
_HOLDS_ANYTHING = frozenset({"E-mail", "Handlebars", "HTML+ERB", "Jest Snapshot", "Jinja", "M4", "Twig"})
_MARKUP = ("HTML", "XML", "XSLT", "SVG")
PROSE = ("Text", "Markdown", "reStructuredText", "AsciiDoc", "Org", "MDX")
_SCRIPTS = ("JavaScript", "TypeScript", "TSX", "JSON")
_COMPONENTS = ("Vue", "Svelte", "Astro", "PHP", "ASP.NET", "HTML+Razor", "Java Server Pages")
_ALSO_HOLDS: dict[str, tuple[str, ...]] = {
    CPP: (C, "Cuda"),
    "Cuda": (C, CPP),
    "YAML": ("JSON",),
    "Jupyter Notebook": ("JSON",),
    "JSON": ("Jupyter Notebook",),
    "SCSS": ("CSS",),
    "Less": ("CSS",),
    "Starlark": ("Python",),
    # A script may be nothing but assignments.
    **dict.fromkeys(("Python", "Shell", "Ruby", "Lua", "Makefile"), ("TOML", "Java Properties")),
    "Gradle": ("Groovy",),
    "Assembly": ("Unix Assembly",),
    "INI": ("TOML", "Java Properties"),
    "Java Properties": ("INI", "TOML"),
    **dict.fromkeys(_SCRIPTS[:3], _SCRIPTS),
    **dict.fromkeys(_COMPONENTS, ("HTML", *_SCRIPTS)),
    **dict.fromkeys(_MARKUP[1:], _MARKUP),
    "HTML": (*_MARKUP, *_COMPONENTS, *_HOLDS_ANYTHING),
    **dict.fromkeys(PROSE, (*PROSE, "HTML")),
}

_C_FAMILY = (
    rb"(?m)^[ \t]*#[ \t]*(?:include[ \t]*[<\"]|define[ \t]+\w|ifn?def[ \t]+\w+[ \t]*(?:$|/)|pragma[ \t])"
)
_TRANSLATIONS = re.compile(r"(^|/)(l10n|i18n|locales?|translations)/")
# The extension of `README.C++` or `Dockerfile.go` is its subject.
_NAMED_BY_ITS_STEM = re.compile(r"(^|/)(README|INSTALL|NEWS|LICEN[CS]E|COPYING|Makefile|Dockerfile)\.[^/.]+$")
_STARTS_WITH_A_TAG = rb"\A\s*<[\w?!%]"
_BEARS_OUT = {
    **dict.fromkeys((C, CPP, "Cuda"), _C_FAMILY),
    **dict.fromkeys((*_MARKUP, *_COMPONENTS), _STARTS_WITH_A_TAG),
    "JSON": rb"\A\s*(?:\{\s*[\"}]|\[\s*[\[\]{\"\d-])",
    "PHP": rb"<\?(?:php|=)",
    # A template for `configure_file` may be in any language.
    "CMake": rb"(?im)^[ \t]*(?:endif|set|find_\w+|execute_process)[ \t]*\(.*\)[ \t]*$|@\w+@",
    "INI": rb"(?m)^\[[\w .:-]+\][ \t]*$",
    "reStructuredText": rb"(?m)^\.\. [\w-]+::|::$|^(?:={4,}|-{4,})$",
    "Go": rb"(?m)^package \w+$",
    "Diff": rb"(?m)^(?:@@ -\d|diff -|\*\*\* \d+,\d+ \*\*\*)",
    "Markdown": rb"(?m)^ {0,3}(?:```|~~~)",
}


def extension_of(path: str) -> str:
    """In lower case and without its dot, except that `.C` is C++."""
    extension = posixpath.splitext(path)[1][1:]
    return "cpp" if extension == "C" else extension.lower()


def overrules_its_extension(path: str, catalogue: Catalogue) -> bool:
    """The rest of the path gives the file another meaning."""
    extension = extension_of(path)
    # `config.h.cmake` is a template of what its inner extension names.
    is_template = extension == "cmake" and extension_of(path[: -len(".cmake")]) != ""
    # `l10n/hints.cs` is in Czech.
    is_translation = len(extension) == 2 and bool(_TRANSLATIONS.search(path))
    is_template |= extension == "txt" and "template" in path.lower()
    is_well_known = posixpath.basename(path).lower() in map(str.lower, catalogue.well_known_names)
    return is_well_known or is_template or is_translation or bool(_NAMED_BY_ITS_STEM.search(path))


def claimed_languages(path: str, catalogue: Catalogue) -> list[str]:
    """The usual one first. Empty if the name says too little to be wrong."""
    extension = extension_of(path)
    claimed = catalogue.claims.get(extension, ())
    if (
        not claimed
        or overrules_its_extension(path, catalogue)
        or extension in SEVERAL_MEANINGS
        or claimed[0] in _HOLDS_ANYTHING
    ):
        return []
    return [*claimed, *(other for language in claimed for other in _ALSO_HOLDS.get(language, ()))]


def bears_out(text: bytes, language: str, catalogue: Catalogue) -> bool:
    """The text has a mark of the language, or a shebang that names its interpreter."""
    if language in _BEARS_OUT and re.search(_BEARS_OUT[language], text):
        return True
    if language in (C, CPP) and not mask(text.decode(errors="replace")).strip():
        return True  # nothing but comments, as in a page for Doxygen
    known = catalogue.languages.get(language)
    return known is not None and _runs_under(text, known.interpreters)


def _runs_under(text: bytes, interpreters: Collection[str]) -> bool:
    first_line = text[:200].partition(b"\n")[0].decode(errors="replace")
    words = re.findall(r"[a-z]+", first_line.lower()) if first_line.startswith("#!") else []
    return any(word in interpreters for word in words)


def may_be_c_family(text: bytes) -> bool:
    return bool(re.search(_C_FAMILY, text)) or text.count(b");\n") >= 3
