"""Files and folders that are checked whole, as they lie on disk."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from defectbot.change.comparison import CODE_SUFFIXES, Change, CheckedTree
from defectbot.change.folders import LooseTree, WorkTree, is_plain_file, list_work_tree, tree_path, walk
from defectbot.change.plumbing import NoRepository
from defectbot.change.repository import Repository
from defectbot.core.errors import UsageError
from defectbot.core.findings import Skip


def path_change(arguments: Sequence[str]) -> Change:
    """A change without parents, so that everything in it counts as new."""
    for argument in arguments:
        if not os.path.exists(argument):
            raise UsageError(f"{argument}: no such file or folder")
        if not (os.path.isfile(argument) or os.path.isdir(argument)):
            raise UsageError(f"{argument}: neither a regular file nor a folder")
    places = [_real_place(argument) for argument in arguments]
    repository = _repository_around(places)
    if repository:
        root, listed = repository.root, list_work_tree(repository)
        names = [place.relative_to(root).as_posix() for place in places]
    else:
        root, listed = Path.cwd(), []
        names = [tree_path(argument) for argument in arguments]

    folders = [name for name in dict.fromkeys(names) if (root / name).is_dir()]
    named = frozenset(names).difference(folders)
    skipped: list[Skip] = []
    chosen = named.union(*(_files_under(root, folder, listed, skipped) for folder in folders))
    after: CheckedTree
    if repository:
        after = WorkTree(repository, listed, chosen)
    else:
        after = LooseTree(chosen, _surroundings(folders, named))
    return Change(
        root,
        after,
        paths=named.union(path for path in chosen if path.endswith(CODE_SUFFIXES)),
        files=chosen,
        named=named,
        folders=tuple(folders),
        skipped=tuple(skipped),
        git_dir=repository.git_dir if repository else None,
    )


def _real_place(argument: str) -> Path:
    """Resolves links to folders, as git does for its root. A linked file keeps its own name."""
    path = Path(argument)
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _repository_around(places: Sequence[Path]) -> Repository | None:
    """The current folder's repository if it holds all the places, or else that of the first place."""
    for folder in (Path.cwd(), places[0] if places[0].is_dir() else places[0].parent):
        try:
            repository = Repository.discover(folder)
        except NoRepository:
            continue
        if all(place.is_relative_to(repository.root) for place in places):
            return repository
    return None


def _files_under(root: Path, folder: str, listed: Sequence[str], skipped: list[Skip]) -> list[str]:
    prefix = "" if folder == "." else f"{folder}/"
    inside = [path for path in listed if path.startswith(prefix) and path != prefix]
    # git lists nothing in an ignored folder or a submodule, yet the user asked for this one.
    files = inside or walk(root, folder, skipped)
    files = [path for path in files if is_plain_file(str(root / path))]
    if not any(path.endswith(CODE_SUFFIXES) for path in files):
        skipped.append(Skip(folder, None, "it holds no C or C++ files"))
    return files


def _surroundings(folders: Sequence[str], files: frozenset[str]) -> list[str]:
    """Where to look for headers: beside the chosen code, or all through the current folder if it is there."""
    beside = [*folders, *(os.path.dirname(path) or "." for path in sorted(files))]
    is_here = any(not os.path.isabs(folder) and folder.split("/")[0] != ".." for folder in beside)
    return list(dict.fromkeys([*beside, "."] if is_here else beside))
