"""Runs git's plumbing commands and reads blobs."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from defectbot.core.errors import Unanalysable, UsageError
from defectbot.core.tree import SOURCE_SUFFIXES

if TYPE_CHECKING:
    from git import Git

_ENVIRONMENT = {
    # A partial clone would otherwise open a connection for each blob that it lacks.
    "GIT_NO_LAZY_FETCH": "1",
    # Some editors commit with these set, which would change what `*.c` means.
    "GIT_LITERAL_PATHSPECS": "0",
    "GIT_NOGLOB_PATHSPECS": "0",
    "GIT_GLOB_PATHSPECS": "0",
    "GIT_ICASE_PATHSPECS": "0",
}


class NoRepository(UsageError):
    """There is no repository here, or no git to read one with."""


class Reply(NamedTuple):
    status: int
    output: bytes
    complaint: str


def split_names(output: bytes) -> list[str]:
    """The fields of `-z` output. Bytes that are not UTF-8 survive the way back to git or the disk."""
    return os.fsdecode(output).split("\0")[:-1]


def join_names(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\0" for name in names))


class Plumbing:
    """Commands that all run in one folder and one environment."""

    def __init__(self, folder: str, environment: Mapping[str, str] | None = None) -> None:
        try:
            # Late, because the import is slow and fails where git is not installed.
            from git import Git
        except ImportError as error:
            raise NoRepository("git is not installed, or not on PATH") from error
        # GitPython would expand `$NAME` in a working directory, so git is told with -C.
        self._git = Git()
        self._folder = folder
        self._environment = {**_ENVIRONMENT, **(environment or {})}
        self._blob_reader: Git.AutoInterrupt | None = None

    def __reduce__(self) -> tuple[type[Plumbing], tuple[str, dict[str, str]]]:
        """A worker starts processes of its own."""
        return Plumbing, (self._folder, self._environment)

    def with_index(self, index_file: str) -> Plumbing:
        return self.with_environment({"GIT_INDEX_FILE": index_file})

    def with_environment(self, variables: Mapping[str, str]) -> Plumbing:
        return Plumbing(self._folder, {**self._environment, **variables})

    def attempt(self, *arguments: str, stdin: bytes = b"") -> Reply:
        process = self._start(*arguments)
        output, complaint = process.communicate(stdin)
        return Reply(process.returncode, output, os.fsdecode(complaint).strip().removeprefix("fatal: "))

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        reply = self.attempt(*arguments, stdin=stdin)
        if reply.status:
            raise UsageError(f"git failed: {reply.complaint}")
        return reply.output

    def grep(self, words: Collection[str], where: str) -> list[str]:
        """The C and C++ files that hold one of the words. `where` is a commit or an option of git grep."""
        if not words:
            return []
        options = ["--no-color", "--no-recurse-submodules", "-l", "-z", "-w", "-F", "-f", "-"]
        patterns = [f"*{suffix}" for suffix in SOURCE_SUFFIXES]
        # No match and a missing blob both give a bad status, and neither spoils the other matches.
        reply = self.attempt("grep", *options, where, "--", *patterns, stdin="\n".join(words).encode())
        return split_names(reply.output)

    def read_blob(self, blob_id: str, most_bytes: int | None = None) -> bytes:
        # GitPython's own reader accepts only SHA-1 ids.
        if self._blob_reader is None:
            self._blob_reader = self._start("cat-file", "--batch")
        reader = self._blob_reader
        reader.stdin.write(f"{blob_id}\n".encode())
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if header[1:2] == [b"blob"]:
            content: bytes = reader.stdout.read(min(int(header[2]), most_bytes or int(header[2])))
            if len(content) == most_bytes:
                self.close()  # which drops the rest
                return content
            if reader.stdout.read(1):
                return content
        # git exits at a blob that a partial clone lacks, so the next read gets a new process.
        self.close()
        raise Unanalysable("its content is missing from this clone")

    def close(self) -> None:
        reader, self._blob_reader = self._blob_reader, None
        if reader is not None:
            reader.kill()
            with suppress(BrokenPipeError):
                reader.stdin.close()
            reader.proc.wait()  # type: ignore[union-attr]

    def _start(self, *arguments: str) -> Git.AutoInterrupt:
        command = [self._git.GIT_PYTHON_GIT_EXECUTABLE, "-C", self._folder, *arguments]
        return self._git.execute(command, istream=subprocess.PIPE, as_process=True, env=self._environment)
