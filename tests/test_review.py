"""What a review says, where, and under whose rules."""

import json
import re

import pytest
from markdown_it import MarkdownIt
from pull_requests import several
from snippets import faulty, sound

PADDING = "    work();\n" * 9


def test_a_finding_is_a_comment_on_the_heads_line_not_the_merges(site):
    site.on_main({"a.c": sound("top") + sound("middle") + sound("end")})
    head = site.push({"a.c": sound("top") + sound("middle") + sound("end") + faulty()})
    site.on_main({"a.c": faulty("on_main") + sound("top") + sound("middle") + sound("end")})
    run = site.review()
    assert (run.status, site.places, len(site.github.reviews)) == (1, [("a.c", 11)], 1)
    link = f"[`a.c:11`]({site.github.url}/acme/widget/blob/{head}/a.c#L11)"
    assert site.github.comments[0]["body"].split("\n")[1:-2] == [
        "**error** `null-dereference` ([CWE-476](https://cwe.mitre.org/data/definitions/476.html), "
        "confidence 100%, proved): `p` is null here",
        "",
        f"1. {link}: `p` is null",
        f"2. {link}: dereferenced here",
        "",
        "To repair it, leave or skip this use when the pointer is null, or assert that it cannot be. If it "
        "is a false alarm, put `/* defectbot: ignore[null-dereference] reason */` on or above line 11.",
    ]
    assert "a.c:11:21: error[null-dereference]" in run.out
    assert "::" not in run.out
    assert site.outputs.read_text() == "findings=1\nerrors=1\nwarnings=0\nnotes=0\nskipped=0\n"


def test_a_clean_pull_request_gets_no_comment(site):
    site.push({"a.c": sound(), "view.m": "@end\n"})
    run = site.review()
    assert (run.status, site.github.writes) == (0, [])
    assert "::notice file=view.m,title=defectbot::skipped: Objective-C" in run.out
    assert "`view.m`: skipped" in site.summary.read_text()


def test_the_merge_base_is_found_behind_a_long_history(site):
    site.on_main({"old.c": faulty()})
    site.push({"a.c": faulty("added")})
    site.on_main({"old.c": sound()})
    for _ in range(40):
        site.origin.commit()
    site.review()
    assert site.places == [("a.c", 2)]


def test_a_complete_clone_stays_complete(site, defectbot):
    site.push({"a.c": faulty()})
    site.start_job()
    site.checkout.git("fetch", "--quiet", "--unshallow")
    assert defectbot("review").status == 1
    assert site.checkout.git("rev-parse", "--is-shallow-repository") == "false"


def test_a_fault_outside_the_hunks_is_told_where_its_witness_changed(site):
    function = "int f(int *p) {\n%s" + PADDING.replace("work()", "total++") + "    return *p;\n}\n"
    site.on_main({"a.c": function % ""})
    site.push({"a.c": function % "    p = 0;\n"})
    site.review()
    assert site.places == [("a.c", 2)]
    assert "a.c#L12" in site.github.text


def test_a_finding_with_no_line_in_the_diff_is_in_the_review_itself(site):
    function = "int f(void) {\n    int n;\n" + PADDING + "%s" + PADDING + "    return n;\n}\n"
    site.on_main({"a.c": function % "    n = 1;\n"})
    site.push({"a.c": function % ""})
    site.review()
    site.review()
    assert (site.places, len(site.github.reviews)) == ([], 1)
    assert "a.c#L21" in site.github.text
    site.push({"a.c": function % "    n = 2;\n"})
    site.review()
    assert "**Fixed**" in site.github.reviews[0]["body"]


@pytest.mark.parametrize("count", [30, 400])
def test_findings_over_the_cap_are_counted_and_never_posted_later(site, count):
    site.push({"a.c": several(count)})
    site.review()
    assert site.summary.read_text().count("**error**") == count
    site.push({"a.c": several(count - 1)})
    site.review()
    assert (len(site.places), len(site.github.reviews)) == (25, 1)
    assert f"{count - 25} more, over the cap of 25" in site.github.reviews[0]["body"]


@pytest.mark.parametrize("text", ["/* a\rb */ " + faulty(), faulty().replace("\n", "\r\r\n")])
def test_lines_are_counted_as_git_counts_them(site, text):
    site.push({"a.c": text})
    site.review()
    assert site.places == [("a.c", 2)]


@pytest.mark.parametrize(
    ("store", "is_suggested"),
    [
        ("    n = k + 1;\n", True),
        ("    n = next(k);\n", False),
        ("    n = k++;\n", False),
        ("    n = STEP;\n", False),
        ("    n = k; // why\n", False),
        ("    if (k)\n        n = k;\n", False),
    ],
)
def test_only_a_removal_that_keeps_behaviour_is_suggested(site, store, is_suggested):
    site.on_main({".defectbot.yml": "rules: {dead-store: {min-confidence: 0}}\n"})
    site.push({"a.c": f"int f(int k) {{\n    int n;\n{store}    n = load(k);\n    return n;\n}}\n"})
    assert site.review().status == 0
    (comment,) = site.github.comments
    assert ("```suggestion\n```" in comment["body"]) == is_suggested
    assert "the model ran on CPU" in site.summary.read_text()


@pytest.mark.parametrize(
    "switch",
    [{".defectbot.yml": "rules: {null-dereference: off}\n"}, {".gitattributes": "a.c linguist-vendored\n"}],
)
def test_only_the_base_branch_can_switch_a_check_off(site, switch):
    site.push({"a.c": faulty(), **switch})
    assert site.review().status == 1
    assert f"only once merged**\n\n- `{next(iter(switch))}`" in site.summary.read_text()
    site.on_main(switch)
    assert site.review().status == 0


def test_a_chosen_configuration_comes_from_the_base_branch_through_a_symlink(site):
    site.push({"a.c": faulty()})
    run = site.review("--config", "ci/link.yml")
    assert (run.status, run.err) == (2, "defectbot: ci/link.yml: the base branch has no such file\n")
    site.on_main({"ci/real.yml": "exclude: [a.c]\n"})
    (site.origin.root / "ci/link.yml").symlink_to("real.yml")
    site.origin.git("add", "ci")
    site.origin.commit()
    assert site.review("--config", "ci/link.yml").status == 0


def test_the_summary_lists_added_suppressions_but_not_moved_ones(site):
    def silenced(name, comment):
        return faulty(name, name[0]).replace(";\n", f"; // {comment}\n", 1)

    site.on_main({"a.c": silenced("old", "NOLINT")})
    site.push(
        {"a.c": silenced("new", "defectbot: ignore[null-dereference] fine") + silenced("old", "NOLINT")}
    )
    assert site.review().status == 0
    assert re.findall(r"- \[`(.*?)`\]\S+: (.*)", site.summary.read_text()) == [
        ("a.c:2", "`null-dereference`")
    ]


@pytest.mark.parametrize(("level", "status"), [("error", 0), ("warning", 1), ("note", 1), ("never", 0)])
def test_the_failing_severity_can_be_chosen(site, level, status):
    site.on_main({".defectbot.yml": "rules: {null-dereference: warning}\n"})
    site.push({"a.c": faulty()})
    assert site.review("--fail-on", level).status == status


def test_source_and_paths_stay_text(site):
    path = "::error::@team <b>#1 [x](y)`.c"
    test = 'strcmp(s, "` @admin <img src=x> ##[error] www.example.invalid")'
    site.on_main({".defectbot.yml": "rules: {uninitialized-value: {min-confidence: 0}}\n"})
    site.push({path: f"int f(char *s) {{\n    int n;\n    if ({test})\n        n = 1;\n    return n;\n}}\n"})
    run = site.review()
    assert "##[" not in run.out
    assert not re.search(r"^\s*::", run.out, re.MULTILINE)
    for text in (site.github.text, site.summary.read_text()):
        html = re.sub(r"<code>.*?</code>|<!-- defectbot:v1 [\w ]+ -->", "", MarkdownIt().render(text))
        assert "@admin" in text
        assert not re.search(r"@|<b>|<img|www\.|href=\"y", html)


@pytest.mark.parametrize("kind", ["merge_group", "push", "new branch", "pushed over"])
def test_events_without_a_pull_request_give_annotations(site, kind):
    base = site.on_main({"old.c": faulty()})
    head = site.push({"a.c": faulty("added")})
    before = {"new branch": "0" * 40, "pushed over": "1" * 40}.get(kind, base)
    event = {
        "merge_group": {"base_sha": base, "head_sha": head},
        "before": before,
        "after": head,
        "ref": "refs/heads/topic",
        "repository": {"default_branch": "main"},
    }
    run = site.review("--sarif", "out/a.sarif", name=kind if kind == "merge_group" else "push", event=event)
    assert (run.status, site.github.requests) == (1, [])
    assert re.findall(r"^::error file=(.*?),", run.out, re.MULTILINE) == ["a.c"]
    assert len(json.loads((site.checkout.root / "out/a.sarif").read_text())["runs"][0]["results"]) == 1


def test_the_first_push_checks_everything_and_a_deletion_nothing(site):
    head = site.push({"a.c": faulty()})
    event = {"ref": "refs/heads/main", "repository": {"default_branch": "main"}, "before": "0" * 40}
    assert site.review(name="push", event=event | {"after": head}).status == 1
    assert site.review(name="push", event=event | {"before": head, "after": "0" * 40}).status == 0


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ({"name": "schedule", "event": {"schedule": ""}}, '"schedule" event names no change'),
        ({"event": {"pull_request": {"number": 7}}}, "no commit id under pull_request.base.sha"),
        ({"name": "push", "event": {"before": "0" * 40, "after": "2" * 40}}, "cannot be fetched"),
    ],
)
def test_an_event_that_names_no_change_is_a_clear_error(site, job, words):
    site.push({"a.c": faulty()})
    run = site.review(**job)
    assert (run.status, words in run.err) == (2, True)


def test_outside_a_workflow_it_points_to_check(defectbot, monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    assert "defectbot check --base" in defectbot("review").err
