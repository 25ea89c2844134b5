"""Files and changed functions in order of risk, with reasons."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from defectbot.change import Change, CommitTree
from defectbot.core.errors import UsageError
from defectbot.core.summary import FunctionHints
from defectbot.core.tree import SOURCE_SUFFIXES
from defectbot.edits import Edits, changed_against_all
from defectbot.project import Cache
from defectbot.risk.arrays import Array
from defectbot.risk.classifiers import probabilities, scores
from defectbot.risk.features import Block, Features, NoneReadable, matrix
from defectbot.risk.log import Log
from defectbot.risk.model import Model
from defectbot.risk.sources import Sources
from defectbot.versions import Version

MOST_REASONS = 3
LEAST_EFFECT = 0.05
"""In log-odds."""


@dataclass(frozen=True)
class Ranked:
    path: str
    function: str | None
    line: int
    lines: int
    probability: float
    reasons: list[str]


def ranked_files(sources: Sources, model: Model, tree: CommitTree, paths: Sequence[str]) -> list[Ranked]:
    snapshot = sources.snapshot(tree.commit, tree, paths)
    if not snapshot.documents:
        return []
    tips = [tree.commit]
    if model.earlier:
        # It is no ancestor if it lies on a release branch, or if this branch began before it.
        if release := sources.repository.find_commit(model.earlier.commit):
            tips.append(release)
        else:
            sources.skipped[f"commit {model.earlier.commit[:12]}"] = (
                "this clone lacks the last labelled release, so every edit counts as made since; fetch it"
            )
    features = Features(sources, lambda: Log(sources, tips, model.suffixes, model.recipe.fixes))
    try:
        blocks = model.blocks(features, snapshot, model.earlier)
        chances = probabilities(model.classifier, matrix(blocks))
        reasons = list(_reasons(model, blocks))
    except NoneReadable:
        return []
    except (KeyError, IndexError, ValueError) as error:
        raise UsageError(f"the risk model is damaged ({error!r}); train it again") from error
    return _in_order(
        Ranked(document.path, None, 1, document.lines, float(chance), why)
        for document, chance, why in zip(snapshot.documents, chances, reasons, strict=True)
        if document.path not in sources.skipped
    )


def ranked_change(sources: Sources, model: Model, change: Change) -> list[Ranked]:
    """The model knows only files, so a function gets the part of its file's risk that its lines stand for."""
    assert isinstance(change.after, CommitTree)
    paths = [
        path
        for path in sources.own_code(change.after, model.suffixes, change.attributes)
        if path in change.files
    ]
    cache, hints = Cache(), FunctionHints()
    after = Version(change.after, hints, cache)
    edits = [Edits(parent, Version(parent.tree, hints, cache), after) for parent in change.parents]
    found: list[Ranked] = []
    for file in ranked_files(sources, model, change.after, paths):
        is_parsed = file.path.endswith(SOURCE_SUFFIXES)
        functions = changed_against_all(edits, after, file.path) if is_parsed else []
        found += [
            replace(
                file,
                function=function.name,
                line=function.first_line,
                lines=len(function.lines),
                probability=1 - (1 - file.probability) ** min(len(function.lines) / file.lines, 1),
            )
            for function in functions
        ] or [file]
    return _in_order(found)


def _in_order(found: Iterable[Ranked]) -> list[Ranked]:
    return sorted(found, key=lambda each: (-each.probability, each.path, each.line))


def _reasons(model: Model, blocks: Sequence[Block]) -> Iterator[list[str]]:
    """What most lowers a file's risk when it is swapped for the average of the training files."""
    rows, state = matrix(blocks), model.classifier
    whole, start = scores(state, rows), 0
    effects: list[Array] = []
    tellers: list[tuple[Block, int]] = []
    for block in blocks:
        width = 1 if block.facts else block.values.shape[1]
        for column in range(0, block.values.shape[1], width):
            swapped, columns = rows.copy(), slice(start + column, start + column + width)
            swapped[:, columns] = state["centre"][columns]
            effect = state["calibration"][0] * (whole - scores(state, swapped))
            # Facts overlap, so a model may weigh one against its plain sense. That explains nothing.
            is_high = rows[:, start + column] > state["centre"][start + column]
            is_plain = not block.facts or block.facts[column].startswith("days")
            effects.append(effect * (is_high | is_plain))
            tellers.append((block, column))
        start += block.values.shape[1]
    for row, own in enumerate(np.array(effects).T):
        strongest = [each for each in np.argsort(-own)[:MOST_REASONS] if own[each] > LEAST_EFFECT]
        yield [_told(row, *tellers[int(each)]) for each in strongest]


def _told(row: int, block: Block, column: int) -> str:
    if not block.facts:
        return f"by `{block.encoder}` its code resembles defective files"
    fact, value = block.facts[column], round(float(block.values[row, column]))
    if fact.startswith("defective"):
        return fact
    singular = re.sub(r"(?:(?<=fix)e)?s\b", "", fact, count=1)
    return f"{value:,} {singular if value == 1 else fact}"
