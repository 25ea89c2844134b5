"""A second run adds no duplicate, marks what is fixed, and outlasts GitHub's troubles."""

import time

import pytest
from fake_github import BOT, TOKEN
from pull_requests import several
from snippets import faulty, sound

POST_REVIEW = "POST .*/reviews"


@pytest.fixture
def reviewed(site):
    site.push({"a.c": faulty()})
    site.review()
    site.github.requests.clear()
    return site


@pytest.mark.parametrize(
    "files",
    [
        {"a.c": faulty()},
        {"a.c": sound() + faulty()},
        {"a.c": faulty().replace("return *p", "return *p + 1")},
        {"renamed.c": faulty()},
        {"a.c": faulty("renamed")},
    ],
    ids=["rebased", "lines-moved", "statement-edited", "file-renamed", "function-renamed"],
)
def test_a_force_push_adds_no_duplicate(reviewed, files):
    reviewed.on_main({"other.c": sound("other")})
    reviewed.push(files, afresh=True)
    assert (reviewed.review().status, reviewed.github.writes) == (1, [])


def test_a_comment_in_the_first_format_is_still_known(site):
    site.push({"a.c": faulty()})
    keys = "fda5dd70b0c02324 2e363dcc303b7ca8 0f92985561c06535 27be59e4fe751aae 198d3af3644c91ec"
    site.github.add_comment(
        f"<!-- defectbot:v1 finding {keys} -->\r\ntext\r\n\r\n<!-- defectbot:v1 end -->", BOT
    )
    site.review()
    assert site.github.writes == []


@pytest.mark.parametrize(
    "files",
    [{"a.c": sound(), "b.c": faulty()}, {"a.c": "int first(int *p) {\n    p = 0;\n    return p[3];\n}\n"}],
    ids=["namesake-elsewhere", "same-variable"],
)
def test_a_new_finding_is_not_taken_for_a_fixed_one(reviewed, files):
    reviewed.push(files)
    reviewed.review()
    assert ["**Fixed**" in each["body"] for each in reviewed.github.comments] == [True, False]


def test_only_the_new_finding_is_added(reviewed):
    reviewed.push({"b.c": faulty("second")})
    reviewed.review()
    assert reviewed.places == [("a.c", 2), ("b.c", 2)]


@pytest.mark.parametrize("may_resolve", [False, True])
def test_a_fixed_finding_is_marked_once_and_told_again_if_it_returns(reviewed, may_resolve):
    github = reviewed.github
    github.permissions |= {"contents"} if may_resolve else set()
    reviewed.push({"a.c": sound()})
    assert [reviewed.review().status for _ in range(2)] == [0, 0]
    assert (len(github.writes), bool(github.resolved)) == (1, may_resolve)
    assert github.comments[0]["body"].startswith("✅ **Fixed**")
    reviewed.push({"a.c": faulty()})
    reviewed.review()
    assert len(github.comments) == 2


@pytest.mark.parametrize("act", ["answer", "resolve"])
def test_a_thread_that_a_person_took_up_is_left_alone(reviewed, act):
    github = reviewed.github
    github.permissions.add("contents")
    if act == "answer":
        github.add_comment("It cannot be null.", "maintainer", in_reply_to_id=100)
    else:
        github.resolved.add(100)
    reviewed.review()
    reviewed.push({"a.c": sound()})
    reviewed.review()
    assert (github.writes, bool(github.resolved)) == ([], act == "resolve")


@pytest.mark.parametrize("files", [{"a.c": faulty() + "\0"}, {"a.c": None, "a.m": faulty()}])
def test_code_that_could_not_be_analysed_is_not_called_fixed(reviewed, files):
    reviewed.push(files)
    reviewed.review()
    assert reviewed.github.writes == []


@pytest.mark.parametrize(("login", "prefix"), [("contributor", ""), (BOT, "Another tool quotes:\n")])
def test_a_copy_of_a_comment_silences_nothing(reviewed, login, prefix):
    github = reviewed.github
    github.add_comment(prefix + github.comments.pop()["body"], login)
    reviewed.review()
    assert reviewed.places == [("a.c", 2)]


def test_earlier_comments_are_found_on_later_pages(site):
    for _ in range(230):
        site.github.add_comment("Nice.", "maintainer")
    site.github.permissions.add("contents")
    site.push({"a.c": faulty()})
    site.review()
    site.push({"a.c": sound()})
    site.review()
    assert (site.places, site.github.resolved) == ([("a.c", 2)], {330})


def test_one_rejected_comment_loses_no_other(site):
    site.push({"a.c": several(3)})
    site.github.unwanted_lines = {6}
    site.review()
    site.review()
    (review,) = site.github.reviews
    assert (site.places, "a.c#L6" in review["body"]) == ([("a.c", 2), ("a.c", 10)], True)


@pytest.mark.parametrize(("others", "places"), [(2999, [("a.c", 2)]), (3000, [])])
def test_a_file_past_the_end_of_githubs_list_still_gets_its_finding(site, others, places):
    site.github.extra_files = [{"filename": f"{n}.png"} for n in range(others)]
    site.push({"a.c": faulty()})
    site.review()
    assert (site.places, "a.c#L2" in site.github.text) == (places, True)


@pytest.mark.parametrize(
    ("request_pattern", "mishap"),
    [
        (POST_REVIEW, {"status": 502, "lands": True}),
        (POST_REVIEW, {"status": 502, "times": 2}),
        (POST_REVIEW, {"status": 200, "lands": True, "delay": 3}),
        (POST_REVIEW, {"status": 403, "headers": {"Retry-After": 7}}),
        (POST_REVIEW, {"status": 429}),
        ("GET .*/comments", {"status": 503, "times": 2}),
    ],
    ids=["landed", "lost", "timed-out", "secondary-limit", "bare-429", "read"],
)
def test_a_passing_trouble_ends_in_one_review(site, monkeypatch, request_pattern, mishap):
    monkeypatch.setattr("defectbot.github.client.TIMEOUT_S", 2)
    site.push({"a.c": faulty()})
    site.github.fail(request_pattern, **mishap)
    run = site.review()
    assert (run.status, site.places, len(site.github.reviews)) == (1, [("a.c", 2)], 1)
    assert site.waits[0] == {403: 7, 429: 60}.get(mishap["status"], 1)
    assert "::" not in run.out


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        ({"status": 502}, "GitHub answered 502"),
        ({"status": 307, "headers": {"Location": "/moved"}}, "redirected"),
        ({"status": 429, "headers": {"Retry-After": 9000}}, "rate limit"),
        (
            {
                "status": 403,
                "headers": {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 9000},
            },
            "rate limit",
        ),
    ],
)
def test_a_lasting_trouble_is_named_and_the_findings_are_annotations(site, mishap, words):
    site.push({"a.c": faulty()})
    site.github.fail(POST_REVIEW, times=9, **mishap)
    run = site.review()
    assert (run.status, len(site.github.writes) <= 3, sum(site.waits) < 10) == (1, True, True)
    assert all(each in run.out for each in (words, "::warning", "::error file=a.c,line=2", "error[null-"))
    assert words in site.summary.read_text()


def test_a_head_that_moved_gets_no_stale_comment(site, defectbot):
    site.push({"a.c": faulty()})
    site.start_job()
    site.push({"a.c": sound()})
    run = defectbot("review")
    assert (run.status, site.github.writes) == (1, [])
    assert "newer commit" in run.out


@pytest.mark.parametrize("token", [f"{TOKEN}-revoked", f"{TOKEN}\nsecond line"])
def test_a_bad_token_is_never_printed(site, token):
    site.push({"a.c": faulty()})
    site.set(GITHUB_TOKEN=token)
    run = site.review()
    shown = run.out + run.err + (site.summary.read_text() if site.summary.exists() else "")
    assert "401" in shown or "GITHUB_TOKEN holds" in shown
    assert TOKEN not in shown
