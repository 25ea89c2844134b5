"""Surveys at several ages, and the clean labels that they give."""

import pytest
from distributed import LocalCluster
from training_projects import MadeProject, maybe_unset

from defectbot.core.errors import UsageError
from defectbot.training.file_sample import FILES_A_RUN, shuffled_runs
from defectbot.training.survey import survey_store, surveyed_sites


@pytest.fixture
def project(tmp_path):
    return MadeProject(tmp_path)


def variables(project, *years):
    return sorted(each.site.variable for each in surveyed_sites([project.clone], project.work, years))


def test_a_later_age_adds_to_those_stored(project):
    project.commit(2010, "Start", {"a.c": maybe_unset("old") + maybe_unset("kept")})
    project.commit(2020, "Rewrite", {"a.c": maybe_unset("kept") + maybe_unset("young")})
    project.run("survey", "--years", 0)
    (stored,) = project.work.rglob("*.pickle")
    written = stored.stat().st_mtime_ns
    project.run("survey", "--years", 0, 8, 30)
    assert stored.stat().st_mtime_ns == written
    assert variables(project) == ["kept", "old", "young"]
    assert variables(project, 8) == ["kept", "old"]
    assert variables(project, 30) == []
    with pytest.raises(UsageError, match="survey --years 5`"):
        project.run("sample", project.folder / "draw", "--years", 0, 5)


def test_files_come_in_seeded_runs_of_neighbours():
    paths = [f"{folder}/{n:02}.c" for folder in "abc" for n in range(40)]
    order = shuffled_runs(paths, 1)
    assert order == shuffled_runs(paths[::-1], 1) != shuffled_runs(paths, 2)
    assert sorted(order) == paths
    folders = [{path[0] for path in order[n : n + FILES_A_RUN]} for n in range(0, len(order), FILES_A_RUN)]
    assert all(len(each) == 1 for each in folders)
    assert len(set().union(*folders[:4])) > 1


def test_every_age_reads_the_same_files_though_they_moved_and_shrank(project):
    texts = {f"f{n}.c": maybe_unset(f"v{n}") for n in range(30)}
    project.commit(2010, "Start", {name: text + "\n" * 500 for name, text in texts.items()})
    project.commit(2020, "Move", dict.fromkeys(texts) | {f"src/{name}": text for name, text in texts.items()})
    project.run("survey", "--megabytes", 0.0004)
    assert variables(project, 0) == variables(project, 5)
    assert 1 < survey_store(project.work, 5).load(project.clone).analysed_functions < 10


def test_long_lived_sites_are_capped_and_labelled_at_their_oldest(project):
    text = "".join(maybe_unset(f"v{n}") for n in range(4))
    project.commit(2010, "Start", {"a.c": text})
    oldest = project.commit(2011, "Fix an uninitialized value", {"a.c": text + maybe_unset("gone")})
    project.commit(2020, "Tidy", {"a.c": text})
    project.run("survey")
    project.run("long-lived")
    assert [(row["variable"], row["commit"], row["label"]) for row in project.table("mined.csv")] == [
        (f"v{n}", oldest, "clean") for n in range(4)
    ]
    project.run("long-lived", "--count", 3)
    assert len(project.table("mined.csv")) == 3


@pytest.mark.parametrize(
    ("message", "years"), [("Fix a leak", (0, 5)), ("Fix an uninitialized value", (2, 6))]
)
def test_long_life_means_nothing_without_such_fixes_or_between_equal_commits(project, message, years):
    project.commit(2010, "Start", {"a.c": maybe_unset("kept")})
    project.commit(2011, message, {"a.c": maybe_unset("kept") + "int more;\n"})
    project.commit(2020, "Tidy", {})
    project.run("survey", "--years", *years)
    project.run("long-lived")
    assert variables(project) == ["kept"]
    assert project.table("mined.csv") == []


def test_ages_too_close_together_are_refused(project):
    project.commit(2010, "Start", {"a.c": maybe_unset("kept")})
    project.run("survey", "--years", 0, 2)
    with pytest.raises(UsageError, match="3 years apart"):
        project.run("long-lived")


def test_a_dask_cluster_gives_the_same_sites(project):
    project.commit(2020, "Start", {"a.c": maybe_unset("first") + maybe_unset("second")})
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        project.run("survey", "--years", 0, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks
    assert variables(project) == ["first", "second"]
