"""The class activation map: how much each word of a picture speaks for the language that was named."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageFilter

from defectbot.identify.screenshots import Screenshot, shares_of

MAX_WORDS = 3_000
_HEAT = (255, 40, 0)
_MOST_OPAQUE = 190


def drawn(picture: Image.Image, screenshot: Screenshot) -> bytes:
    """A PNG. Without a language, nothing in it is red."""
    heat = Image.new("L", picture.size)
    if screenshot.language:
        activations = list(_activations(screenshot, screenshot.language))
        highest = max(1e-6, *(activation for _, activation in activations))
        for box, activation in activations:
            ImageDraw.Draw(heat).rectangle(box, round(_MOST_OPAQUE * max(activation, 0) / highest))
        line = screenshot.lines[0].line
        heat = heat.filter(ImageFilter.GaussianBlur((line.bottom - line.top) / 6))
    content = io.BytesIO()
    Image.composite(Image.new("RGB", picture.size, _HEAT), picture.convert("L").convert("RGB"), heat).save(
        content, "PNG"
    )
    return content.getvalue()


def _activations(screenshot: Screenshot, language: str) -> Iterator[tuple[tuple[float, ...], float]]:
    """The fall in log-odds without a word. The classifier counts words, so all copies of one go together."""
    lines = screenshot.lines

    def odds(without: str) -> float:
        kept = [each._replace(words=[word for word in each.words if word.text != without]) for each in lines]
        shares = shares_of(kept)
        return math.log(shares.pop(language) + 1e-300) - math.log(sum(shares.values()) + 1e-300)

    texts = list(dict.fromkeys(word.text for each in lines for word in each.words))[:MAX_WORDS]
    whole, falls = odds(""), {text: odds(text) for text in texts}
    for line, words, *_ in lines:
        for word in words:
            yield (word.left, line.top, word.right, line.bottom), whole - falls.get(word.text, whole)
