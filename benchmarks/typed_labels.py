#!/usr/bin/env python3
"""F1 by kind on the typed labels: code2vec by file and InferCode by function, beside the detector.

The published methods learn from the train split. All are scored on the test split.
"""

from __future__ import annotations

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from sklearn.metrics import f1_score
from tqdm import tqdm

from defectbot.core.device import Device
from defectbot.core.settings import Settings
from defectbot.policy.severity import decide
from defectbot.policy.suppressions import Suppressions
from defectbot.project import Unit
from defectbot.risk.arrays import Array, digest
from defectbot.risk.classifiers import fitting, verdicts
from defectbot.risk.encoders import Examples, paths, tree
from defectbot.risk.encoders.reading import readable
from defectbot.risk.sources import Document
from defectbot.scoring import score
from defectbot.stack import with_deep_stack
from defectbot.training.corpus import Clone, find_clones, listed_projects
from defectbot.training.labels import Label, Source, read_labels
from defectbot.training.names import RULES
from defectbot.training.revisions import History, Revision, lines_of
from defectbot.training.tables import markdown_table

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Example:
    document: Document
    kinds: set[str]
    reported: set[str]


class Corpus(NamedTuple):
    files: list[Example]
    functions: list[Example]


def corpus_of(clones: Sequence[Clone], labels: Sequence[Label], detects: bool) -> Corpus:
    corpus = Corpus([], [])
    for clone in tqdm(clones, unit="project"):
        by_file = defaultdict(list)
        for label in (each for each in labels if each.place.project == clone.name):
            by_file[label.place.commit, label.place.path].append(label)
        with closing(History(clone)) as history:
            for (commit, path), own in sorted(by_file.items()):
                revision = history.at(commit)
                if unit := revision.unit(path):
                    file, *functions = examples(unit, own, list(findings(revision, unit)) if detects else [])
                    corpus.files.append(file)
                    corpus.functions.extend(functions)
    return corpus


def examples(unit: Unit, labels: Sequence[Label], found: Sequence[tuple[int, str]]) -> Iterator[Example]:
    """The file, then each of its functions that has a label."""
    lines = unit.text.split("\n")
    for span in (range(1, len(lines) + 1), *map(lines_of, unit.functions)):
        if inside := [label for label in labels if label.place.line in span]:
            text = "\n".join(lines[span.start - 1 : span.stop - 1])
            yield Example(
                Document(unit.path, digest([text]), len(span), content=text),
                {label.place.rule for label in inside if label.defect},
                {rule for line, rule in found if line in span},
            )


def findings(revision: Revision, unit: Unit) -> Iterator[tuple[int, str]]:
    sites = [each.site for function in unit.functions for each in revision.observe(unit, function) or ()]
    suppressions = Suppressions(unit.text)
    for site, verdict in zip(sites, score(sites), strict=True):
        if decide(site, verdict, Settings()) and not suppressions.covers(site):
            yield site.line, site.rule


def marks(kinds: Sequence[set[str]]) -> Array:
    return np.array([[rule in each for rule in RULES] for each in kinds])


def code2vec(training: Sequence[Example], test: Sequence[Example]) -> Array:
    """It has one class for a file, so of several kinds the rarest counts."""
    counts = Counter(kind for each in training for kind in each.kinds)
    classes = [
        RULES.index(min(sorted(e.kinds), key=counts.__getitem__)) + 1 if e.kinds else 0 for e in training
    ]
    state = paths.fit(Examples([each.document for each in training], np.array(classes)), "", Device.AUTO)
    head, answers = paths.network_of(state).head, np.zeros((len(test), len(RULES) + 1), dtype=bool)
    for position, vector in readable([each.document for each in test], paths.reader(state, Device.AUTO)):
        answers[position, head(torch.from_numpy(vector)).argmax()] = True
    return answers[:, 1:]


def infercode(training: Sequence[Example], test: Sequence[Example]) -> Iterator[tuple[str, Array]]:
    documents = [each.document for each in (*training, *test)]
    state = tree.fit(Examples(documents[: len(training)], np.zeros(len(training))), "", Device.AUTO)
    vectors = np.zeros((len(documents), tree.SIZE), np.float32)
    for position, vector in readable(documents, tree.reader(state, Device.AUTO)):
        vectors[position] = vector
    known, unknown = np.split(vectors, [len(training)])
    for name in ("forest", "svm", "mlp", "narrowing-mlp"):
        states = (
            fitting.fit(name, known, each, Device.AUTO, always_tuned=True)
            for each in marks([e.kinds for e in training]).T
        )
        yield f"InferCode, {name}", np.column_stack([verdicts(each, unknown) for each in states])


def show(unit: str, test: Sequence[Example], answers: dict[str, Array]) -> None:
    truth = marks([each.kinds for each in test])
    answers |= {"Always yes": np.ones_like(truth), "defectbot": marks([each.reported for each in test])}
    scores = [f1_score(truth, each, average=None, zero_division=0) for each in answers.values()]
    rows = [
        (f"`{rule}`", truth[:, n].sum(), *(f"{each[n]:.2f}" for each in scores))
        for n, rule in enumerate(RULES)
    ]
    print(markdown_table((f"Of {len(test)} {unit}", "Defective", *answers), rows), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git-dir", required=True, help="where clones lie, e.g. 'clones/{owner}/{name}'")
    git_dir = parser.parse_args().git_dir
    labels = [each for each in read_labels(HERE / "labels") if each.source is not Source.INJECTED]
    training, test = (
        corpus_of(
            find_clones(listed_projects(HERE / "training-projects.csv", (), [split]), git_dir),
            labels,
            split == "test",
        )
        for split in ("train", "test")
    )
    seen = {each.document.version for part in test for each in part}
    files, functions = ([each for each in part if each.document.version not in seen] for part in training)
    show("files", test.files, {"code2vec": code2vec(files, test.files)})
    show("functions", test.functions, dict(infercode(functions, test.functions)))


if __name__ == "__main__":
    with_deep_stack(main)
