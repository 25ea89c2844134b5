"""What a file's first bytes say for certain."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager

from defectbot.core.installation import needing

MAX_PICTURE_BYTES = 64 * 2**20

_HTML_PAGE = re.compile(rb"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*){0,4}<(?:!doctype\s+html|html[\s>])")
# A text may start with "GIF89a" too, but a picture's size and flags are not all printable.
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a(?![\s -~]{7})|RIFF....WEBP", re.DOTALL)
_LFS_POINTER = b"version https://git-lfs"

_OWN_FORMATS = "png jpg gif webp bmp tif pdf gz bz2 xz zst 7z rar tar zip deb rpm exe wasm ttf woff woff2"
BINARY_FAMILIES = {
    **{extension: extension for extension in _OWN_FORMATS.split()},
    **dict.fromkeys(("jar", "whl", "docx", "xlsx", "pptx", "odt", "ods", "odp", "epub"), "zip"),
    "ico": "png",  # browsers take either
    "jpeg": "jpg",
    "apng": "png",
    "tiff": "tif",
    "tgz": "gz",
    "dll": "exe",
    "otf": "ttf",
}
"""Extensions that promise a binary format, each with the format's usual extension."""


def binary_format(content: bytes) -> str | None:
    """Its usual extension."""
    import filetype  # type: ignore[import-untyped]

    extension: str | None = filetype.guess_extension(content) if content else None
    return extension


def is_html_page(text: bytes) -> bool:
    return bool(_HTML_PAGE.match(text, 0, 4096))


def is_pointer(content: bytes) -> bool:
    """It stands for content that Git LFS or git-annex keeps elsewhere."""
    return content.startswith((_LFS_POINTER, b"/annex/objects/"))


def is_picture(content: bytes) -> bool:
    return bool(_PICTURE.match(content))


def needing_pillow() -> AbstractContextManager[None]:
    return needing(["PIL"], "reading a picture needs Pillow, which the `image` extra installs")
