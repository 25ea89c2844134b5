"""Labels, metrics and classifiers, against answers worked out another way."""

import numpy as np
import pytest
from risk_history import write_history
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from defectbot.change import Repository
from defectbot.core.device import Device
from defectbot.core.settings import Settings
from defectbot.risk import classifiers
from defectbot.risk.arrays import sigmoid
from defectbot.risk.classifiers import fitting
from defectbot.risk.comments import without_comments
from defectbot.risk.encoders import history
from defectbot.risk.log import Log
from defectbot.risk.metrics import difficulty, scores_of
from defectbot.risk.recipe import FIX_PATTERN
from defectbot.risk.sources import Sources
from defectbot.risk.szz import Szz
from defectbot.risk.treemap import Box, squarified

FILLER = "".join(f"int filler{n};\n" for n in range(10))


@pytest.fixture
def past(repo):
    write_history(
        repo,
        [
            ("Start", {"old.c": FILLER, "b.c": "int b;\n// nite\n", "c.c": "use(p);\nuse(q);\n"}, "v1"),
            ("Add a limit", {"old.c": FILLER + "int limit = -1;\n"}, "v2"),
            ("Move it", {"old.c": None, "né w.c": FILLER + "int limit = -1;\n"}, "v3"),
            ("Fix the limit", {"né w.c": FILLER + "int limit = 1;\n", "b.c": "int  b;\n// note\n"}, None),
            ("Fix a typo", {"b.c": "int bee;\n// note\n"}, "v4"),
            ("Avoid a crash", {"c.c": "use(p);\nif (q)\nuse(q);\n"}, "v5"),
        ],
    )
    sources = Sources(Repository.discover(), Settings(), Device.CPU, None)
    trees = {f"v{n}": sources.repository.commit_tree(f"v{n}") for n in range(1, 6)}
    snapshots = [sources.snapshot(name, tree, tree.paths()) for name, tree in trees.items()]
    return sources, Log(sources, [trees["v5"].commit], (), FIX_PATTERN), snapshots


def test_a_file_is_defective_from_the_faulty_line_to_its_fix_under_the_name_that_it_had(past):
    assert [each.defective_paths() for each in Szz(*past).releases()] == [
        {"c.c"},
        {"c.c", "old.c"},
        {"c.c", "né w.c"},
        {"c.c"},
        set(),
    ]


def test_a_later_fix_is_not_known_yet(past):
    known = Szz(*past).releases(known_at=past[2][3].commit)
    assert [each.defective_paths() for each in known] == [set(), {"old.c"}, {"né w.c"}, set(), set()]


def test_history_follows_a_rename_and_sees_no_later_commit(past):
    _, log, snapshots = past
    rows = [history.facts(each, history.touches(log, each))[-1] for each in snapshots[2:4]]
    facts = [dict(zip(history.FACTS, row, strict=True)) for row in rows]
    assert [(each["commits"], each["fixes"], each["days old"]) for each in facts] == [(3, 0, 20), (4, 1, 40)]


def touches_at_head(path):
    sources = Sources(Repository.discover(), Settings(), Device.CPU, None)
    tree = sources.repository.commit_tree("HEAD")
    log = Log(sources, [tree.commit], (), FIX_PATTERN)
    return history.touches(log, sources.snapshot("HEAD", tree, [path]))[path]


def test_history_counts_a_branchs_edit_under_the_old_name_but_not_a_later_namesake(repo):
    moved = ("Move it", {"old.c": None, "new.c": FILLER}, None)
    namesake = ("Add", {"old.c": "int other;\n"}, None), ("Drop", {"old.c": None}, None)
    write_history(repo, [("Start", {"old.c": FILLER}, "v1"), moved, *namesake])
    repo.git("switch", "--quiet", "--detach", "v1")
    side = repo.commit({"old.c": FILLER + "int a;\n"})
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-edit", side)
    assert sorted(touch.lines for touch in touches_at_head("new.c")) == [0, 1, 10]


def test_the_users_diff_algorithm_changes_no_count(repo):
    versions = "a;\n" + "b;\n" * 5, "b;\n" * 5 + "a;\n"
    write_history(repo, [("Edit", {"a.c": text}, None) for text in versions])
    repo.git("config", "diff.algorithm", "patience")
    assert [touch.lines for touch in touches_at_head("a.c")] == [2, 6]


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        ("A.java", '/** doc */ s = "// a"; // b\nc = \'"\'; /* d */', 's = "// a"; c = \'"\';'),
        ("a.py", 'def f():\n    """Doc."""\n    return "# a"  # b\n', 'def f(): return "# a"'),
        ("a.lua", "x = 1 --[[ a\nb ]] y = 2 -- c\n", "x = 1 y = 2"),
    ],
)
def test_comments_are_stripped_and_strings_kept(path, text, words):
    assert without_comments(path, text).split() == words.split()


@pytest.fixture
def sample():
    rows = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
    return rows, rows[:, 0] + rows[:, 1] ** 2 > 1.5


def test_numpy_gives_scikit_learns_answers(sample):
    rows, labels = sample
    plain = {"centre": np.zeros(4), "spread": np.ones(4)}
    forest = RandomForestClassifier(5, min_samples_leaf=2, random_state=0).fit(rows, labels)
    shares = sigmoid(classifiers.scores(plain | fitting._forest_arrays(forest), rows))
    assert shares == pytest.approx(forest.predict_proba(rows)[:, 1], abs=0.01)
    margins = SVC(C=3, gamma=0.25, class_weight="balanced").fit(rows, labels).decision_function(rows)
    assert classifiers.scores(plain | fitting._fitted("svm", rows, labels), rows) == pytest.approx(
        margins, abs=0.01
    )


def test_metrics_agree_with_scikit_learn(sample):
    rows, truth = sample
    flagged = rows[:, 0] > 0.5
    ours = scores_of(truth, rows[:, 0], flagged, np.ones(len(truth)))
    for name, theirs in (
        ("f1", metrics.f1_score),
        ("precision", metrics.precision_score),
        ("recall", metrics.recall_score),
        ("mcc", metrics.matthews_corrcoef),
        ("critical_success_index", metrics.jaccard_score),
        ("balanced_accuracy", metrics.balanced_accuracy_score),
    ):
        assert ours[name] == pytest.approx(theirs(truth, flagged))
    assert (
        ours["recall_in_top_20_percent_of_lines"] == truth[np.argsort(-rows[:, 0])[:40]].sum() / truth.sum()
    )
    assert difficulty(rows, truth, rows[:4], truth[:4] ^ [True, False, False, False]) == 0.25


def test_a_treemaps_boxes_have_their_share_of_the_area_and_stay_inside():
    sizes = [60, 20, 9, 5, 3, 2, 1]
    boxes = list(squarified(sizes, Box(0, 0, 20, 5)))
    assert [box.width * box.height for box in boxes] == pytest.approx(sizes)
    assert all(box.x + box.width < 20.001 and box.y + box.height < 5.001 for box in boxes)
