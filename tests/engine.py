"""The flow's sites in files held in memory, with no model and no policy."""

import hashlib
import re

from defectbot.core.summary import FunctionHints
from defectbot.project import Cache, Project
from defectbot.rules import find_sites


class MemoryTree:
    def __init__(self, files):
        self._files = {
            path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()
        }

    def paths(self):
        return self._files.keys()

    def read(self, path):
        return self._files[path]

    def version(self, path):
        return hashlib.sha256(self._files[path]).hexdigest()

    def search(self, words):
        pattern = re.compile(rf"\b({'|'.join(words)})\b".encode())
        return [path for path, content in self._files.items() if pattern.search(content)]


def unit_of(files, hints=None):
    """The first of the files."""
    return Project(MemoryTree(files), hints or FunctionHints(), Cache()).unit(next(iter(files)))


def sites_in(files, hints=None):
    unit = unit_of(files, hints)
    assert not unit.gaps
    return [site for function in unit.functions for site in find_sites(unit, function)]
