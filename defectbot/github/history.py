"""Fetches what a shallow checkout lacks: both ends of the change, and the history that joins them."""

from __future__ import annotations

from base64 import b64encode
from typing import NamedTuple

from defectbot.change import Repository
from defectbot.core.errors import UsageError
from defectbot.github.event import Target, Workflow

_REMOTE = "origin"
_DEPTHS = (32, 256, 2048, 2**31 - 1)


class Ends(NamedTuple):
    """Ids of commits. The empty tree stands for what a first push starts from."""

    base: str
    merge_bases: list[str]
    head: str


class History:
    def __init__(self, repository: Repository, workflow: Workflow) -> None:
        self._repository = repository
        self._git = repository.git.with_environment(_credentials(workflow) | {"GIT_TERMINAL_PROMPT": "0"})
        self._complaint = ""

    def ends(self, target: Target, head: str) -> Ends:
        if not self._has(head):
            raise UsageError(f"the head commit {head} cannot be fetched: {self._complaint}")
        base = self._base(target)
        if base is None:
            empty = self._repository.empty_tree()
            return Ends(empty, [empty], head)
        for depth in _DEPTHS:
            if self._is_joined(base, head):
                break
            if not self._fetch(base, head, depth=depth):
                raise UsageError(f"the history between base and head cannot be fetched: {self._complaint}")
        # GitHub, too, compares the two ends of a push that replaces all history.
        return Ends(base, self._repository.merge_bases(base, head) or [base], head)

    def complete(self, head: str) -> None:
        if self._repository.shallow_commits() and not self._fetch(head, depth=_DEPTHS[-1]):
            raise UsageError(f"the history cannot be fetched: {self._complaint}")

    def _base(self, target: Target) -> str | None:
        if target.base and self._has(target.base):
            return target.base
        if target.fallback_branch and self._fetch(f"refs/heads/{target.fallback_branch}"):
            return self._repository.commit_id("FETCH_HEAD")
        if target.base or target.fallback_branch:
            base = target.base or target.fallback_branch
            raise UsageError(f"the base, {base}, cannot be fetched: {self._complaint}")
        return None

    def _has(self, commit: str) -> bool:
        return self._repository.find_commit(commit) is not None or self._fetch(commit)

    def _is_joined(self, base: str, head: str) -> bool:
        """A common ancestor alone is not enough: a nearer one may lie past the cut."""
        cut = self._repository.shallow_commits()
        return not cut or cut.isdisjoint(self._git.run("rev-list", f"{base}...{head}").decode().split())

    def _fetch(self, *revisions: str, depth: int = _DEPTHS[0]) -> bool:
        # A depth would make a complete clone shallow.
        limit = [f"--depth={depth}"] if self._repository.shallow_commits() else []
        options = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", *limit]
        reply = self._git.attempt("fetch", *options, _REMOTE, *revisions)
        self._complaint = reply.complaint
        return reply.status == 0


def _credentials(workflow: Workflow) -> dict[str, str]:
    """For this server alone, and in variables, so that the token is in no file and on no command line."""
    if not workflow.token:
        return {}
    key = f"http.{workflow.server_url}/.extraheader"
    secret = b64encode(f"x-access-token:{workflow.token}".encode()).decode()
    return {
        "GIT_CONFIG_COUNT": "2",
        # An empty value drops the header that the checkout stored, since GitHub refuses two.
        "GIT_CONFIG_KEY_0": key,
        "GIT_CONFIG_VALUE_0": "",
        "GIT_CONFIG_KEY_1": key,
        "GIT_CONFIG_VALUE_1": f"AUTHORIZATION: basic {secret}",
    }
