#!/usr/bin/env python3
"""The language classifier and the extension rule on files that they were not trained on.

`samples` runs defectbot and Magika on GitHub Linguist's samples. `projects` counts the rule's alarms
in C and C++ projects, and how often it notices a file that is given an unrelated extension.
"""

from __future__ import annotations

import argparse
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from defectbot.change import Change, Repository
from defectbot.core.errors import Unanalysable
from defectbot.core.settings import Settings
from defectbot.extensions import Extensions
from defectbot.identify.catalogue import CPP, C, shipped_catalogue
from defectbot.identify.claims import claimed_languages, extension_of
from defectbot.identify.excerpts import BYTES_READ
from defectbot.identify.model import shipped_identifier
from defectbot.identify.signatures import BINARY_FAMILIES
from defectbot.rules.mislabelled_extension import mislabel
from defectbot.syntax.text import as_text
from defectbot.training.corpus import Clone, ListedProject, find_clones, listed_projects
from defectbot.training.filetypes import linguist

WRONG_EXTENSIONS = "c cpp h py sh json yml xml html java js rs go rb pl php cs lua sql cmake css png gz"
RENAMED_OF_AN_EXTENSION = 10
"""In each project, so that C and C++ do not make up the whole figure."""


def compare_on_samples(options: argparse.Namespace) -> None:
    from magika import Magika  # type: ignore[import-not-found,unused-ignore]

    (clone,) = find_clones([ListedProject(linguist.REPOSITORY, linguist.COMMIT, "")], options.git_dir)
    tables, magika, identifier = linguist.Linguist.of(clone), Magika(), shipped_identifier()
    # Magika has names of its own, some of them for two of Linguist's languages.
    labels = {str(label) for label in magika.get_output_content_types()}
    renamed = {"C#": "cs", "Text": "txt", "Assembly": "asm", "Unix Assembly": "asm", "TeX": "latex"}
    renamed |= {"Batchfile": "batch", "Protocol Buffer": "proto"}
    shared = {}
    for language in identifier.catalogue.languages:
        names = [renamed.get(language), language.lower(), *tables.languages[language].get("aliases", ())]
        if label := next((name for name in names if name in labels), None):
            shared[language] = label

    def ours(content: bytes) -> str:
        shares = identifier.probabilities(content)
        return shared.get(max(shares, key=shares.__getitem__), "")

    tools: dict[str, Callable[[bytes], str]] = {
        "defectbot": ours,
        "Magika": lambda content: str(magika.identify_bytes(content).output.label),
    }
    tree = Repository.open_bare(clone.git_dir).commit_tree(clone.commit)
    samples = []
    for path in tree.paths():
        with suppress(Unanalysable):
            if path.startswith("samples/") and (
                label := shared.get(path.split("/")[1].removesuffix(" Free Form"))
            ):
                samples.append((label, tree.start_of(path, BYTES_READ)))
    print(f"{len(samples)} samples of the {len(shared)} languages that both know")
    for name, identify in tools.items():
        started = time.perf_counter()
        hits = sum(identify(content) == label for label, content in samples)
        milliseconds = 1000 * (time.perf_counter() - started) / len(samples)
        print(f"{name}: accuracy {hits / len(samples):.3f}, {milliseconds:.2f} ms a file")


def count_in_projects(options: argparse.Namespace) -> None:
    counts: Counter[str] = Counter()
    for clone in find_clones(listed_projects(options.listing, [], [options.split]), options.git_dir):
        counts.update(_events_in(clone))
    alarms, judged, files = counts["alarm"], counts["judged"], counts["file"]
    print(f"{alarms} alarms in {files} files, {judged} of them with an extension that is judged")
    print(f"{1000 * alarms / judged:.2f} in 1,000 of those")
    print(f"{counts['noticed']} of {counts['renamed']} renamed files flagged", end=" ")
    print(f"({counts['noticed'] / counts['renamed']:.1%})")


def _events_in(clone: Clone) -> Iterator[str]:
    catalogue, chance = shipped_catalogue(), random.Random(clone.name)
    with closing(Repository.open_bare(clone.git_dir)) as repository:
        tree = repository.commit_tree(clone.commit)
        paths = sorted(tree.paths())
        extensions = Extensions(Change(clone.git_dir, tree, frozenset(), frozenset(paths)), Settings())
        extensions.examine()
        for site, verdict in extensions.scored:
            print(f"alarm  {clone.name} {site.path}: {site.statement} {verdict.confidence:.2f}")
            yield "alarm"
        renamed: Counter[str] = Counter()
        for path in chance.sample(paths, len(paths)):
            claimed, extension = claimed_languages(path, catalogue), extension_of(path)
            yield "file"
            if claimed or extension in BINARY_FAMILIES:
                yield "judged"
            with suppress(Unanalysable):
                if claimed and renamed[extension] < RENAMED_OF_AN_EXTENSION:
                    content = tree.start_of(path, BYTES_READ)
                    renamed[extension] += len(content) >= 500
                    yield from _renamed(path, content, claimed[0], chance) if len(content) >= 500 else ()


def _renamed(path: str, content: bytes, language: str, chance: random.Random) -> Iterator[str]:
    """An extension is unrelated if the rule would not accept the file's language under it."""
    own = {C, CPP} if language in (C, CPP) else {language}
    claims = {each: claimed_languages(f"a.{each}", shipped_catalogue()) for each in WRONG_EXTENSIONS.split()}
    wrong = chance.choice([each for each, claimed in claims.items() if own.isdisjoint(claimed)])
    yield "renamed"
    if mislabel(f"a.{wrong}", content, as_text(content), claims[wrong]):
        yield "noticed"
    else:
        print(f"missed {path} as .{wrong}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("samples", "projects"))
    parser.add_argument("--git-dir", required=True, help="where clones lie, e.g. 'clones/{owner}/{name}'")
    parser.add_argument("--listing", type=Path, default=Path("benchmarks/training-projects.csv"))
    parser.add_argument("--split", choices=("train", "validation", "test"), default="test")
    options = parser.parse_args()
    (compare_on_samples if options.what == "samples" else count_in_projects)(options)


if __name__ == "__main__":
    main()
