"""What the workflow's variables and its event file say about this run."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from defectbot.core.errors import UsageError
from defectbot.core.files import read_file

COMMIT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")


@dataclass(frozen=True)
class Target:
    """The commits to compare. A push that starts a branch has no base, and one that deletes it no head."""

    base: str | None
    head: str | None
    pull_request: int | None = None
    fallback_branch: str | None = None
    """Stands in for a base that is absent or has been pushed over."""


@dataclass(frozen=True)
class Workflow:
    repository: str
    server_url: str
    api_url: str
    event_name: str
    event: Any
    token: str = field(repr=False)
    summary_file: str | None
    output_file: str | None

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> Workflow:
        for name in ("GITHUB_REPOSITORY", "GITHUB_EVENT_PATH"):
            if not variables.get(name):
                raise UsageError(
                    f"{name} is not set; outside GitHub Actions, run `defectbot check --base REV`"
                )
        path = Path(variables["GITHUB_EVENT_PATH"])
        try:
            event = json.loads(read_file(path))
        except ValueError as error:
            raise UsageError(f"{path}: the event is not JSON: {error}") from error
        token = variables.get("GITHUB_TOKEN", "").strip()
        # The HTTP library would quote such a header in its complaint.
        if not re.fullmatch(r"[!-~]*", token):
            raise UsageError("GITHUB_TOKEN holds a character that no token has")
        return cls(
            variables["GITHUB_REPOSITORY"],
            (variables.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/"),
            (variables.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/"),
            variables.get("GITHUB_EVENT_NAME", ""),
            event,
            token,
            variables.get("GITHUB_STEP_SUMMARY"),
            variables.get("GITHUB_OUTPUT"),
        )

    def target(self) -> Target:
        if number := self.field("pull_request", "number") or self.field("number"):
            base, head = (self._commit("pull_request", side, "sha") for side in ("base", "head"))
            return Target(base, head, int(number))
        if self.event_name == "merge_group":
            return Target(self._commit("merge_group", "base_sha"), self._commit("merge_group", "head_sha"))
        if self.event_name == "push":
            default_branch = self.field("repository", "default_branch")
            is_default = self.field("ref") == f"refs/heads/{default_branch}"
            return Target(
                self._commit("before"), self._commit("after"), None, None if is_default else default_branch
            )
        raise UsageError(
            f'the "{self.event_name}" event names no change; run on pull_request, merge_group or push, '
            "or on workflow_run with --post"
        )

    def field(self, *keys: str) -> Any:
        return nested(self.event, *keys)

    def _commit(self, *keys: str) -> str | None:
        value = self.field(*keys)
        if not isinstance(value, str) or not COMMIT_ID.fullmatch(value):
            raise UsageError(f"the event has no commit id under {'.'.join(keys)}")
        return value if value.strip("0") else None


def nested(value: Any, *keys: str) -> Any:
    """None where a key is absent. GitHub gives null for a deleted user or fork."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
