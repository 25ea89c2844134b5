"""Draws labelled files from the corpus, and splits each language's by repository where it can."""

from __future__ import annotations

import posixpath
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from defectbot.change import Repository
from defectbot.core.errors import Unanalysable
from defectbot.identify.catalogue import CPP, OTHER, C
from defectbot.identify.excerpts import c_family_code, inner_lines, is_text
from defectbot.training.corpus import Clone, ListedProject, read_table
from defectbot.training.filetypes.linguist import Linguist, extension_of, refined
from defectbot.training.workspace import Stamp, Store

STEP = "filetypes/collect"
MIN_BYTES = 100
MIN_FILES_OF_A_LANGUAGE = 50
MIN_FILES_OF_A_HELD_OUT_REPOSITORY = 15
MAX_HELD_OUT = 100
_SHARE_OF_OTHER = 8
"""It stands for hundreds of languages, so it gets this many times the files of one."""


class Sample(NamedTuple):
    language: str
    repository: str
    path: str
    text: bytes
    """What the first stage reads."""
    code: bytes
    """What the second reads, of C and C++."""


class Splits(NamedTuple):
    train: list[Sample]
    validation: list[Sample]
    test: list[Sample]
    languages: list[str]
    split_by_folder: list[str]
    """The languages whose test files come from a repository that is trained on."""


def listed(listing: Path) -> list[ListedProject]:
    return [ListedProject(row["repo"], row["commit"], "") for row in read_table(listing, ("repo", "commit"))]


def collect(clones: Sequence[Clone], linguist_clone: Clone, work: Path, count: int, jobs: int) -> None:
    reserved = {blob for path, blob in blobs_of(linguist_clone) if path.startswith("samples/")}
    draw = partial(_draw, linguist=Linguist.of(linguist_clone), reserved=reserved, count=count)
    Store[list[Sample]](work, STEP).fill(clones, draw, lambda clone: Stamp(clone.commit, "", (count,)), jobs)


def blobs_of(clone: Clone) -> Iterator[tuple[str, str]]:
    tree = Repository.open_bare(clone.git_dir).commit_tree(clone.commit)
    return ((path, tree.version(path)) for path in tree.paths())


def _draw(clone: Clone, linguist: Linguist, reserved: Collection[str], count: int) -> list[Sample]:
    """Up to `count` files of each extension of each language, in the order of their blob ids."""
    paths = {blob: path for path, blob in blobs_of(clone) if blob not in reserved}
    taken: Counter[tuple[str, str]] = Counter()
    samples = []
    with closing(Repository.open_bare(clone.git_dir)) as repository:
        for blob, path in sorted(paths.items()):
            label = linguist.label(path)
            kind = (label or "", "" if label == OTHER else extension_of(path))
            if label is None or taken[kind] >= count * (_SHARE_OF_OTHER if label == OTHER else 1):
                continue
            with suppress(Unanalysable):
                content = repository.git.read_blob(blob)
                if (
                    len(content) >= MIN_BYTES
                    and is_text(content)
                    and (label := refined(label, path, content))
                ):
                    taken[kind] += 1
                    code = c_family_code(content) if label in (C, CPP) else b""
                    samples.append(Sample(label, clone.name, path, inner_lines(content), code))
    return samples


def load_splits(projects: Sequence[ListedProject], work: Path) -> Splits:
    store = Store[list[Sample]](work, STEP)
    distinct = {sample.text: sample for project in store.finished(projects) for sample in store.load(project)}
    sizes = Counter(sample.language for sample in distinct.values())
    languages = sorted(
        each for each, size in sizes.items() if size >= MIN_FILES_OF_A_LANGUAGE and each != OTHER
    )
    by_language: defaultdict[str, list[Sample]] = defaultdict(list)
    for sample in distinct.values():
        label = sample.language if sample.language in languages else OTHER
        by_language[label].append(sample._replace(language=label))
    splits = Splits([], [], [], languages, [])
    for language, samples in sorted(by_language.items()):
        _split(language, samples, splits)
    return splits


def _split(language: str, samples: Sequence[Sample], splits: Splits) -> None:
    """Holds out the smallest repositories that are large enough, which leaves the most to learn from."""
    sizes = Counter(sample.repository for sample in samples)
    large = [name for name, size in sizes.most_common() if size >= MIN_FILES_OF_A_HELD_OUT_REPOSITORY]
    test = large[-1] if len(large) >= 2 and language != OTHER else None
    validation = large[-2] if len(large) >= 4 and language != OTHER else None
    if test is None:
        splits.split_by_folder.append(language)
    # Files of one folder are alike, so they stay together unless there are too few folders to choose from.
    by_folder = len({posixpath.dirname(sample.path) for sample in samples}) >= MIN_FILES_OF_A_LANGUAGE
    tested, validated = [], []
    for sample in samples:
        tenth = zlib.crc32(ascii(posixpath.dirname(sample.path) if by_folder else sample.path).encode()) % 10
        if sample.repository == test or (test is None and tenth < 2):
            tested.append(sample)
        elif sample.repository == validation or (validation is None and tenth == 2):
            validated.append(sample)
        else:
            splits.train.append(sample)
    splits.test.extend(tested[:MAX_HELD_OUT])
    splits.validation.extend(validated[:MAX_HELD_OUT])
