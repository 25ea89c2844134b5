"""Which files are ranked, and their text."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from defectbot.change import CommitTree, Repository
from defectbot.change.attributes import VENDORED_OR_GENERATED
from defectbot.change.comparison import CheckedTree
from defectbot.change.plumbing import NoRepository
from defectbot.core.device import Device
from defectbot.core.errors import Unanalysable, UsageError
from defectbot.core.settings import Settings
from defectbot.core.tree import SOURCE_SUFFIXES
from defectbot.risk.cache import Cache
from defectbot.syntax.text import decode

MAX_FILE_BYTES = 4 * 2**20

PROGRAM_SUFFIXES = (
    *SOURCE_SUFFIXES,
    *(".cs", ".cu", ".d", ".dart", ".erl", ".ex", ".f90", ".go", ".groovy", ".hs", ".java", ".jl", ".js"),
    *(".jsx", ".kt", ".lua", ".m", ".ml", ".mm", ".php", ".pl", ".pm", ".py", ".rb", ".rs", ".scala"),
    *(".swift", ".ts", ".tsx", ".zig"),
)
# A fix edits its tests too, which does not make them defective.
_TEST = re.compile(r"(?:^|/)(?:(?:unit_?)?tests?|testsuite|__tests__)/|(?:^|/)test_[^/]*$|[._]tests?\.\w+$")


@dataclass(frozen=True)
class Document:
    """A file, or a piece of one, whose text is read only when it is needed."""

    path: str
    version: str
    lines: int
    repository: Repository | None = None
    content: str = ""

    def text(self) -> str:
        return decode(self.repository.git.read_blob(self.version)) if self.repository else self.content


@dataclass(frozen=True)
class Snapshot:
    revision: str
    commit: str
    documents: list[Document]

    @cached_property
    def paths(self) -> list[str]:
        return [document.path for document in self.documents]


class Sources:
    """A repository, and what one run has learnt of its files."""

    def __init__(
        self, repository: Repository, settings: Settings, device: Device, cache: Path | None
    ) -> None:
        self.repository = repository
        self.device = device
        self.cache = Cache(cache or repository.git_dir / "defectbot/risk")
        self.skipped: dict[str, str] = {}
        """The reason, by path or by commit."""
        self.settings = settings
        self._lines: dict[str, int] = {}

    def own_code(
        self, tree: CommitTree, suffixes: Collection[str], attributes: CheckedTree | None = None
    ) -> list[str]:
        """Less tests, and what is excluded, vendored or generated."""
        paths = {path for path in tree.paths() if Path(path).suffix in suffixes and not _TEST.search(path)}
        paths = {path for path in paths if not self.settings.excludes(path)}
        return sorted(paths - (attributes or tree).marked(paths, VENDORED_OR_GENERATED))

    def snapshot(self, revision: str, tree: CommitTree, paths: Collection[str]) -> Snapshot:
        documents = []
        for path in sorted(paths):
            try:
                documents.append(
                    Document(path, tree.version(path), self._length(tree, path), self.repository)
                )
            except Unanalysable as error:
                self.skipped[path] = str(error)
        return Snapshot(revision, tree.commit, documents)

    def _length(self, tree: CommitTree, path: str) -> int:
        version = tree.version(path)
        if version not in self._lines:
            content = tree.start_of(path, MAX_FILE_BYTES + 1)
            if len(content) > MAX_FILE_BYTES:
                raise Unanalysable(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
            self._lines[version] = decode(content).rstrip("\n").count("\n") + 1
        return self._lines[version]


def open_repository(folder: Path) -> Repository:
    """A work tree, or a bare clone."""
    if (folder / "HEAD").is_file() and (folder / "objects").is_dir():
        return Repository.open_bare(folder)
    try:
        return Repository.discover(folder)
    except NoRepository as error:
        raise UsageError(f"{folder}: not in a git repository, or git is not installed") from error
