"""The lines of the head commit that GitHub takes a comment on."""

from __future__ import annotations

import re
from collections.abc import Collection

from defectbot.github.client import PullRequest
from defectbot.github.results import Remark, Step

_HUNK = re.compile(r"^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Hunks:
    """GitHub's own, which may differ from git's. It lists 3,000 files at most, large ones without hunks."""

    def __init__(self, pull_request: PullRequest, remarks: Collection[Remark]) -> None:
        wanted = {step.path for remark in remarks for step in (remark.fault, *remark.evidence)}
        self._spans: dict[str, list[range]] = {}
        for file in pull_request.listed("files") if wanted else ():
            if file["filename"] in wanted:
                self._spans[file["filename"]] = [
                    range(int(start), int(start) + int(length or 1))
                    for start, length in _HUNK.findall(file.get("patch") or "")
                ]
            if len(self._spans) == len(wanted):
                break

    def anchor(self, remark: Remark) -> Step | None:
        """The fault, or else the last step of its witness that lies in the diff."""
        steps = (remark.fault, *reversed(remark.evidence))
        return next((s for s in steps if any(s.line in span for span in self._spans.get(s.path, ()))), None)
