"""Fit, export and predict, on sites whose answer is known."""

import sys
from dataclasses import replace

import pytest
import torch
from training_support import make_site, run_step, telltale_sites

from defectbot.core.errors import UsageError
from defectbot.scoring import score
from defectbot.scoring.features import encode
from defectbot.scoring.model import Model
from defectbot.training import fitting
from defectbot.training.calibration import decide, platt, threshold
from defectbot.training.corpus import ListedProject
from defectbot.training.evaluation import Setting, average_precision, false_alarms
from defectbot.training.labels import Source
from defectbot.training.names import DEAD_STORE, DOUBLE_FREE, NULL_DEREFERENCE, Variant
from defectbot.training.revisions import Observation
from defectbot.training.rows import Row, row_store
from defectbot.training.survey import Survey, survey_store
from defectbot.training.tables import wilson_interval
from defectbot.training.workspace import Stamp

PROJECTS = [
    ListedProject(f"made/up{index}", "0", split)
    for index, split in enumerate(["train"] * 4 + ["validation", "test"])
]
ROWS = [
    Row(project.name, project.split, site, defect, Source.AUDIT)
    for project in PROJECTS
    for site, defect in telltale_sites(210, project.name)
]
UNSEEN = list(telltale_sites(350, "unseen"))


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("work")
    listing = "".join(f"{project.name},0,{project.split}\n" for project in PROJECTS)
    (work / "projects.csv").write_text("repo,commit,split\n" + listing)
    for project in PROJECTS:
        rows = [row for row in ROWS if row.project == project.name]
        row_store(work).save(project, Stamp("0"), rows)
        sites = [Observation(project.name, "0", row.site, range(1, 9), "") for row in rows]
        survey_store(work).save(project, Stamp("0"), Survey(sites))
    run_step("fit", *where(work), "--epochs", 15)
    run_step("export", *where(work), "--model", work / "model")
    return work


def where(work):
    return ("--work", work, "--listing", work / "projects.csv")


def ranking(model, rule):
    return average_precision(
        [(model.margins([site])[0], defect) for site, defect in UNSEEN if site.rule == rule]
    )


def test_exported_model_reports_defects_and_spares_clean_sites(work, monkeypatch):
    model = Model.load(work / "model")
    monkeypatch.setattr("defectbot.scoring.model.shipped_model", lambda device: model)
    verdicts = score([site for site, _ in UNSEEN])
    right = [verdict.reportable == defect for verdict, (_, defect) in zip(verdicts, UNSEEN, strict=True)]
    assert sum(right) >= 0.9 * len(right)


def test_each_variant_sees_only_its_own_inputs(work):
    logistic, contexts = (Model.load(work / "export" / name) for name in ("logistic", "contexts"))
    assert ranking(logistic, NULL_DEREFERENCE) == ranking(contexts, DEAD_STORE) == 1
    assert max(ranking(logistic, DEAD_STORE), ranking(contexts, NULL_DEREFERENCE)) < 0.85


def test_int8_file_agrees_with_torch(work):
    fitted, model = fitting.load_fitted(work, Variant.FULL), Model.load(work / "model")
    sites = [site for site, _ in UNSEEN] + [make_site()]
    inputs = {k: torch.from_numpy(v) for k, v in encode(sites, fitted.vocabulary, fitted.config).items()}
    logits = fitted.network(**inputs).detach()
    margins = logits[range(len(sites)), inputs["rule"]] - logits[:, 0]
    assert model.margins(sites) == pytest.approx(margins.tolist(), abs=0.05)
    assert (work / "model/model.onnx").stat().st_size < (work / "export/full/float.onnx").stat().st_size


def test_score_does_not_depend_on_the_batch(work, monkeypatch):
    model = Model.load(work / "model")
    monkeypatch.setattr("defectbot.scoring.model.shipped_model", lambda device: model)
    sites = [make_site(proved=True), *(site for site, _ in UNSEEN)]
    assert score(sites) == [score([site])[0] for site in sites]


def test_evaluation_compares_every_setting(work, capsys):
    run_step("evaluate", *where(work), "--model", work / "model", "--plot", work / "curves.png")
    assert (work / "curves.png").read_bytes().startswith(b"\x89PNG")
    output = capsys.readouterr().out
    assert "| null-dereference | flow: best fact filter | 100% " in output
    assert "| null-dereference | proved or `tested` >= 0.25 |" in output
    assert "| dead-store | full model, blocking | n/a | 0% " in output
    assert "Same verdict" in output


def test_interrupted_fit_ends_like_an_uninterrupted_one(tmp_path, monkeypatch):
    fitting.fit(ROWS, Variant.FULL, tmp_path / "straight", epochs=3, seed=1)
    train_epoch, calls = fitting._train_epoch, []

    def interrupted_in_the_third(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        train_epoch(*arguments)

    monkeypatch.setattr(fitting, "_train_epoch", interrupted_in_the_third)
    with pytest.raises(KeyboardInterrupt):
        fitting.fit(ROWS, Variant.FULL, tmp_path / "resumed", epochs=3, seed=1)
    fitting.fit(ROWS, Variant.FULL, tmp_path / "resumed", epochs=3, seed=1)
    assert len(calls) == 4
    assert weights(tmp_path / "resumed") == weights(tmp_path / "straight")


def test_held_out_labels_do_not_move_the_weights(tmp_path):
    flipped = [row if row.split == "train" else replace(row, defect=not row.defect) for row in ROWS]
    fitting.fit(ROWS, Variant.FULL, tmp_path / "given", epochs=1, seed=1)
    fitting.fit(flipped, Variant.FULL, tmp_path / "flipped", epochs=1, seed=1)
    assert weights(tmp_path / "given") == weights(tmp_path / "flipped")


def weights(work):
    return [tensor.tolist() for tensor in fitting.load_fitted(work, Variant.FULL).network.parameters()]


def test_missing_extra_says_what_to_install(work, monkeypatch):
    monkeypatch.delitem(sys.modules, "defectbot.training.fitting")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UsageError, match=r"needs torch.*\[train\]"):
        run_step("fit", *where(work))


def test_threshold_is_the_lowest_that_reaches_the_precision():
    assert (
        threshold([(0.75, True)] * 8 + [(0.5, True), (0.5, False)] + [(0.25, True), (0.25, False)] * 5, 0.8)
        == 0.5
    )


def test_a_handful_of_lucky_sites_sets_no_threshold():
    assert threshold([(0.9, True)] * 5 + [(0.5, False)] * 40, 0.8) is None


@pytest.mark.parametrize(
    ("rule", "verdicts", "blocks"),
    [(NULL_DEREFERENCE, 30, True), (NULL_DEREFERENCE, 28, False), (DEAD_STORE, 30, False)],
)
def test_blocking_needs_thirty_verdicts_and_a_rule_that_may_block(rule, verdicts, blocks):
    verdict = decide(rule, [(3.0, True), (-3.0, False)] * (verdicts // 2), 0.8, 0.9).verdict(3.0)
    assert (verdict.reportable, verdict.confident) == (True, blocks)


def test_a_rule_with_few_verdicts_reports_by_its_kindred_but_does_not_block():
    kindred = [(1.0, True), (-1.0, False)] * 30
    assert not decide(DOUBLE_FREE, [], 0.8, 0.9).verdict(1.0).reportable
    verdict = decide(DOUBLE_FREE, [], 0.8, 0.9, kindred).verdict(1.0)
    assert (verdict.reportable, verdict.confident) == (True, False)


def test_false_alarms_are_compared_at_equal_recall():
    scored = [(0.9, True), (0.8, False), (0.7, True), (0.6, False), (0.5, False), (0.4, True)]
    rows = [Row("a/b", "test", make_site(facts={"score": s}), defect, Source.AUDIT) for s, defect in scored]
    flow = Setting("flow", lambda site: site.facts["score"] < 0.85)
    model = Setting("model", lambda site: True, lambda site: site.facts["score"])
    assert false_alarms(flow, model, rows) == (2, 3, 1)


def test_calibration_follows_plentiful_data_and_is_shrunk_on_little():
    one_in_ten = [(0.0, True)] + [(0.0, False)] * 9
    assert platt([]) == (1, 0)
    assert platt(one_in_ten * 200)[1] == pytest.approx(-2.2, abs=0.05)
    assert -1.5 < platt(one_in_ten)[1] < 0


def test_interval_and_average_precision_match_known_values():
    assert wilson_interval(45, 60) == pytest.approx((0.628, 0.842), abs=0.001)
    assert average_precision([(0.9, True), (0.8, False), (0.7, True)]) == pytest.approx(5 / 6)
    assert average_precision([(1.0, True), (1.0, False)]) == 0.5
