"""The file that passes results from a fork's workflow to one that may post. A fork controls every byte."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, astuple, dataclass, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from defectbot.core.errors import UsageError
from defectbot.core.files import read_file, write_atomically
from defectbot.core.findings import Severity
from defectbot.github.event import Workflow, nested
from defectbot.github.results import Results
from defectbot.rules import RULES

FORMAT = 1
MAX_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Saved:
    format: int
    pull_request: int
    results: Results


def save(path: Path, pull_request: int, results: Results) -> None:
    write_atomically(path, json.dumps(asdict(Saved(FORMAT, pull_request, results))).encode())


def load(path: Path) -> Saved:
    if path.exists() and (not path.is_file() or path.stat().st_size > MAX_BYTES):
        raise UsageError(f"{path}: not a file within the limit of {MAX_BYTES // 2**20} MiB")
    try:
        data = json.loads(read_file(path))
        if nested(data, "format") != FORMAT:
            raise ValueError(f"expected format {FORMAT}; run one version of defectbot in both workflows")
        saved: Saved = _typed(Saved, data, "the file")
        _check_values(saved.results)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not what `defectbot review --save` writes: {error}") from error
    return saved


def check_the_run(saved: Saved, workflow: Workflow) -> None:
    """The event, unlike the file, comes from GitHub."""
    if workflow.event_name != "workflow_run" or workflow.field("workflow_run", "event") != "pull_request":
        raise UsageError("--post runs on the workflow_run event of a pull_request workflow")
    if saved.results.head != workflow.field("workflow_run", "head_sha"):
        raise UsageError("the saved findings are not of the commit that the workflow checked")


def check_the_pull_request(pull_request: object, workflow: Workflow) -> None:
    """Anyone can push another's commit to a fork, so the same head does not make it the same pull request."""
    source = nested(pull_request, "head", "repo", "full_name"), nested(pull_request, "head", "ref")
    run = workflow.field("workflow_run")
    if None in source or source != (nested(run, "head_repository", "full_name"), nested(run, "head_branch")):
        raise UsageError("the saved findings name a pull request from another branch than the one checked")


def _typed(kind: Any, value: Any, name: str) -> Any:
    """Builds a value of the annotated type, or raises `ValueError`."""
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(value, dict):
        return kind(**{key: _typed(each, value.get(key), key) for key, each in get_type_hints(kind).items()})
    if get_origin(kind) is list and isinstance(value, list):
        return [_typed(get_args(kind)[0], each, name) for each in value]
    if kind is Severity and value in (Severity.ERROR, Severity.WARNING, Severity.NOTE):
        return Severity(value)
    if type(value) in (get_args(kind) if isinstance(kind, UnionType) else (kind,)) and not (
        type(value) is int and not 0 < value < 2**31
    ):
        return value
    raise ValueError(f"{name} is missing, or of the wrong kind")


def _check_values(results: Results) -> None:
    """What is written unescaped must be harmless, and a link must stay inside the repository."""
    paths = [each.path for each in results.suppressions] + [each.path for each in results.priorities]
    for remark in results.remarks:
        if remark.rule not in RULES or not 0 <= remark.confidence <= 1:
            raise ValueError("a finding has an unknown rule or an impossible confidence")
        if not all(re.fullmatch(r"[0-9a-f]{16}", each) for each in astuple(remark.identity)):
            raise ValueError("a fingerprint is malformed")
        paths += [step.path for step in (remark.fault, *remark.evidence)]
    if any(part in ("", ".", "..") for path in paths for part in path.split("/")):
        raise ValueError("a path leaves the repository")
