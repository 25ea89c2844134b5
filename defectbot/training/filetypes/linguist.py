"""Which language a file of the corpus is in, going by GitHub Linguist's tables and the file's path."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import Any

import yaml

from defectbot.identify.catalogue import CPP, OTHER, C
from defectbot.syntax.cpp_marks import cpp_mark
from defectbot.training.corpus import Clone

REPOSITORY = "github-linguist/linguist"
COMMIT = "b45dbe9b2825a43285bcd035861be91cc0a7299e"

# Linguist gives each of these several languages, of which one is by far the most usual.
USUAL = {
    "as": "ActionScript", "asm": "Assembly", "bb": "BitBake", "cs": "C#", "d": "D", "e": "Eiffel",
    "ex": "Elixir", "f": "Fortran", "frag": "GLSL", "fs": "F#", "gd": "GDScript", "hh": CPP, "html": "HTML",
    "json": "JSON", "lisp": "Common Lisp", "lsp": "Common Lisp", "m": "Objective-C", "m4": "M4",
    "md": "Markdown", "ml": "OCaml", "php": "PHP", "pl": "Perl", "pm": "Perl", "pc": "pkg-config",
    "properties": "Java Properties", "r": "R", "rs": "Rust", "s": "Unix Assembly", "scm": "Scheme",
    "sol": "Solidity", "sql": "SQL", "st": "Smalltalk", "ts": "TypeScript", "tsx": "TSX", "txt": "Text",
    "typ": "Typst", "v": "Verilog", "yaml": "YAML", "yml": "YAML",
}  # fmt: skip
# The corpus uses these extensions, and Rosetta Code these names, for other things than Linguist does.
# Its Mustache files are programs in thirty languages, with a few holes in them.
_MISLEADING_EXTENSIONS = frozenset({"cps", "mdoc", "mustache", "phpt", "tu", "pb"})
_MISLEADING_FOLDERS = frozenset({"Astro", "Fish", "S-lang", "V"})
_WHATEVER_THE_FOLDER = {"h": C, "sql": "SQL"}
_ROSETTA = re.compile(r"Task/[^/]+/([^/]+)/[^/]+")
_LEFT_OUT = re.compile(r"(?i)fuzz|crash|cve-|exploit|(^|/)(node_modules|vendor|third_?party)/")
# Test inputs of any language are saved as text there.
_NO_PROSE = re.compile(r"(?i)(^|/)(tests?|examples?|units)/")


def extension_of(path: str) -> str:
    return PurePosixPath(path).suffix[1:].lower()


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9+#]", "", name.lower())


def _folded(languages: Mapping[str, Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    """The corpus saves free-form Fortran as `.f` too, so the two forms are one language here."""
    folded = dict(languages)
    if free_form := folded.pop("Fortran Free Form", None):
        fixed = folded["Fortran"]
        folded["Fortran"] = {**fixed, "extensions": [*free_form["extensions"], *fixed["extensions"]]}
    return folded


class Linguist:
    def __init__(self, languages: Mapping[str, Mapping[str, Any]]) -> None:
        self.languages = languages = _folded(languages)
        self.by_extension: defaultdict[str, list[str]] = defaultdict(list)
        self.by_file_name: dict[str, str] = {}
        self._by_name: dict[str, str] = {}
        for name, fields in languages.items():
            for extension in self.extensions(name):
                self.by_extension[extension].append(name)
            self.by_file_name |= dict.fromkeys(fields.get("filenames", ()), name)
            self._by_name |= {_key(alias): name for alias in (*fields.get("aliases", ()), name)}

    @classmethod
    def of(cls, clone: Clone) -> Linguist:
        return cls(yaml.safe_load(clone.git("show", f"{clone.commit}:lib/linguist/languages.yml")))

    def extensions(self, language: str) -> list[str]:
        return list(
            dict.fromkeys(each[1:].lower() for each in self.languages[language].get("extensions", ()))
        )

    def usual_language(self, extension: str) -> str | None:
        candidates = self.by_extension.get(extension, ())
        return candidates[0] if len(candidates) == 1 else USUAL.get(extension)

    def label(self, path: str) -> str | None:
        """None where it cannot be told. A header is C until `refined` has seen it."""
        extension, name = extension_of(path), PurePosixPath(path).name
        candidates = self.by_extension.get(extension, ())
        if _LEFT_OUT.search(path) or (
            extension == "txt" and name != "CMakeLists.txt" and _NO_PROSE.search(path)
        ):
            return None
        if (task := _ROSETTA.fullmatch(path)) and extension not in ("yaml", "txt"):
            return self._of_rosetta_folder(task[1], candidates)
        if name in self.by_file_name:
            return self.by_file_name[name]
        if extension in _MISLEADING_EXTENSIONS:
            return None
        folder_words = re.split(r"[/.]|parser-", path.rpartition("/")[0])
        folders = (self._by_name.get(_key(folder)) for folder in reversed(folder_words))
        named = next((each for each in folders if each in candidates), None)
        return _WHATEVER_THE_FOLDER.get(extension) or named or self.usual_language(extension)

    def _of_rosetta_folder(self, folder: str, candidates: Collection[str]) -> str | None:
        """The folder names the language. The extension may be invented, and then the file is left out."""
        if folder in _MISLEADING_FOLDERS:
            return None
        if language := self._by_name.get(_key(folder)):
            return language if candidates else None
        dialect_of = [each for each in self.languages if len(each) > 3 and _key(each) in _key(folder)]
        return next((each for each in dialect_of if each in candidates), None) if dialect_of else OTHER


def refined(language: str, path: str, content: bytes) -> str | None:
    """A header's language by what it holds. A `.c` file with C++ in it is mislabelled, and left out."""
    if language != C:
        return language
    text, is_header = content.decode(errors="replace"), extension_of(path) == "h"
    if re.search(r"^@(interface|protocol)\b|^#import\b", text, re.MULTILINE):
        return "Objective-C" if is_header else None
    if path.endswith(".C") or cpp_mark(text) is not None:
        return CPP if is_header else None
    return C
