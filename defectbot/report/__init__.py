"""Presents an outcome. Each format returns text that is empty or ends with a newline."""

from defectbot.report.annotations import render_annotations
from defectbot.report.gcc import render_gcc
from defectbot.report.gitlab import render_gitlab
from defectbot.report.json_format import render_json
from defectbot.report.sarif import render_sarif
from defectbot.report.terminal import render_terminal
from defectbot.report.text import inert, printable

FORMATS = {
    "json": render_json,
    "sarif": render_sarif,
    "gitlab": render_gitlab,
    "github": render_annotations,
    "gcc": render_gcc,
}
"""Those for programs, by their name on the command line."""

__all__ = ["FORMATS", "inert", "printable", "render_terminal"]
