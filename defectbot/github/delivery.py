"""Posts where it can, and otherwise says why not. PyGithub is slow to import, so it loads only here."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from defectbot.github.event import Workflow
from defectbot.github.job import links_to
from defectbot.github.results import Results


class Delivery(NamedTuple):
    message: str
    is_posted: bool = False
    is_trouble: bool = False
    """Unlike a fork's read-only token or a newer push, it deserves a look."""


def deliver(
    workflow: Workflow,
    number: int,
    results: Results,
    cap: int,
    verify: Callable[[object, Workflow], None] | None = None,
) -> Delivery:
    """`verify` sees the pull request before anything is written."""
    if not workflow.token:
        return Delivery("No comments were posted, because there is no token.", is_trouble=verify is not None)
    from defectbot.github.client import ApiError, PullRequest, Refused
    from defectbot.github.posting import HeadMoved, Posting

    pull_request = PullRequest(workflow, number)
    try:
        if verify:
            verify(pull_request.read(), workflow)
        return Delivery(
            Posting(pull_request, results, links_to(workflow, results), cap).post(), is_posted=True
        )
    except HeadMoved:
        return Delivery("No comments were posted, because the head has moved on to a newer commit.")
    except ApiError as error:
        if isinstance(error, Refused) and error.status == 403:
            message = f"No comments were posted. {error}. A fork's token lacks `pull-requests: write`."
            return Delivery(message, is_trouble=verify is not None)
        return Delivery(f"The comments could not be brought up to date. {error}", is_trouble=True)
