"""`defectbot identify`: each file's language, from its content alone."""

from __future__ import annotations

import argparse
import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from defectbot.core.errors import Unanalysable, UsageError
from defectbot.core.files import write_atomically
from defectbot.identify.catalogue import OTHER
from defectbot.identify.excerpts import BYTES_READ, is_text, plain
from defectbot.identify.model import MIN_CONFIDENCE, shipped_identifier
from defectbot.identify.signatures import (
    MAX_PICTURE_BYTES,
    binary_format,
    is_html_page,
    is_picture,
    is_pointer,
    needing_pillow,
)
from defectbot.report import inert, printable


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
    parser.add_argument(
        "--heatmap", type=Path, metavar="OUT.png", help="of one picture, draw what speaks for its language"
    )


def run(options: argparse.Namespace) -> int:
    if options.heatmap and len(options.files) > 1:
        raise UsageError("--heatmap takes one picture")
    answers, unreadable = [], []
    for name in options.files:
        try:
            answers.append((name, _answer_for(name, options.heatmap)))
        except (Unanalysable, UsageError) as error:
            unreadable.append(f"{printable(name)}: {error}")
        except OSError as error:
            unreadable.append(f"{printable(name)}: cannot be read: {error.strerror}")
    if options.format == "json":
        print(json.dumps({"files": [{"path": name, **each._asdict()} for name, each in answers]}, indent=2))
    else:
        sys.stdout.writelines(inert(f"{printable(name)}: {_in_words(each)}\n") for name, each in answers)
    if unreadable:
        raise UsageError("\n".join(unreadable))
    return 0


def _answer_for(name: str, heatmap: Path | None) -> _Answer:
    content = _content_of(name)
    if not is_picture(content):
        if heatmap:
            raise UsageError("--heatmap takes a PNG, JPEG, WebP or GIF picture")
        return _identify(content)
    if heatmap and name != "-" and heatmap.exists() and heatmap.samefile(name):
        raise UsageError("the heat map would overwrite the picture itself")
    with needing_pillow():
        from defectbot.identify.heatmap import drawn
        from defectbot.identify.pictures import decoded
        from defectbot.identify.reader import shipped_reader
        from defectbot.identify.screenshots import examine
    picture = decoded(content)
    screenshot = examine(picture, shipped_reader())
    if heatmap:
        write_atomically(heatmap, drawn(picture, screenshot))
    if screenshot.language is None:
        return _Answer(note="a picture, and not of code")
    extensions = shipped_identifier().catalogue.languages[screenshot.language].extensions
    return _Answer(screenshot.language, list(extensions), round(screenshot.confidence, 4))


def _content_of(name: str) -> bytes:
    """Of a text, the start is enough."""
    if name == "-" and not sys.stdin:
        return b""
    with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
        start = file.read(BYTES_READ)
        return start + file.read(MAX_PICTURE_BYTES) if is_picture(start) else start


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
