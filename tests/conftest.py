import json
import os
import sys
import sysconfig
from typing import NamedTuple

import pytest
from pull_requests import Site
from scratch import Folder

from defectbot.cli import main

# The networks here are tiny, and torch's threads spin for minutes when the cores are busy.
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session", autouse=True)
def isolated_environment():
    """Keeps out the developer's git settings, and the variables of a hook that runs these tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "GITHEAD_", "GITHUB_", "PRE_COMMIT")) or name in ("SKIP", "NO_COLOR"):
                patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def usual_recursion_limit():
    """An analysis raises the limit for the rest of its process."""
    limit = sys.getrecursionlimit()
    yield
    sys.setrecursionlimit(limit)


@pytest.fixture
def new_repo(tmp_path):
    def create(name, *options):
        (tmp_path / name).mkdir()
        repo = Folder(tmp_path / name)
        repo.git("init", "--quiet", "--initial-branch=main", *options)
        return repo

    return create


@pytest.fixture
def repo(new_repo, monkeypatch):
    """An empty repository, which is also the current folder."""
    repo = new_repo("project")
    monkeypatch.chdir(repo.root)
    return repo


@pytest.fixture
def enter(monkeypatch):
    """Makes another folder the current one."""

    def change_to(path):
        monkeypatch.chdir(path)
        return Folder(path)

    return change_to


@pytest.fixture
def folder(tmp_path, enter):
    """An empty current folder outside git."""
    (tmp_path / "loose").mkdir()
    return enter(tmp_path / "loose")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def findings(self):
        return [(f["path"], f["line"], f["variable"]) for f in json.loads(self.out)["findings"]]

    @property
    def skipped(self):
        return json.loads(self.out)["skipped"]


@pytest.fixture
def defectbot(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def check(defectbot):
    def run(*arguments):
        result = defectbot("check", "--format", "json", *arguments)
        assert result.status in (0, 1), result.err
        return result

    return run


@pytest.fixture
def site(new_repo, tmp_path, monkeypatch, defectbot):
    site = Site(new_repo("origin"), tmp_path, monkeypatch, defectbot)
    yield site
    site.github.close()
