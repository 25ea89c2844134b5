"""Finds a repository and names its commits."""

from __future__ import annotations

import os
from pathlib import Path

from defectbot.change.commits import CommitTree
from defectbot.change.plumbing import NoRepository, Plumbing, split_names
from defectbot.core.errors import UsageError


class Repository:
    def __init__(self, root: Path, git_dir: Path, git: Plumbing) -> None:
        self.root = root
        self.git_dir = git_dir
        self.git = git

    @classmethod
    def discover(cls, folder: str | Path = ".") -> Repository:
        """The repository whose work tree holds the folder. Raises `NoRepository` if there is none."""
        reply = Plumbing(str(folder)).attempt("rev-parse", "--show-toplevel", "--absolute-git-dir")
        if "not a git repository" in reply.complaint:
            raise NoRepository("not in a git repository; to check files without one, name them")
        if reply.status:
            raise UsageError(f"git failed: {reply.complaint}")
        root, _, git_dir = os.fsdecode(reply.output).removesuffix("\n").rpartition("\n")
        # The caller's GIT_DIR may be relative to a subfolder. GIT_INDEX_FILE, which `commit -a`
        # sets, is always relative to the root and so passes through.
        return cls(Path(root), Path(git_dir), Plumbing(root, {"GIT_DIR": git_dir, "GIT_WORK_TREE": root}))

    @classmethod
    def open_bare(cls, git_dir: str | Path) -> Repository:
        """A git directory on its own, whose commits can be read."""
        path = Path(git_dir).resolve()
        return cls(path, path, Plumbing(str(path), {"GIT_DIR": str(path)}))

    def commit_tree(self, revision: str) -> CommitTree:
        return CommitTree(self.git, self.commit_id(revision))

    def commit_id(self, revision: str) -> str:
        commit = self.find_commit(revision)
        if commit is None:
            raise UsageError(f'no commit is named "{revision}"{self._shallow_advice()}')
        return commit

    def next_parents(self) -> list[str]:
        """What the next commit will descend from: the empty tree at first, several commits in a merge."""
        head = self.find_commit("HEAD")
        if head is None:
            return [self.empty_tree()]
        merge_head = self.git_dir / "MERGE_HEAD"
        if merge_head.exists():
            return [head, *merge_head.read_text().split()]
        # git runs pre-merge-commit before it writes MERGE_HEAD, and names the heads only in variables.
        incoming = (name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_"))
        return [head, *filter(None, map(self.find_commit, incoming))]

    def merge_bases(self, base: str, head: str) -> list[str]:
        """Criss-cross merges leave several, and a shallow clone may hold none."""
        commits = self.commit_id(base), self.commit_id(head)
        return self.git.attempt("merge-base", "--all", *commits).output.decode().split()

    def required_merge_bases(self, base: str, head: str) -> list[str]:
        bases = self.merge_bases(base, head)
        if not bases:
            raise UsageError(f'"{base}" and "{head}" have no common ancestor{self._shallow_advice()}')
        return bases

    def unstaged_paths(self) -> set[str]:
        # diff-files would also name a file whose time stamp alone has changed.
        options = ("--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules")
        return set(split_names(self.git.run("diff", *options)))

    def sparse_paths(self) -> set[str]:
        """The tracked files that a sparse checkout leaves off the disk."""
        return {entry[2:] for entry in split_names(self.git.run("ls-files", "-t", "-z")) if entry[0] == "S"}

    def empty_tree(self) -> str:
        return self.git.run("hash-object", "-t", "tree", "--stdin").decode().strip()

    def shallow_commits(self) -> set[str]:
        """Those whose parents the clone lacks."""
        file = self.git_path("shallow")
        return set(file.read_text().split()) if file.exists() else set()

    def git_path(self, name: str) -> Path:
        """Where git keeps a file of its own, which worktrees and `core.hooksPath` move."""
        return self.root / os.fsdecode(self.git.run("rev-parse", "--git-path", name)).removesuffix("\n")

    def close(self) -> None:
        """Ends the process that reads blobs. A later read starts another."""
        self.git.close()

    def find_commit(self, revision: str) -> str | None:
        reply = self.git.attempt(
            "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )
        commit = reply.output.decode().strip()
        # `^main` passes --verify, as an exclusion.
        return commit if reply.status == 0 and commit.isalnum() else None

    def _shallow_advice(self) -> str:
        return "; this clone is shallow, so run `git fetch --unshallow`" if self.shallow_commits() else ""
