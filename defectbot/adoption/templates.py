"""The text of the files that a project starts with."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from typing import NamedTuple

SHELL_LINE = "defectbot check || exit"
_CHECKOUT = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1"


class Source(NamedTuple):
    """Where others can get this version of defectbot."""

    url: str
    revision: str

    @classmethod
    def of_this_installation(cls) -> Source | None:
        with suppress(PackageNotFoundError):
            origin = json.loads(distribution("defectbot").read_text("direct_url.json") or "{}")
            if "vcs_info" in origin:
                return cls(origin["url"], origin["vcs_info"]["commit_id"])
        return None

    @property
    def on_github(self) -> str | None:
        """`OWNER/NAME`. Taken from another kind of host, that could be a stranger's on GitHub."""
        match = re.fullmatch(
            r"(?:https://|ssh://git@|git@)[^/:]*github[^/:]*[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?", self.url
        )
        return match and match[1]


def hook_entry(source: Source | None) -> str:
    """An item of `repos`. With no source it runs the defectbot that is on the PATH."""
    if source:
        url, revision = map(json.dumps, source)
        return f"- repo: {url}\n  rev: {revision}\n  hooks:\n    - id: defectbot\n"
    return """\
- repo: local
  hooks:
    - id: defectbot
      name: defectbot
      entry: defectbot hook
      language: system
      stages: [pre-commit, pre-merge-commit, pre-push, manual]
      require_serial: true
      verbose: true
"""


def workflow(source: Source | None) -> str:
    action = (
        f"{source.on_github}/action@{source.revision}"
        if source and source.on_github
        else "OWNER/defectbot/action@main"
    )
    return f"""\
name: defectbot
on: [pull_request, merge_group]
permissions: {{contents: read, pull-requests: write}}
concurrency: {{group: "defectbot-${{{{ github.ref }}}}", cancel-in-progress: true}}
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: {_CHECKOUT}
        with: {{persist-credentials: false}}
      - uses: {action}
"""


def configuration(foreign: Mapping[str, int]) -> str:
    globs = {re.sub(r"[\[*?]", r"[\g<0>]", f"/{folder}/"): count for folder, count in foreign.items()}
    proposed = [f"#   - {json.dumps(glob)}  # {count} C or C++ files" for glob, count in globs.items()]
    why = (
        "These folders look vendored or generated. To leave them out, uncomment them" if foreign else "Globs"
    )
    excludes = "\n".join(proposed or ['#   - "/third_party/"'])
    return f"""\
# defectbot's configuration. Every key is optional, and `defectbot explain` lists the rules.

# Each is error, warning, note or off. Only an error refuses a commit.
# rules:
#   dead-store: note
#   null-dereference: {{severity: error, min-confidence: 0.8}}

# {why}. They work as in .gitignore.
# exclude:
{excludes}

# overrides:
#   - paths: ["tests/**"]
#     rules: {{memory-leak: note}}

# For functions whose definitions are not in the repository.
# functions:
#   never-return: [board_reset]
#   may-return-null: [vendor_lookup]
#   never-null: [checked_alloc]
#   allocators: {{pool_get: pool_put}}
#   takes-ownership: {{list_add: 2}}

# Further languages that an extension may hold.
# extensions: {{json: [JavaScript]}}

# What `defectbot risk train` wrote. With it, the bot's summary says what to review first.
# risk-model: .defectbot-risk.npz
"""
