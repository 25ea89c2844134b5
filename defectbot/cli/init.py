"""`defectbot init`: sets a repository up, and overwrites nothing."""

from __future__ import annotations

import argparse
import os
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from defectbot.adoption import templates
from defectbot.adoption.folders import BANNER_BYTES, foreign_folders
from defectbot.adoption.templates import SHELL_LINE, Source
from defectbot.change import Repository, path_change
from defectbot.core.errors import Unanalysable, UsageError
from defectbot.core.files import read_file, write_atomically
from defectbot.policy import CONFIGURATION_FILE
from defectbot.report import inert, printable

_PRE_COMMIT_FILE = ".pre-commit-config.yaml"
_WORKFLOW_FILE = ".github/workflows/defectbot.yml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source",
        nargs=2,
        metavar=("URL", "REV"),
        help="defectbot's repository, for the hook and the workflow (default: where pip got it, if from git)",
    )


def run(options: argparse.Namespace) -> int:
    repository = Repository.discover()
    source = Source(*options.source) if options.source else Source.of_this_installation()
    if source and not re.fullmatch(r"[\w./-]+", source.revision):
        raise UsageError(f'"{source.revision}" is not the name of a tag or a commit')
    steps = (_configuration(repository.root), _hook(repository, source), _workflow(repository.root, source))
    for step in steps:
        for line in step:
            print(inert(printable(line)))
    print("To see what it would have said of your latest commits, run: defectbot replay -n 200")
    return 0


def _configuration(root: Path) -> Iterator[str]:
    change = path_change([str(root)])
    starts = []
    for path in sorted(change.paths - change.vendored_or_generated(change.paths)):
        with suppress(Unanalysable):
            starts.append((path, change.after.start_of(path, BANNER_BYTES)))
    foreign = foreign_folders(starts)
    yield _created(root, CONFIGURATION_FILE, templates.configuration(foreign))
    if foreign:
        yield "  These folders look vendored or generated. To leave them out, list them under `exclude`:"
        yield from (f"    {folder}/" for folder in foreign)


def _workflow(root: Path, source: Source | None) -> Iterator[str]:
    is_new = not os.path.lexists(root / _WORKFLOW_FILE)
    yield _created(root, _WORKFLOW_FILE, templates.workflow(source))
    if is_new and not (source and source.on_github):
        yield "  In its last line, replace OWNER/defectbot with the repository that defectbot comes from."


def _created(root: Path, name: str, text: str) -> str:
    if os.path.lexists(root / name):
        return f"Kept {name} as it is."
    write_atomically(root / name, text.encode())
    return f"Wrote {name}."


def _hook(repository: Repository, source: Source | None) -> Iterator[str]:
    root, entry = repository.root, templates.hook_entry(source)
    hook = repository.git_path("hooks/pre-commit")
    script = read_file(hook) if hook.is_file() else None
    is_managed = script is not None and b"pre-commit.com" in script
    if script is not None and not is_managed:
        name = os.path.relpath(hook, root)
        if re.search(rb"(?m)^[^#\n]*defectbot", script):
            yield f"{name} already runs defectbot."
        else:
            yield from (f"{name} is a hook of your own. Add this line near its top:", f"    {SHELL_LINE}")
        if not os.path.lexists(root / _PRE_COMMIT_FILE):
            return
    if os.path.lexists(root / _PRE_COMMIT_FILE):
        yield from _extended((root / _PRE_COMMIT_FILE).resolve(), entry)
    else:
        yield _created(root, _PRE_COMMIT_FILE, f"repos:\n{textwrap.indent(entry, '  ')}")
    if script is None:
        yield "  To switch the hook on, run: pre-commit install"


def _extended(file: Path, entry: str) -> Iterator[str]:
    content = read_file(file)
    if re.search(rb"(?m)^[^#\n]*\bid:\s*['\"]?defectbot\b", content):
        yield f"{_PRE_COMMIT_FILE} already has the hook."
    elif extended := _with_entry(content, entry):
        write_atomically(file, extended)
        yield f"Added the hook to {_PRE_COMMIT_FILE}."
    else:
        yield f"Kept {_PRE_COMMIT_FILE} as it is. Add this under `repos`:"
        yield from textwrap.indent(entry, "    ").splitlines()


def _with_entry(content: bytes, entry: str) -> bytes | None:
    """Appended as text, which keeps comments and layout. None unless that adds the item and nothing else."""
    first_item = re.search(rb"(?m)^( *)- +repo:", content)
    addition = "\n" * (not content.endswith(b"\n")) + textwrap.indent(
        entry, first_item[1].decode() if first_item else ""
    )
    extended = content + addition.replace("\n", "\r\n" if b"\r\n" in content else "\n").encode()
    with suppress(yaml.YAMLError, TypeError, KeyError):
        before = yaml.safe_load(content)
        if yaml.safe_load(extended) == before | {"repos": [*(before["repos"] or ()), *yaml.safe_load(entry)]}:
            return extended
    return None
