"""The calls to GitHub's API that a review needs, with bounded waits and no blind resending of a write."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from time import sleep, time
from typing import Any, NamedTuple

from github import Auth, Github, GithubException, RateLimitExceededException

from defectbot.github.event import Workflow, nested

TIMEOUT_S = 30
SECONDS_BETWEEN_WRITES = 1.0
MAX_WAIT_S = 180
"""For rate limits, in a whole run."""
RETRY_PAUSES_S = (1, 4)
ACTIONS_LOGIN = "github-actions[bot]"

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved comments(first: 1) { nodes { databaseId } } }
      }
    }
  }
}"""
_RESOLVE = "mutation($thread: ID!) { resolveReviewThread(input: {threadId: $thread}) { thread { id } } }"


class ApiError(Exception):
    """The message is fit to show."""


class Refused(ApiError):
    """GitHub answered, and did nothing."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Unanswered(ApiError):
    """A time-out or a server's error. A write may have landed all the same."""


class Thread(NamedTuple):
    id: str
    is_resolved: bool


class PullRequest:
    """It reads JSON as it comes: PyGithub's objects send a further request for each absent key."""

    def __init__(self, workflow: Workflow, number: int) -> None:
        self._workflow = workflow
        self._number = number
        self._pulls = f"/repos/{workflow.repository}/pulls"
        self._waited = 0.0
        self._requester = Github(
            auth=Auth.Token(workflow.token),
            base_url=workflow.api_url,
            user_agent="defectbot",
            timeout=TIMEOUT_S,
            # The default sends a failed POST eleven times, and may sleep for an hour.
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=SECONDS_BETWEEN_WRITES,
        ).requester

    def read(self) -> Any:
        return self._get(f"{self._pulls}/{self._number}")[1]

    def listed(self, kind: str) -> Iterator[Any]:
        """Its files, comments or reviews."""
        for page in count(1):
            headers, items = self._get(f"{self._pulls}/{self._number}/{kind}", per_page=100, page=page)
            if not isinstance(items, list):
                raise ApiError(f"{self._workflow.api_url} does not answer as GitHub's API does")
            yield from items
            if 'rel="next"' not in headers.get("link", ""):
                return

    def own_login(self) -> str:
        # A workflow's or an app's token may not ask the first question.
        with suppress(Refused):
            return str(nested(self._get("/user")[1], "login"))
        with suppress(Refused):
            if login := nested(self._query("query { viewer { login } }"), "viewer", "login"):
                return f"{login.removesuffix('[bot]')}[bot]"
        return ACTIONS_LOGIN

    def threads(self) -> dict[str, Thread]:
        """By the id of their first comment."""
        owner, _, name = self._workflow.repository.partition("/")
        threads: dict[str, Thread] = {}
        after = None
        while True:
            data = self._query(_THREADS, owner=owner, name=name, number=self._number, after=after)
            page = nested(data, "repository", "pullRequest", "reviewThreads")
            for node in nested(page, "nodes") or ():
                for first in filter(None, nested(node, "comments", "nodes") or ()):
                    comment = str(first["databaseId"])
                    threads[comment] = Thread(node["id"], node["isResolved"])
            if not nested(page, "pageInfo", "hasNextPage"):
                return threads
            after = page["pageInfo"]["endCursor"]

    def resolve(self, thread: Thread) -> None:
        self._query(_RESOLVE, thread=thread.id)

    def add_review(self, head: str, body: str, comments: list[dict[str, object]]) -> None:
        review = {"commit_id": head, "event": "COMMENT", "body": body, "comments": comments}
        self._send(self._request("POST", f"{self._pulls}/{self._number}/reviews", review))

    def add_comment(self, head: str, comment: dict[str, object]) -> None:
        self._send(
            self._request("POST", f"{self._pulls}/{self._number}/comments", comment | {"commit_id": head})
        )

    def edit_comment(self, comment: int, body: str) -> None:
        self._repeat(self._request("PATCH", f"{self._pulls}/comments/{comment}", {"body": body}))

    def edit_review(self, review: int, body: str) -> None:
        self._repeat(self._request("PUT", f"{self._pulls}/{self._number}/reviews/{review}", {"body": body}))

    def _request(self, verb: str, url: str, body: object) -> Callable[[], Any]:
        def write() -> None:
            headers, answer = self._requester.requestJsonAndCheck(verb, url, input=body)
            # PyGithub hands back a 307 as if it were the answer.
            if "location" in headers and not nested(answer, "id"):
                raise ApiError("GitHub redirected a write, so the repository has just moved.")

        return write

    def _get(self, url: str, **parameters: int) -> Any:
        return self._repeat(lambda: self._requester.requestJsonAndCheck("GET", url, parameters))

    def _query(self, query: str, **variables: object) -> Any:
        return nested(self._repeat(lambda: self._requester.graphql_query(query, variables))[1], "data")

    def _repeat(self, request: Callable[[], Any]) -> Any:
        """For a request that does no harm when it lands twice."""
        for pause in RETRY_PAUSES_S:
            with suppress(Unanswered):
                return self._send(request)
            sleep(pause)
        return self._send(request)

    def _send(self, request: Callable[[], Any]) -> Any:
        while True:
            try:
                return request()
            except GithubException as error:
                said = f"GitHub answered {error.status}: {self._without_token(_message_of(error))}"
                if (wait := _wait_asked_by(error)) is None:
                    raise (Unanswered(said) if error.status >= 500 else Refused(error.status, said)) from None
            except (OSError, ValueError) as error:  # all of requests' errors, and a reply cut short
                raise Unanswered(f"GitHub did not answer ({type(error).__name__})") from None
            self._waited += wait
            if self._waited > MAX_WAIT_S:
                raise ApiError(f"GitHub's rate limit lasts longer than the {MAX_WAIT_S} s that a run waits")
            sleep(wait)

    def _without_token(self, text: str) -> str:
        return text.replace(self._workflow.token, "***")[:200]


def _message_of(error: GithubException) -> str:
    return str(nested(error.data, "message") or nested(error.data, "errors") or "no reason given")


def _wait_asked_by(error: GithubException) -> float | None:
    """None unless the error is a rate limit."""
    headers = error.headers or {}
    is_graphql_limit = "RATE_LIMIT" in str(nested(error.data, "errors"))
    if error.status not in (403, 429) and not is_graphql_limit:
        return None
    if headers.get("retry-after", "").isdecimal():
        return max(int(headers["retry-after"]), 1)
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - time(), 0) + 1
    return (
        60
        if error.status == 429 or is_graphql_limit or isinstance(error, RateLimitExceededException)
        else None
    )
