"""Labels from other analysers, which shell scripts stand in for."""

import shutil
import time
from types import SimpleNamespace

import pytest
from training_projects import MadeProject, maybe_unset
from training_support import make_site

from defectbot.core.errors import UsageError
from defectbot.training import names
from defectbot.training.analysers import confirmed
from defectbot.training.labels import Source, audited_places
from defectbot.training.revisions import Observation
from defectbot.training.rows import load_rows
from defectbot.training.staging import Staged, stage
from defectbot.training.tools import Report, parse_reports, run_tool


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves only git and sleep on the PATH, and adds tools that print these warnings."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "sleep"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))

    def add(tool, *warnings, then=""):
        lines = [f'echo "sources/a.c:{line}:1: warning: {text}" >&2' for line, text in warnings]
        (folder / tool).write_text("\n".join(["#!/bin/sh", *lines, then]))
        (folder / tool).chmod(0o755)

    return add


@pytest.fixture
def project(tmp_path):
    project = MadeProject(tmp_path)
    text = "".join(map(maybe_unset, ["fixed", "twice", "once", "silent"]))
    project.commit(2010, "Start", {"a.c": text})
    project.commit(2011, "Fix an uninitialized value", {"a.c": text.replace("int fixed;", "int fixed = 0;")})
    project.commit(2020, "Tidy", {})
    return project


@pytest.mark.parametrize(
    ("text", "rule", "named"),
    [
        ("Possible null pointer dereference: n->next [nullPointer]", names.NULL_DEREFERENCE, ("n->next",)),
        ("Resource leak: fd [resourceLeak]", names.RESOURCE_LEAK, ("fd",)),
        ("Value stored to 'rc' is never read [deadcode.DeadStores]", names.DEAD_STORE, ("rc",)),
        ("Attempt to free released memory [unix.Malloc]", names.DOUBLE_FREE, ()),
        ("Use of memory after it is freed [cplusplus.NewDelete]", names.USE_AFTER_FREE, ()),
        ("leak of 'p' [CWE-401] [-Wanalyzer-malloc-leak]", names.MEMORY_LEAK, ("p",)),
        ("leak of FILE 'f' [CWE-775] [-Wanalyzer-file-leak]", names.RESOURCE_LEAK, ("f",)),
        ("Garbage is returned [core.uninitialized.UndefReturn]", names.UNINITIALIZED_VALUE, ()),
        ("The result of the left shift is undefined [core.UndefinedBinaryOperatorResult]", None, ()),
    ],
)
def test_diagnostics_of_the_file_are_read_by_rule(text, rule, named):
    output = f"a.c:7:2: warning: {text}\na.c:6:2: note: {text}\nlib/a.c:9:2: warning: {text}\n"
    assert parse_reports(output, "a.c") == ([Report(7, rule, named)] if rule else [])


@pytest.mark.parametrize(
    ("line", "rule", "named", "meant"),
    [
        (17, names.NULL_DEREFERENCE, (), ["near"]),
        (16, names.NULL_DEREFERENCE, (), []),
        (20, names.NULL_DEREFERENCE, ("far",), ["far"]),
        (39, names.NULL_DEREFERENCE, ("near",), ["near"]),
        (40, names.NULL_DEREFERENCE, ("near",), []),
        (20, names.DEAD_STORE, ("near",), []),
    ],
)
def test_report_confirms_one_site_of_its_rule_and_function(line, rule, named, meant):
    sites = [make_site(variable="near", line=20), make_site(variable="far", line=22)]
    observations = [Observation("made/up", "0", site, range(10, 40), "") for site in sites]
    found = confirmed(observations, [[Report(line, rule, named)] * 2])
    assert [(each.site.variable, votes) for each, votes in found] == [(name, 1) for name in meant]


def test_votes_reach_the_rows_between_fixes_and_long_life(project, install, capsys):
    install("cppcheck", *((line, "Uninitialized variable [uninitvar]") for line in (5, 11, 17)))
    install("gcc", (8, "use of 'twice' [CWE-457] [-Wanalyzer-use-of-uninitialized-value]"))
    project.run("mine")
    project.run("analysers")
    assert "not on the PATH: clang\n" in capsys.readouterr().out
    project.run("rows")
    assert {
        r.site.variable: (r.source, r.defect, r.votes) for r in load_rows([project.clone], project.work)
    } == {
        "fixed": (Source.FIX, True, 1),
        "twice": (Source.ANALYSERS, True, 2),
        "once": (Source.ANALYSERS, True, 1),
        "silent": (Source.LONG_LIVED, False, 1),
    }
    assert audited_places(project.labels) == set()


def test_another_budget_reuses_what_a_tool_said(project, install):
    install("cppcheck", (11, "Uninitialized variable: twice [uninitvar]"))
    project.run("analysers", "--seconds", 100)
    install("cppcheck")
    project.run("analysers", "--seconds", 200)
    assert [row["variable"] for row in project.table("analysed.csv")] == ["twice"]


def test_step_needs_some_tool(project, install):
    with pytest.raises(UsageError, match="install one of"):
        project.run("analysers")


def test_slow_tool_is_stopped_with_its_children_and_keeps_what_it_said(install, tmp_path):
    install("clang", (3, "Memory leak: p [memleak]"), then="sleep 20; sleep 20")
    started = time.monotonic()
    assert run_tool("clang", Staged(tmp_path, "sources/a.c", []), 0.5) == [
        Report(3, names.MEMORY_LEAK, ("p",))
    ]
    assert time.monotonic() - started < 10


def test_staging_writes_included_headers_and_stand_ins_inside_its_folder(tmp_path):
    files = {
        "src/a.c": b'#include <lib/api.h>\n#include "config.h"\n#include "../../escape.h"\n',
        "include/lib/api.h": b'#include "types.h"\n',
        "include/lib/types.h": b'#include "api.h"\n',
        "include/unused.h": b"",
    }
    staged = stage(SimpleNamespace(paths=files.keys, read=files.get), "src/a.c", tmp_path / "staged")
    assert {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.[ch]")} == {
        "staged/sources/src/a.c",
        "staged/sources/include/lib/api.h",
        "staged/sources/include/lib/types.h",
        "staged/stand-ins/config.h",
    }
    assert "sources/include" in staged.include_folders
