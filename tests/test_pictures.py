"""Screenshots of code, through `identify` and the rule `code-as-image`."""

import io
import json
import subprocess
import sys
from pathlib import Path
from random import Random

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from defectbot.training.pictures import drawing

FONTS = Path(matplotlib.get_data_path()) / "fonts/ttf"
ON = {".defectbot.yml": "rules: {code-as-image: warning}\n"}
PYTHON = """\
import os
from pathlib import Path

class Shelf:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.books = {}

    def titles(self):
        for name in sorted(os.listdir(self.folder)):
            if name not in self.books:
                yield name.strip()
        return None
"""
PROSE = """\
The shelf keeps the books that you have borrowed, and reminds you
when one of them is due. To add a book, open the menu and choose
the first entry. If you would rather not be reminded, you can turn
this off in the settings, where you will also find a list of all
the books that you have read so far this year.
"""


def screenshot(text=PYTHON, size=14, ink="black", paper="white", font="DejaVuSansMono.ttf", mode="RGB"):
    picture = Image.new(mode, (46 * size, 22 * size), paper)
    for number, line in enumerate(text.splitlines(), 1):
        ImageDraw.Draw(picture).text(
            (size, 1.4 * size * number), line, ink, ImageFont.truetype(FONTS / font, size)
        )
    return picture


def saved(picture, kind="PNG", **options):
    content = io.BytesIO()
    picture.save(content, kind, **options)
    return content.getvalue()


def in_a_window():
    backdrop = Image.linear_gradient("L").resize((1400, 900)).convert("RGB")
    backdrop.paste(screenshot(size=20, ink="#abb2bf", paper="#282c34"), (200, 220))
    return saved(backdrop)


def turned_by_a_camera():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(screenshot().rotate(90, expand=True), "JPEG", exif=exif)


def on_a_canvas(mode, size, paper, shot, left=0):
    canvas = Image.new(mode, size, paper)
    canvas.paste(shot, (left, 0))
    return canvas


def beside_a_light_side_bar():
    window = on_a_canvas("RGB", (1044, 308), "#eee", screenshot(ink="#ddd", paper="#222"), 400)
    font = ImageFont.truetype(FONTS / "DejaVuSans.ttf", 13)
    for number in range(1, 14):
        ImageDraw.Draw(window).text((10, 19.6 * number), "docs", "black", font)
    return saved(window)


def with_a_number_in_exif_as_text():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 3, "Maker"
    damaged = exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x01\x00\x00\x02")
    return saved(screenshot().rotate(180), "JPEG", exif=damaged)


SHOTS = {
    "png": lambda: saved(screenshot()),
    "dark-jpeg": lambda: saved(screenshot(ink="#d4d4d4", paper="#1e1e1e"), "JPEG", quality=60),
    "webp": lambda: saved(screenshot(), "WEBP"),
    "gif": lambda: saved(screenshot(), "GIF"),
    "tiny": lambda: saved(screenshot(size=9)),
    "huge": lambda: saved(screenshot(size=72)),
    "numbered": lambda: saved(
        screenshot("\n".join(f"{n:3}  {t}" for n, t in enumerate(PYTHON.splitlines(), 8)))
    ),
    "dark-on-nothing": lambda: saved(screenshot(paper=(0, 0, 0, 0), mode="RGBA")),
    "light-on-nothing": lambda: saved(screenshot(ink="white", paper=(255, 255, 255, 0), mode="RGBA")),
    "16-bit": lambda: saved(
        Image.fromarray(np.asarray(screenshot(ink="#222", mode="L")).astype(np.uint16) * 257)
    ),
    "window": in_a_window,
    "side-bar": beside_a_light_side_bar,
    "long": lambda: saved(on_a_canvas("L", (644, 60_000), "white", screenshot())),
    "little-on-nothing": lambda: saved(
        on_a_canvas("RGBA", (3000, 2000), 0, screenshot(ink="white", paper=0, mode="RGBA"))
    ),
    "exif": turned_by_a_camera,
    "damaged-exif": with_a_number_in_exif_as_text,
    "unreadable-exif": lambda: saved(screenshot(), exif=b"nothing of the kind"),
}


@pytest.fixture
def identify(folder, defectbot):
    def run(content, *options):
        folder.write({"shot": content})
        return defectbot("identify", "--format", "json", *options, "shot")

    return run


@pytest.mark.parametrize("name", SHOTS)
def test_a_screenshot_is_answered_like_its_text(identify, name):
    [answer] = json.loads(identify(SHOTS[name]()).out)["files"]
    assert (answer["language"], answer["extensions"][0]) == ("Python", "py")


@pytest.mark.parametrize(
    "make",
    [
        lambda: screenshot(PROSE, font="DejaVuSerif.ttf"),
        lambda: screenshot(PROSE),
        lambda: screenshot(
            "\n".join(f"{5 * n + 10}    {5 * n + 11}    {5 * n + 12}    {5 * n + 13}" for n in range(9))
        ),
        lambda: drawing.figure(Random(1)).picture,
        lambda: Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)),
        lambda: Image.new("RGB", (1, 1)),
        lambda: Image.linear_gradient("L").resize((2000, 2)),
    ],
    ids=["prose", "monospaced-prose", "numbers", "figure", "noise", "dot", "sliver"],
)
def test_other_pictures_are_not_code(identify, make):
    [answer] = json.loads(identify(saved(make()), "--heatmap", "heat.png").out)["files"]
    assert (answer["language"], answer["note"]) == (None, "a picture, and not of code")


def test_the_heat_lies_on_the_code(identify):
    identify(saved(screenshot()), "--heatmap", "heat.png")
    pixels = np.asarray(Image.open("heat.png")).astype(int)
    is_red = pixels[..., 0] - pixels[..., 2] > 60
    assert (is_red.shape, is_red[:, :450].any(), is_red[:, 500:].any()) == ((308, 644), True, False)


@pytest.mark.parametrize(
    ("make", "options", "words"),
    [
        (lambda: saved(screenshot())[:900], (), "corrupt"),
        (lambda: b"\x89PNG\r\n\x1a\nnothing", (), "corrupt"),
        (lambda: saved(Image.new("1", (8000, 8000))), (), "limit of 50,000,000 pixels"),
        (lambda: saved(screenshot()), ("--heatmap", "shot"), "overwrite"),
        (lambda: PYTHON, ("--heatmap", "heat.png"), "takes a PNG"),
        (lambda: "GIF89a is a format.\n", ("--heatmap", "heat.png"), "takes a PNG"),
    ],
)
def test_refusals_name_their_cause(identify, make, options, words):
    run = identify(make(), *options)
    assert (run.status, words in run.err) == (2, True), run.err


def test_the_rule_is_off_until_asked_for_and_reports_only_added_pictures(repo, check):
    shot = saved(screenshot())
    repo.commit({"old.png": saved(screenshot(size=13)), "edited.png": saved(screenshot(size=15))})
    repo.git("mv", "old.png", "moved.png")
    repo.stage(
        {"new.PNG": shot, "edited.png": shot, "plot.png": saved(screenshot("")), "cut.png": shot[:900]}
    )
    assert (check().findings, check().skipped) == ([], [])
    repo.write(ON)
    run = check()
    assert (run.status, run.findings, [each["path"] for each in run.skipped]) == (
        0,
        [("new.PNG", 1, ".PNG")],
        ["cut.png"],
    )
    assert "shows Python code" in run.out
    assert check("--fail-on-skip", "plot.png").status == 0


def test_only_reading_a_picture_needs_pillow(repo):
    repo.stage({"shot.png": saved(screenshot())})
    script = (
        "import sys; sys.modules['PIL'] = None; from defectbot.cli import main; sys.exit(main(['check']))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    repo.write(ON)
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, "`image` extra" in result.stderr) == (2, True)
