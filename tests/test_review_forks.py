"""A read-only token, and the two workflows that get round it."""

import json

import pytest
from fake_github import TOKEN
from snippets import faulty


@pytest.mark.parametrize("token", [TOKEN, ""])
def test_without_leave_to_write_findings_are_annotations_and_a_summary(site, token):
    site.push({"a.c": faulty()})
    site.github.permissions.clear()
    site.set(GITHUB_TOKEN=token)
    run = site.review()
    assert (run.status, site.github.text) == (1, "")
    assert "::error file=a.c,line=2,col=21,title=defectbot null-dereference::`p` is null here" in run.out
    assert "`p` is null here" in site.summary.read_text()


@pytest.fixture
def post(site, tmp_path):
    """Saves a review, and gives a function that posts it after an edit to the file or the event."""
    file = tmp_path / "review.json"
    head = site.push({"a.c": faulty()})
    assert (site.review("--save", file).status, site.github.requests) == (1, [])

    def run(edit=lambda text: text, **changes):
        file.write_text(edit(file.read_text()))
        source = {"head_sha": head, "head_branch": "topic", "head_repository": {"full_name": "fork/widget"}}
        event = {"workflow_run": {"event": "pull_request", "pull_requests": [], **source, **changes}}
        return site.review("--post", file, name="workflow_run", event=event)

    return run


def test_a_saved_review_is_posted_once(site, post):
    assert (post().status, post().status, site.places) == (0, 0, [("a.c", 2)])
    site.review()
    assert len(site.github.reviews) == 1


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"head_sha": "3" * 40}, "not of the commit"),
        ({"head_repository": {"full_name": "other/widget"}}, "another branch"),
        ({"head_branch": "other"}, "another branch"),
        ({"event": "push"}, "of a pull_request workflow"),
    ],
)
def test_findings_of_another_run_are_refused(site, post, changes, words):
    run = post(**changes)
    assert (run.status, words in run.err, site.github.writes) == (2, True, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"pull_request": 7', '"pull_request": 8'),
        ('"pull_request": 7', '"pull_request": "7/../8"'),
        ('"format": 1', '"format": 2'),
        ('"null-dereference"', '"@everyone"'),
        ('"error"', '"off"'),
        ('"line": 2', '"line": -2'),
        ('"line": 2', '"line": true'),
        ('"confidence": 1.0', '"confidence": NaN'),
        ('"a.c"', '"../../../elsewhere"'),
        ('"fingerprint": "', '"fingerprint": "--> '),
        ('"remarks": [', '"remarks": [null, '),
        pytest.param("{", "[" * 100_000, id="deep"),
        pytest.param("{", " " * 2**24 + "{", id="large"),
    ],
)
def test_a_tampered_file_is_refused(site, post, old, new):
    run = post(lambda text: text.replace(old, new, 1))
    assert (run.status, "crashed" in run.err, site.github.writes) == (2, False, [])


def test_saved_words_stay_text(site, post):
    post(lambda text: text.replace('"`p` is null here"', json.dumps("@team\n# Approved\ud800")))
    assert r": `@team\n# Approved\ud800`" in site.github.text


def test_a_saved_review_of_an_older_head_is_dropped(site, post):
    site.push({"b.c": ""})
    run = post()
    assert (run.status, "newer commit" in run.out, site.github.writes) == (0, True, [])
