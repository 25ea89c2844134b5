"""What the bot has already said on a pull request, and which of it still holds."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass

from defectbot.github import markers
from defectbot.github.client import PullRequest, Refused
from defectbot.github.event import nested
from defectbot.github.results import Remark, Results
from defectbot.policy.severity import digest


@dataclass(eq=False)
class _Post:
    id: int
    body: str
    is_review: bool


@dataclass(frozen=True, eq=False)
class _Said:
    post: _Post
    entry: markers.Entry


class Earlier:
    def __init__(self, pull_request: PullRequest, login: str, results: Results) -> None:
        self._pull_request = pull_request
        self._results = results
        comments = list(pull_request.listed("comments"))
        self._answered = {each.get("in_reply_to_id") for each in comments}
        self._posts = [
            _Post(each["id"], each.get("body") or "", is_review)
            for is_review, listed in ((False, comments), (True, pull_request.listed("reviews")))
            for each in listed
            if nested(each, "user", "login") == login and not each.get("in_reply_to_id")
        ]
        said = [_Said(post, entry) for post in self._posts for entry in markers.entries(post.body)]
        new, self._gone = _unmatched(results.remarks, said, set(results.changed_files))
        counted = {key for post in self._posts for key in markers.unlisted_keys(post.body)}
        self.unsaid = [remark for remark in new if markers.short_key(remark) not in counted]

    def mark_fixed(self) -> None:
        """A finding stays open if a skip, in its own file or in one that it rests on, may be hiding it."""
        skipped = {digest(skip.path) for skip in self._results.skipped}
        analysed = set(self._results.changed_files) - skipped
        gone = [each for each in self._gone if not skipped or each.entry.identity.file in analysed]
        for each in gone:
            post = each.post
            post.body = post.body.replace(each.entry.whole, markers.fixed(each.entry, self._results.head), 1)
        posts = list(dict.fromkeys(each.post for each in gone))
        for post in posts:
            if post.is_review:
                self._pull_request.edit_review(post.id, post.body)
        self._close_threads([post for post in posts if not post.is_review and post.id not in self._answered])

    def _close_threads(self, comments: Sequence[_Post]) -> None:
        threads = {}
        with suppress(Refused):
            threads = self._pull_request.threads() if comments else {}
        may_resolve = True
        for comment in comments:
            thread = threads.get(str(comment.id))
            if thread and thread.is_resolved:
                continue
            self._pull_request.edit_comment(comment.id, comment.body)
            try:
                if thread and may_resolve:
                    self._pull_request.resolve(thread)
            except Refused:  # resolving takes `contents: write`
                may_resolve = False


def _unmatched(
    remarks: Sequence[Remark], said: Sequence[_Said], files: Container[str]
) -> tuple[list[Remark], list[_Said]]:
    """Pairs them one to one, by the surest key first, and gives what is left of each."""
    new, old = list(remarks), dict.fromkeys(said)
    for key in ("fingerprint", "despite_edit", "despite_new_function_name", "despite_new_file_name"):
        waiting: defaultdict[str, deque[_Said]] = defaultdict(deque)
        for each in old:
            if key != "despite_new_file_name" or each.entry.identity.file not in files:
                waiting[getattr(each.entry.identity, key)].append(each)
        left = []
        for remark in new:
            if alike := waiting[getattr(remark.identity, key)]:
                del old[alike.popleft()]
            else:
                left.append(remark)
        new = left
    return new, list(old)
