"""Scratch projects."""

import os
import subprocess
from pathlib import Path


class Folder:
    """A scratch project. Files are given as {path: text}, where None deletes one."""

    def __init__(self, root):
        self.root = Path(root)

    def attempt(self, *command, **environment):
        return subprocess.run(
            command,
            cwd=self.root,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="surrogateescape",
        )

    def git(self, *arguments):
        result = self.attempt("git", *arguments)
        assert result.returncode == 0, result.stdout
        return result.stdout.strip()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def stage(self, files):
        self.write(files)
        self.git("--literal-pathspecs", "add", "--force", "--", *files)

    def commit(self, files=None):
        if files:
            self.stage(files)
        self.git("commit", "--quiet", "--no-verify", "--allow-empty", "--message", "change")
        return self.git("rev-parse", "HEAD")
