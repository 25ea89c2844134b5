"""Collect, fit, export and evaluate on a tiny corpus."""

import json
import random

import pytest
import yaml

from defectbot.identify.model import Identifier
from defectbot.training.corpus import ListedProject
from defectbot.training.filetypes import fitting, linguist
from defectbot.training.filetypes.evaluation import macro_f1
from defectbot.training.filetypes.export import confusion_groups
from defectbot.training.filetypes.samples import load_splits

TABLES = {
    "C": {"type": "programming", "extensions": [".c", ".h"]},
    "C++": {"type": "programming", "extensions": [".cpp", ".h"]},
    "Perl": {"type": "programming", "extensions": [".pl"]},
    "Prolog": {"type": "programming", "extensions": [".pl"]},
    "CMake": {"type": "programming", "extensions": [".cmake"], "filenames": ["CMakeLists.txt"]},
}
LINES = {"c": "free(p{});", "cpp": "std::cout << v{};", "pl": "my $x{} = shift;"}


def text(extension, seed):
    chance = random.Random(f"{extension} {seed}")
    return "".join(LINES[extension].format(chance.randrange(99)) + "\n" for _ in range(12))


@pytest.mark.parametrize(
    ("path", "language"),
    [
        ("a/b.PL", "Perl"),
        ("week/prolog/b.pl", "Prolog"),
        ("CMakeLists.txt", "CMake"),
        ("Task/Sort/Perl/sort.invented", None),
        ("Task/Sort/Unlisted/sort.pl", "other"),
        ("fuzz/a.c", None),
    ],
)
def test_labels(path, language):
    assert linguist.Linguist(TABLES).label(path) == language


def test_confusion_groups_need_more_than_a_stray_mistake():
    truths = ["C"] * 20 + ["D"] * 20
    assert confusion_groups(truths, ["D"] * 3 + ["C"] * 17 + ["Go"] * 2 + ["D"] * 18) == {
        "C": {"D"},
        "D": {"C"},
    }


def test_macro_f1_weighs_languages_alike():
    assert macro_f1([("C", "C")] * 9 + [("D", "C")]) == pytest.approx(9 / 19)


def test_round_trip(new_repo, tmp_path, defectbot, monkeypatch):
    (tmp_path / "github-linguist").mkdir()
    tables = {"lib/linguist/languages.yml": yaml.safe_dump(TABLES), "samples/C/a.c": text("c", "large0")}
    monkeypatch.setattr(linguist, "COMMIT", new_repo("github-linguist/linguist").commit(tables))
    monkeypatch.setattr(fitting, "PUBLISHED_WIDTHS", (16, 8))
    (tmp_path / "a").mkdir()
    projects = []
    for name, count in (("large", 60), ("small", 16)):
        files = {
            f"{n}.{extension}": text(extension, f"{name}{n}") for n in range(count) for extension in LINES
        }
        projects.append(ListedProject(f"a/{name}", new_repo(f"a/{name}").commit(files), ""))
    listing, work, model = tmp_path / "listing.csv", tmp_path / "work", tmp_path / "model"
    listing.write_text("repo,commit\n" + "".join(f"{each.name},{each.commit}\n" for each in projects))
    options = [f"--git-dir={tmp_path}/{{owner}}/{{name}}/.git", f"--listing={listing}", f"--work={work}"]

    for step in (["collect", "--jobs=1"], ["fit", "--epochs=15"], ["export"], ["published"], ["evaluate"]):
        run = defectbot("train-filetypes", *step, *options, f"--model={model}")
        assert run.status == 0, run.err
    assert "| all | 3 | 3 | 48 | 1.000 | 1.000 |" in run.out
    splits = load_splits(projects, work)
    assert {each.repository for each in splits.test} == {"a/small"}
    assert "0.c" not in {each.path for each in (*splits.train, *splits.validation)}
    assert json.loads((model / "config.json").read_text())["claims"]["pl"] == ["Perl"]
    assert Identifier(model).probabilities(text("cpp", "new").encode())["C++"] > 0.8
