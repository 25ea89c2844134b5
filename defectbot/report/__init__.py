"""Presents an outcome. Each format returns text that is empty or ends with a newline."""

from defectbot.report.json_format import render_json
from defectbot.report.terminal import render_terminal
from defectbot.report.text import printable

__all__ = ["printable", "render_json", "render_terminal"]
