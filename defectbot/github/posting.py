"""Brings a pull request up to date with a run's results, in one review."""

from __future__ import annotations

from collections.abc import Sequence
from time import sleep

from defectbot.github import markers, texts
from defectbot.github.client import RETRY_PAUSES_S, ApiError, PullRequest, Refused, Unanswered
from defectbot.github.earlier import Earlier
from defectbot.github.event import nested
from defectbot.github.hunks import Hunks
from defectbot.github.markdown import Links
from defectbot.github.results import Remark, Results, Step

MAX_BODY_BYTES = 60_000
"""GitHub refuses a body of over 65,536 characters."""
_REJECTED = 422


class HeadMoved(Exception):
    """The pull request has a newer commit, whose own run will speak for it."""


class Posting:
    def __init__(self, pull_request: PullRequest, results: Results, links: Links, cap: int) -> None:
        self._pull_request = pull_request
        self._results = results
        self._links = links
        self._cap = cap
        self._one_by_one = False

    def post(self) -> str:
        """Returns a sentence on what was done. Raises `ApiError` or `HeadMoved`."""
        login = self._pull_request.own_login()
        earlier = self._read(login)
        new = len(earlier.unsaid)
        pauses = list(RETRY_PAUSES_S)
        while earlier.unsaid:
            try:
                self._add_review(earlier.unsaid, self._cap - (new - len(earlier.unsaid)))
                break
            except Unanswered:
                if not pauses:
                    raise
                sleep(pauses.pop(0))
            except Refused as refusal:
                if refusal.status != _REJECTED or self._one_by_one:
                    raise
                # One bad comment loses the whole review, and GitHub does not say which.
                self._one_by_one = True
            # Some or all of it may have landed.
            earlier = self._read(login)
        try:
            earlier.mark_fixed()
        except Refused as refusal:
            raise ApiError(f"A fixed finding could not be marked. {refusal}") from None
        said = len(self._results.remarks) - new
        over = f" {new - self._cap} over the cap of {self._cap} have no comment." if new > self._cap else ""
        return f"New findings on the pull request: {new}. Already there: {said}.{over}"

    def _read(self, login: str) -> Earlier:
        earlier = Earlier(self._pull_request, login, self._results)
        if nested(self._pull_request.read(), "head", "sha") != self._results.head:
            raise HeadMoved
        return earlier

    def _add_review(self, remarks: Sequence[Remark], room: int) -> None:
        room = max(room, 0)
        hunks = Hunks(self._pull_request, remarks[:room])
        comments, outside = [], []
        for remark in remarks[:room]:
            anchor = hunks.anchor(remark)
            if anchor and not self._one_by_one:
                comments.append(self._comment(remark, anchor))
            elif not (anchor and self._add_alone(remark, anchor)):
                outside.append(remark)
        self._pull_request.add_review(self._results.head, self._body(outside, remarks[room:]), comments)

    def _add_alone(self, remark: Remark, anchor: Step) -> bool:
        try:
            self._pull_request.add_comment(self._results.head, self._comment(remark, anchor))
        except Refused:
            return False
        return True

    def _comment(self, remark: Remark, anchor: Step) -> dict[str, object]:
        text = texts.details(remark, self._links)
        body = markers.entry(remark, text, suggests_removal=remark.removable and anchor is remark.fault)
        return {"path": anchor.path, "line": anchor.line, "side": "RIGHT", "body": body}

    def _body(self, outside: Sequence[Remark], over_the_cap: Sequence[Remark]) -> str:
        links = self._links
        opening = [markers.REVIEW, texts.headline(self._results)]
        notices = texts.fitting(texts.notices(self._results, links, texts.MAX_LISTED), MAX_BODY_BYTES // 4)
        entries = [markers.entry(each, texts.details(each, links)) for each in outside]
        if outside:
            entries[0] = f"**Outside the lines that take comments**\n\n{entries[0]}"
        entries += [markers.entry(each, texts.brief(each, links)) for each in over_the_cap]
        if over_the_cap:
            title = f"**{len(over_the_cap)} more, over the cap of {self._cap} comments**"
            entries[len(outside)] = f"{title}\n\n{entries[len(outside)]}"
        taken = [*notices, markers.unlisted([*outside, *over_the_cap])]
        shown = texts.fitting(entries, MAX_BODY_BYTES - sum(len(each.encode()) for each in taken))
        if unlisted := [*outside, *over_the_cap][len(shown) :]:
            shown += [f"{len(unlisted)} of them are only in the job's summary.", markers.unlisted(unlisted)]
        return "\n\n".join([*opening, *shown, *notices])
