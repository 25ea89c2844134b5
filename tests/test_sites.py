"""The annotated files: `sites/` holds what the flow proposes, and `cases/` what users are shown."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from engine import sites_in

TESTS = Path(__file__).parent


@pytest.mark.parametrize("path", sorted((TESTS / "sites").iterdir()), ids=lambda path: path.name)
def test_flow_proposes_the_marked_sites_and_no_others(path):
    text = path.read_text()
    marked = {
        (number, *mark)
        for number, line in enumerate(text.split("\n"), 1)
        for mark in re.findall(r"// (site|proved): ([\w-]+)", line)
    }
    found = {(s.line, "proved" if s.proved else "site", s.rule) for s in sites_in({path.name: text})}
    assert marked
    assert (sorted(found - marked), sorted(marked - found)) == ([], [])


def test_shipped_model_reports_every_mark_and_nothing_else():
    command = [sys.executable, TESTS / "check_cases.py", TESTS / "cases"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
