"""The formats that other programs read."""

import json
import os
from pathlib import Path

import jsonschema
import pytest
from snippets import faulty

ODD = "src/ü 1,2:%.c"


@pytest.fixture
def report(repo, defectbot):
    repo.stage({ODD: faulty().replace("    if", "/*😀*/ if"), "view.m": "@end\n"})

    def run(name):
        result = defectbot("check", "--format", name)
        assert (result.status, result.err) == (1, "")
        return result.out

    return run


def test_gcc(report):
    assert report("gcc") == (
        f"{ODD}:2:23: error: `p` is null here [null-dereference]\n"
        "view.m:1:1: note: skipped: Objective-C is not analysed [skipped]\n"
    )


def test_github(report):
    assert report("github") == (
        "::error file=src/ü 1%2C2%3A%25.c,line=2,col=23,title=defectbot null-dereference::"
        "`p` is null here%0Asrc/ü 1,2:%25.c:2: `p` is null\n"
        "::notice file=view.m,title=defectbot::skipped: Objective-C is not analysed\n"
    )


def test_gitlab(report):
    finding, skip = json.loads(report("gitlab"))
    assert finding.pop("fingerprint") != skip["fingerprint"]
    assert finding == {
        "check_name": "null-dereference",
        "description": "`p` is null here",
        "severity": "critical",
        "location": {"path": ODD, "lines": {"begin": 2}},
    }
    assert (skip["severity"], skip["location"]["path"]) == ("info", "view.m")


def test_overloads_get_fingerprints_of_their_own(repo, defectbot):
    repo.stage({"a.cpp": faulty() + faulty().replace("int *", "char *")})
    assert (
        len({each["fingerprint"] for each in json.loads(defectbot("check", "--format", "gitlab").out)}) == 2
    )


def test_sarif_has_what_code_scanning_needs(report):
    (run,) = json.loads(report("sarif"))["runs"]
    (result,) = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] == "null-dereference"
    assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
    assert result["partialFingerprints"]["primaryLocationLineHash"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/%C3%BC%201%2C2%3A%25.c"},
        "region": {"startLine": 2, "startColumn": 23, "endColumn": 24},
    }
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["message"]["text"] for step in steps] == ["`p` is null", "dereferenced here"]
    assert len(run["invocations"][0]["toolExecutionNotifications"]) == 1


@pytest.mark.skipif(
    "SARIF_SCHEMA" not in os.environ, reason=".ci/run fetches the schema and sets SARIF_SCHEMA"
)
def test_sarif_fits_the_schema(report):
    jsonschema.validate(json.loads(report("sarif")), json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text()))
