"""Decodes a picture, within limits."""

from __future__ import annotations

import io
import warnings
from contextlib import suppress

import numpy as np
from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from defectbot.core.errors import Unanalysable
from defectbot.identify.signatures import MAX_PICTURE_BYTES

MAX_PIXELS = 50_000_000
MAX_WIDTH, MAX_HEIGHT = 3_000, 16_000
"""What is wider is scaled down to be read, and what is then taller is cut off."""
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")


def decoded(content: bytes) -> Image.Image:
    """Upright and in RGB. Of an animation, the first frame."""
    if len(content) > MAX_PICTURE_BYTES:
        raise Unanalysable(f"larger than the limit of {MAX_PICTURE_BYTES // 2**20} MiB")
    too_large = Unanalysable(f"larger than the limit of {MAX_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings(action="ignore"):
            picture: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
            if picture.width * picture.height > MAX_PIXELS:
                raise too_large
            picture.load()
            with suppress(Exception):  # damaged EXIF fails in many ways, and leaves the pixels whole
                ImageOps.exif_transpose(picture, in_place=True)
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise Unanalysable("a corrupt picture: its header cannot be read") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise Unanalysable(f"a corrupt picture: {error}") from error
    height = min(picture.height, MAX_HEIGHT * max(picture.width, MAX_WIDTH) // MAX_WIDTH)
    picture = _opaque(picture.crop((0, 0, picture.width, height)))
    picture.thumbnail((MAX_WIDTH, MAX_HEIGHT))
    return picture


def _opaque(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # Pillow would clip 16 bits of grey to white
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    # Text may stand on nothing, so it gets the background that it shows on.
    picture = picture.convert("RGBA")
    light, opacity = ImageStat.Stat(picture.convert("LA").convert("La")).sum
    backing = Image.new("RGBA", picture.size, "black" if light > opacity / 2 else "white")
    return Image.alpha_composite(backing, picture).convert("RGB")
