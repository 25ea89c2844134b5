"""A worker that dies on one file, as it would from a fault in the parser."""

import os

from defectbot.whole_tree import _Files


class Fragile(_Files):
    def __call__(self, path):
        if path.endswith("f4.c"):
            os._exit(9)
        return super().__call__(path)
