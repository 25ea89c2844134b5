"""`defectbot risk`, as a maintainer uses it."""

import json
import pickle
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from risk_history import FRAGILE, STABLE, commits, label_rows, source, write_history

from defectbot.risk.arrays import packed, unpacked

MODEL = ".defectbot-risk.npz"
STORED = Path(__file__).parent / "stored"


@pytest.fixture
def project(repo):
    write_history(repo, commits())
    return repo


@pytest.fixture
def risk(defectbot):
    def run(*arguments):
        result = defectbot("risk", *map(str, arguments))
        assert result.status == 0, result.err
        return json.loads(result.out) if "json" in arguments else result.out

    return run


def first_five(report):
    return sorted(each["path"] for each in report["ranking"][:5])


def test_files_that_keep_being_fixed_come_first_with_reasons(project, risk):
    assert "v3: 5 of 20 files defective" in risk("train")
    report = risk("rank", "--format", "json")
    assert (first_five(report), len(report["ranking"])) == (FRAGILE, 20)
    assert report["ranking"][0]["probability"] > 0.5 > report["ranking"][5]["probability"]
    assert report["ranking"][0]["reasons"]
    assert "3 of 20 shown" in risk("rank", "--top", 3)


def test_a_change_is_ranked_by_function(project, risk):
    risk("train")
    project.commit({path: source(path, 9) for path in (STABLE[0], FRAGILE[0])} | {"README": "a\n"})
    ranking = risk("rank", "--base", "HEAD^", "--format", "json")["ranking"]
    assert [(each["function"], each["line"]) for each in ranking] == [("parse0", 2), ("table0", 2)]


@pytest.fixture(scope="module")
def tiny_transformer(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("transformer")
    words = "[PAD] [UNK] [CLS] [SEP] [MASK] int char token strtok memcpy total while width size".split()  # noqa: SIM905
    BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("encoders", "classifier"),
    [
        ("paths", "svm"),
        ("tree", "forest"),
        ("doc2vec", "mlp"),
        ("transformer", "network"),
        ("history labels doc2vec", "narrowing-mlp"),
    ],
)
def test_each_encoder_learns_and_ranks_alike_without_its_cache(
    project, risk, tiny_transformer, tmp_path, encoders, classifier
):
    project.write({"labels.csv": label_rows()})
    recipe = "--encoders", *encoders.split(), "--classifier", classifier, "--transformer", tiny_transformer
    risk("train", "--labels", "labels.csv", *recipe)
    report = risk("rank", "--format", "json")
    assert first_five(report) == FRAGILE
    assert risk("rank", "--format", "json", "--cache", tmp_path / "empty") == report


def test_a_damaged_cache_changes_nothing(project, risk):
    before = risk("train"), risk("rank")
    for file in filter(Path.is_file, (project.root / ".git/defectbot/risk").rglob("*")):
        file.write_bytes(file.read_bytes()[:-2])
    assert (risk("train"), risk("rank")) == before


@pytest.mark.parametrize("stored", sorted(STORED.glob("risk-*.npz")), ids=lambda path: path.name)
def test_a_model_of_each_released_version_still_ranks(project, risk, stored):
    assert first_five(risk("rank", "--model", stored, "--format", "json")) == FRAGILE


def test_ranking_by_history_needs_no_extra(project, risk):
    risk("train", "--encoders", "history", "labels")
    script = (
        "import sys;"
        "sys.modules.update(torch=None, sklearn=None, gensim=None, pygments=None, matplotlib=None);"
        "from defectbot.cli import main; print(main(['risk', 'rank']), main(['risk', 'train']))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout.split()[-2:], "install the `risk` extra" in result.stderr) == (["0", "2"], True)


def test_the_treemap_shows_odd_names_as_text_and_names_what_it_skips(project, risk):
    risk("train")
    project.commit({'src/<img src=x>"é.c': "int a;\n", "src/wide.c": "int a;\n".encode("utf-16")})
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.handle_data = texts.append
    parser.feed(risk("rank", "--format", "html"))
    assert (tags.count("a"), {"img", "script", "link"} & set(tags)) == (21, set())
    assert 'src/<img src=x>"é.c' in texts
    assert any(text.startswith("Skipped src/wide.c") for text in texts)


def test_evaluation_shows_both_protocols_beside_the_baselines(project, risk):
    project.write({"labels.csv": label_rows()})
    report = risk("evaluate", "--labels", "labels.csv", "--format", "json", "--plot", "scores.png")
    means = report["published"]["mean"]
    assert report["mean_f1"] == means["all"]["model"]["f1"] > 0.9
    assert means["all"]["copy_last_label"]["f1"] == 1
    assert means["clean_or_absent_before"]["model"]["recall"] is None
    assert [each["revision"] for each in report["known_at_release"]["releases"]] == ["v1", "v2", "v3"]
    assert (project.root / "scores.png").read_bytes().startswith(b"\x89PNG")
    assert "critical success index" in risk("evaluate", "--releases", 3)


def test_a_csv_file_as_a_spreadsheet_saves_it(project, risk):
    header, *rows = label_rows().splitlines()
    project.write({"a.csv": label_rows(), "b.csv": "\r\n".join(["\ufeff" + header, *rows[::-1], ",,", ""])})
    plain, saved = (risk("train", "--labels", name) + risk("rank") for name in ("a.csv", "b.csv"))
    assert plain == saved


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("revision;path;defective\n", "labels.csv:1: the header lacks"),
        ("revision,path,defective\n", "no rows"),
        (label_rows(1) + "v9,src/parse0.c,1\n", 'labels.csv:22: unknown revision: no commit is named "v9"'),
        (label_rows(1) + "v1,src/gone.c,1\n", 'has no file "src/gone.c"'),
        (label_rows(1) + "v1,src/parse0.c,maybe\n", "must be 0 or 1"),
        (label_rows(1) + "v1,src/parse0.c\n", "expected 3 fields"),
        (label_rows(1) + "v0,src/parse0.c,0\n", "the other label"),
        (label_rows().replace(",1\n", ",0\n"), "one class only"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
@pytest.mark.parametrize("action", ["train", "evaluate"])
def test_a_bad_csv_file_is_refused_with_the_cause(project, defectbot, action, rows, words):
    project.write({"labels.csv": rows})
    run = defectbot("risk", action, "--labels", "labels.csv")
    assert (run.status, words in run.err) == (2, True), run.err


def test_a_short_csv_file_does_without_earlier_labels(project, risk, defectbot):
    project.write({"one.csv": label_rows(1), "two.csv": label_rows(2)})
    assert "logistic on history." in risk("train", "--labels", "one.csv")
    assert "too little history" in defectbot("risk", "evaluate", "--labels", "one.csv").err
    (step,) = risk("evaluate", "--labels", "two.csv", "--format", "json")["published"]["releases"]
    assert step["note"] is None


def test_releases_on_branches_keep_their_order_and_count_only_later_edits(project, risk, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "1700000000 +0000")
    for n in range(4):
        project.git("switch", "--quiet", "--detach", f"v{n}")
        project.git("tag", f"r{n}", project.commit({"VERSION": str(n)}))
    project.git("switch", "--quiet", "main")
    project.write({"v.csv": label_rows(), "r.csv": label_rows().replace("\nv", "\nr")})
    on_main, on_branches = (
        risk("train", "--labels", name, "--encoders", "labels", "--classifier", "logistic") + risk("rank")
        for name in ("v.csv", "r.csv")
    )
    assert on_branches == re.sub(r"(?m)^v", "r", on_main)
    project.git("clone", "--quiet", "--single-branch", project.root.as_uri(), "clone")
    assert "lacks the last labelled release" in risk("rank", "--repo", "clone", "--model", MODEL)


def test_a_history_made_in_a_burst_still_gives_releases(repo, risk):
    write_history(repo, commits(), days_apart=0)
    repo.commit({"README": "Years later.\n"})
    assert "v3: 5 of 20 files defective" in risk("train")
    repo.git("tag", "--delete", *(f"v{n}" for n in range(7)))
    assert risk("train").count("files defective") == 10


def test_a_change_that_an_encoder_cannot_read_is_a_skip(project, risk):
    project.commit({"a.py": "a = 1\n"})
    project.write({"labels.csv": label_rows(1).replace("v0", "HEAD") + "HEAD,a.py,0\n"})
    risk("train", "--labels", "labels.csv", "--encoders", "paths")
    report = risk("rank", "--base", "HEAD^", "--format", "json")
    assert (report["ranking"], [each["path"] for each in report["skipped"]]) == ([], ["a.py"])


def test_a_history_that_cannot_teach_is_refused_with_the_cause(project, defectbot, tmp_path):
    project.git("clone", "--quiet", "--depth=3", project.root.as_uri(), str(tmp_path / "shallow"))
    for arguments, words in (
        (("--repo", str(tmp_path / "shallow")), "shallow"),
        (("--head", "v2"), "too little history"),
        (("--head", "v9"), 'no commit is named "v9"'),
        (("--fixes", "never"), "one class only"),
        (("--repo", str(tmp_path)), "not in a git repository"),
        (("--encoders", "transformer", "--transformer", str(tmp_path)), "cannot be loaded"),
    ):
        run = defectbot("risk", "train", *arguments)
        assert (run.status, words in run.err) == (2, True), run.err
    assert not (project.root / MODEL).exists()


def test_a_bad_model_is_refused_and_nothing_is_unpickled(project, risk, defectbot):
    risk("train")
    good = (project.root / MODEL).read_bytes()
    arrays = unpacked(good)
    np.savez(project.root / "objects.npz", **arrays | {"header": np.array([{}], dtype=object)})
    for content, words in (
        (pickle.dumps({}), "not a model"),
        (good[:-40], "not a model"),
        ((project.root / "objects.npz").read_bytes(), "allow_pickle=False"),
        (packed(arrays | {"header": np.array(b'{"version": 99}')}), "needs a newer defectbot"),
        (packed(arrays | {"classifier.centre": np.zeros(2)}), "damaged"),
    ):
        project.write({MODEL: content})
        run = defectbot("risk", "rank")
        assert (run.status, words in run.err) == (2, True), run.err


def test_the_configured_model_cannot_lie_outside_the_project(project, defectbot):
    project.write({".defectbot.yml": "risk-model: ../elsewhere.npz\n"})
    assert "a path from the repository's root" in defectbot("risk", "train").err


def test_a_partial_clone_names_the_commits_that_it_cannot_read(project, risk, defectbot, tmp_path):
    large = project.commit({"src/large.c": "int a;\n" * 1000})
    project.commit({"src/large.c": None})
    project.git("config", "uploadpack.allowFilter", "true")
    for name, kept in (("small", "blob:limit=2k"), ("none", "blob:none")):
        project.git(
            "clone", "--quiet", "--bare", f"--filter={kept}", project.root.as_uri(), str(tmp_path / name)
        )
    assert f"commit {large[:12]}: skipped" in risk("train", "--repo", tmp_path / "small")
    assert "partial clone" in defectbot("risk", "train", "--repo", str(tmp_path / "none")).err
