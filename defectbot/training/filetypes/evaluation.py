"""Accuracy on held-out files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from statistics import fmean

from tqdm import tqdm

from defectbot.change import Repository
from defectbot.identify.catalogue import OTHER
from defectbot.identify.model import Identifier
from defectbot.training.corpus import Clone
from defectbot.training.filetypes.linguist import extension_of
from defectbot.training.filetypes.samples import Sample, Splits
from defectbot.training.tables import markdown_table

_MISTAKES_SHOWN = 15


def answers_of(identifier: Identifier, samples: Sequence[Sample], clones: Sequence[Clone]) -> list[str]:
    """From the files as they are stored, through all that `defectbot identify` does with a text."""
    answers = {}
    for clone in tqdm(clones, desc="evaluate", unit="project"):
        with closing(Repository.open_bare(clone.git_dir)) as repository:
            tree = repository.commit_tree(clone.commit)
            for sample in (each for each in samples if each.repository == clone.name):
                shares = identifier.probabilities(tree.read(sample.path))
                answers[sample] = max(shares, key=shares.__getitem__)
    return [answers[sample] for sample in samples]


def macro_f1(pairs: Sequence[tuple[str, str]]) -> float:
    """Over the languages that some file is in. Each pair is a truth and an answer."""
    truths, answers = (Counter(side) for side in zip(*pairs, strict=True))
    hits = Counter(truth for truth, answer in pairs if truth == answer)
    return fmean(2 * hits[each] / (truths[each] + answers[each]) for each in truths)


def print_scores(splits: Splits, samples: Sequence[Sample], answers: Sequence[str]) -> None:
    table = []
    for title, chosen in (
        ("all", [*splits.languages, OTHER]),
        ("tested on another repository", set(splits.languages) - set(splits.split_by_folder)),
        ("tested on other folders", splits.split_by_folder),
    ):
        part = [
            (each, answer) for each, answer in zip(samples, answers, strict=True) if each.language in chosen
        ]
        if pairs := [(each.language, answer) for each, answer in part]:
            extensions = {extension_of(each.path) for each, _ in part if each.language != OTHER} - {""}
            accuracy = fmean(truth == answer for truth, answer in pairs)
            languages = {truth for truth, _ in pairs} - {OTHER}
            table.append(
                (
                    title,
                    len(languages),
                    len(extensions),
                    len(pairs),
                    f"{accuracy:.3f}",
                    f"{macro_f1(pairs):.3f}",
                )
            )
    print(markdown_table(("Part", "Languages", "Extensions", "Files", "Accuracy", "Macro F1"), table))
    mistakes = Counter((each.language, answer) for each, answer in zip(samples, answers, strict=True))
    commonest = [(*pair, n) for pair, n in mistakes.most_common() if pair[0] != pair[1]][:_MISTAKES_SHOWN]
    print(markdown_table(("Language", "Taken for", "Files"), commonest))
    print("Split by folder:", ", ".join(splits.split_by_folder))
