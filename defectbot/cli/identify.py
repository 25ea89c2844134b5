"""`defectbot identify`: each file's language, from its content alone."""

from __future__ import annotations

import argparse
import json
import sys
from typing import NamedTuple

from defectbot.core.errors import UsageError
from defectbot.identify.catalogue import OTHER
from defectbot.identify.excerpts import BYTES_READ, is_text, plain
from defectbot.identify.model import shipped_identifier
from defectbot.identify.signatures import binary_format, is_html_page, is_pointer
from defectbot.report import inert, printable

MIN_CONFIDENCE = 0.25
"""Below this it would be a guess."""


class _Answer(NamedTuple):
    language: str | None = None
    extensions: list[str] = []  # noqa: RUF012
    confidence: float = 0.0
    note: str | None = None
    """Why there is no language."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="- reads standard input")
    parser.add_argument(
        "--format", choices=["terminal", "json"], default="terminal", help="default: terminal"
    )


def run(options: argparse.Namespace) -> int:
    answers, unreadable = [], []
    for name in options.files:
        try:
            answers.append((name, _identify(_start_of(name))))
        except OSError as error:
            unreadable.append(f"{printable(name)}: cannot be read: {error.strerror}")
    if options.format == "json":
        print(json.dumps({"files": [{"path": name, **each._asdict()} for name, each in answers]}, indent=2))
    else:
        sys.stdout.writelines(inert(f"{printable(name)}: {_in_words(each)}\n") for name, each in answers)
    if unreadable:
        raise UsageError("\n".join(unreadable))
    return 0


def _start_of(name: str) -> bytes:
    if name == "-":
        return sys.stdin.buffer.read(BYTES_READ) if sys.stdin else b""
    with open(name, "rb") as file:
        return file.read(BYTES_READ)


def _identify(content: bytes) -> _Answer:
    if not is_text(content):
        if extension := binary_format(content):
            return _Answer(None, [extension], 1.0, f"binary, {extension.upper()}")
        return _Answer(note="binary, or text in UTF-16")
    if is_pointer(content):
        return _Answer(note="a pointer to content that is stored elsewhere")
    if not plain(content).strip():
        return _Answer(note="empty")
    identifier = shipped_identifier()
    shares = identifier.probabilities(content)
    best = max(shares, key=shares.__getitem__)
    if best == OTHER or shares[best] < MIN_CONFIDENCE:
        if is_html_page(plain(content)):
            return _Answer("HTML", list(identifier.catalogue.languages["HTML"].extensions), 1.0)
        return _Answer(confidence=round(shares[OTHER], 4), note="no language that is known")
    return _Answer(best, list(identifier.catalogue.languages[best].extensions), round(shares[best], 4))


def _in_words(answer: _Answer) -> str:
    extensions = f" ({', '.join(f'.{each}' for each in answer.extensions)})" if answer.extensions else ""
    if answer.language is None:
        return f"{answer.note}{extensions}"
    return f"{answer.language}{extensions}, {answer.confidence:.0%}"
