"""Cuts a picture into lines of text, all at one scale. Code has evenly spaced lines, which is relied on."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

HEIGHT = 24
"""Of a strip, which spans the distance from one line to the next."""
MIN_PITCH, MAX_PITCH = 7, 160
MAX_LINES = 200
MAX_STRIP_WIDTH = 2_400
_EDGE = 22
_LONGEST_STROKE = 60
_LEAST_CONTRAST = 48
_OTHER_BACKGROUND = 64


class Line(NamedTuple):
    number: int
    """Blank lines count too."""
    left: float
    top: float
    right: float
    bottom: float


def lines_of(picture: Image.Image) -> list[Line]:
    edges = _edges(np.asarray(picture))
    profile = np.sqrt(edges.sum(1))
    if not profile.any():
        return []
    pitch = _pitch(profile)
    lines = []
    for number, centre in enumerate(_centres(profile, pitch).tolist()):
        band = edges[max(round(centre - 0.3 * pitch), 0) : round(centre + 0.3 * pitch)]
        columns = np.flatnonzero(band.any(0))
        if band.sum() >= 0.5 * pitch:
            left, right = max(columns[0] - pitch / 2, 0), min(columns[-1] + pitch / 2, picture.width)
            right = min(right, left + MAX_STRIP_WIDTH * pitch / HEIGHT)
            lines.append(Line(number, left, centre - pitch / 2, right, centre + pitch / 2))
    return lines[:MAX_LINES]


def strip_of(picture: Image.Image, line: Line) -> NDArray[np.float32]:
    """How far each pixel's colour is from the background, so that light and dark themes look alike."""
    width = max(round((line.right - line.left) * HEIGHT / (line.bottom - line.top)), 8)
    top, bottom = max(line.top, 0), min(line.bottom, picture.height)
    first, last = (round((each - line.top) * HEIGHT / (line.bottom - line.top)) for each in (top, bottom))
    ink = np.zeros((HEIGHT, width), np.float32)
    if last > first:
        box = line.left, top, line.right, bottom
        pixels = np.asarray(picture.resize((width, last - first), Image.Resampling.BICUBIC, box), np.int16)
        ink[first:last] = _brightest(np.abs(pixels - _background(pixels)))
    ink /= max(ink.max(), _LEAST_CONTRAST)
    return ink


def _background(pixels: NDArray[np.int16]) -> NDArray[np.int16]:
    """Of each column, since a line may cross a light side bar and a dark editor."""
    usual = np.median(pixels[::2, ::3], (0, 1))
    columns = np.pad(np.sort(pixels, 0)[len(pixels) // 2], ((HEIGHT, HEIGHT), (0, 0)), "reflect")
    near = np.sort(sliding_window_view(columns, 2 * HEIGHT + 1, 0))[..., HEIGHT]
    is_another = _brightest(np.abs(near - usual)) > _OTHER_BACKGROUND
    return np.where(is_another[:, None], near, usual).astype(np.int16)


def _brightest(colours: NDArray[Any]) -> NDArray[Any]:
    brightest: NDArray[Any] = np.maximum(np.maximum(colours[..., 0], colours[..., 1]), colours[..., 2])
    return brightest


def _edges(pixels: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The sides of strokes, without the long ones of frames, gutters and scroll bars."""
    left, right = pixels[:, :-2], pixels[:, 2:]
    edges: NDArray[np.bool_] = _brightest(np.maximum(left, right) - np.minimum(left, right)) > 1.5 * _EDGE
    length = max(_LONGEST_STROKE, pixels.shape[1] // 25)
    runs = np.zeros(edges.shape, np.uint16)
    for y in range(len(edges)):
        runs[y] = (runs[y - 1] + 1) * edges[y]
    for y in reversed(range(len(edges) - 1)):
        runs[y] = np.maximum(runs[y], runs[y + 1]) * edges[y]
    return edges & (runs < length)


def _pitch(profile: NDArray[np.float64]) -> float:
    size = max(8 * len(profile), 4096)
    frequencies = np.fft.rfftfreq(size)
    # Without the weight, the outline of a block of text would outweigh its lines.
    strength = np.abs(np.fft.rfft(profile - profile.mean(), size)) * frequencies**0.4
    strength[(frequencies < 1 / MAX_PITCH) | (frequencies > 1 / MIN_PITCH)] = 0
    return float(1 / max(frequencies[strength.argmax()], 1 / MAX_PITCH))


def _centres(profile: NDArray[np.float64], pitch: float) -> NDArray[np.float64]:
    """Where a wave of that pitch peaks, when it is fitted to the few lines around each row."""
    margin = round(6 * pitch)
    rows = np.arange(len(profile))
    window = np.exp(-0.5 * (np.arange(-margin, margin + 1) / (1.5 * pitch)) ** 2)
    wave = profile * np.exp(-2j * np.pi * rows / pitch)
    fitted = np.convolve(wave, window)[margin:-margin] + wave.mean()
    turns = np.maximum.accumulate(rows / pitch + np.unwrap(np.angle(fitted)) / (2 * np.pi))
    return np.interp(np.arange(np.ceil(turns[0]), turns[-1]), turns, rows) + 0.5
