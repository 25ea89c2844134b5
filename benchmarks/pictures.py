#!/usr/bin/env python3
"""The screenshot classifier on a real browser's screenshots, and on the pictures of real projects."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from random import Random

from PIL import Image
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, find_lexer_class_for_filename
from pygments.styles import get_style_by_name
from pygments.token import Token

from defectbot.change import Repository
from defectbot.core.errors import Unanalysable
from defectbot.identify.pictures import decoded
from defectbot.identify.reader import shipped_reader
from defectbot.identify.screenshots import examine
from defectbot.training.corpus import find_clones, listed_projects
from defectbot.training.filetypes.samples import listed, load_splits
from defectbot.training.pictures import evaluation
from defectbot.training.pictures.drawing import HELD_OUT_THEMES
from defectbot.training.pictures.fonts import HELD_OUT
from defectbot.training.tables import markdown_table, share

HERE = Path(__file__).resolve().parent
WIDTH, HEIGHT, SNIPPETS_A_PAGE = 1100, 900, 8
_CHROMIUM = """chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run --hide-scrollbars
    --disable-background-networking --disable-component-update --disable-sync""".split()  # noqa: SIM905


def window(snippet: evaluation.Snippet, chance: Random) -> str:
    theme, font = chance.choice(HELD_OUT_THEMES), chance.choice(HELD_OUT.pattern.split("|"))
    style = get_style_by_name(theme)
    lexer = (find_lexer_class_for_filename(Path(snippet.path).name) or TextLexer)(stripnl=False)
    lines = highlight(
        "\n".join(snippet.lines), lexer, HtmlFormatter(style=theme, noclasses=True, nowrap=True)
    )
    if chance.random() < 0.4:
        numbered = enumerate(lines.split("\n")[:-1], chance.randint(1, 300))
        lines = "\n".join(f'<span style="color: #888">{number:3}  </span>{line}' for number, line in numbered)
    ink = style.style_for_token(Token.Text)["color"] or "000"
    type_setting = f"{chance.randint(12, 16)}px/{chance.uniform(1.2, 1.6):.2f} '{font}'"
    return (
        f'<pre style="margin: 0; padding: 24px; box-sizing: border-box; height: {HEIGHT}px; overflow: hidden;'
        f' font: {type_setting}; background: {style.background_color}; color: #{ink}">{lines}</pre>'
    )


def screenshots(snippets: Sequence[evaluation.Snippet]) -> Iterator[Image.Image]:
    installed = subprocess.run(["fc-list"], check=True, capture_output=True, text=True).stdout
    if missing := [font for font in HELD_OUT.pattern.split("|") if font not in installed]:
        raise SystemExit(f"install these fonts: {', '.join(missing)}")
    chance = Random(0)
    with tempfile.TemporaryDirectory() as folder:
        page, shot = Path(folder, "page.html"), Path(folder, "page.png")
        for start in range(0, len(snippets), SNIPPETS_A_PAGE):
            windows = [window(each, chance) for each in snippets[start : start + SNIPPETS_A_PAGE]]
            page.write_text(f'<meta charset="utf-8"><body style="margin: 0">{"".join(windows)}', "utf-8")
            scale = chance.choice([1, 1, 2])
            options = [
                f"--user-data-dir={folder}/profile",
                f"--force-device-scale-factor={scale}",
                f"--window-size={WIDTH},{HEIGHT * len(windows) + 200}",
                f"--screenshot={shot}",
            ]
            subprocess.run([*_CHROMIUM, *options, page.as_uri()], check=True, capture_output=True)
            with Image.open(shot) as whole:
                for top in range(0, len(windows) * HEIGHT * scale, HEIGHT * scale):
                    yield whole.crop((0, top, WIDTH * scale, top + HEIGHT * scale)).convert("RGB")


def browser(options: argparse.Namespace) -> None:
    splits = load_splits(listed(HERE / "filetype-projects.csv"), options.work)
    snippets = evaluation.snippets_of(getattr(splits, options.split), options.count)
    row = evaluation.scored("in a browser", snippets, screenshots(snippets), shipped_reader())
    print(markdown_table(evaluation.HEADER, [evaluation.scored_as_text(snippets), row]))


def projects(options: argparse.Namespace) -> None:
    """Those that are called code go to standard error, to be looked at."""
    seen, answers = set(), []
    chosen = listed_projects(HERE / "training-projects.csv", (), [options.split])
    for clone in find_clones(chosen, options.git_dir):
        with closing(Repository.open_bare(clone.git_dir)) as repository:
            tree = repository.commit_tree(clone.commit)
            for path in tree.paths():
                if (
                    path.lower().endswith((".png", ".jpg", ".jpeg", ".webp", ".gif"))
                    and tree.version(path) not in seen
                ):
                    seen.add(tree.version(path))
                    with suppress(Unanalysable):
                        language, confidence, _ = examine(decoded(tree.read(path)), shipped_reader())
                        answers.append(language)
                        if language:
                            print(f"{clone.name} {path}: {language}, {confidence:.0%}", file=sys.stderr)
    print(
        f"Called code: {share(sum(map(bool, answers)), len(answers))}; unreadable: {len(seen) - len(answers)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    for part in (browser, projects):
        command = parts.add_parser(part.__name__)
        command.set_defaults(run=part)
        command.add_argument("--split", choices=("validation", "test"), default="test")
        if part is browser:
            command.add_argument(
                "--work", type=Path, default=Path("work"), help="of `train-filetypes collect`"
            )
            command.add_argument("--count", type=int, default=5, help="snippets of a language")
        else:
            command.add_argument("--git-dir", required=True, help="e.g. 'clones/{owner}/{name}'")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
