"""A listed project with a history of the test's own writing."""

import csv
import os
import subprocess

from training_support import run_step

from defectbot.training.corpus import Clone


class MadeProject:
    def __init__(self, folder, split="train"):
        self.folder, self.split = folder, split
        self.work, self.labels, self.tree = folder / "work", folder / "labels", folder / "clone"
        self.tree.mkdir()
        self._git("init", "-q")

    def commit(self, year, message, files):
        """`files` gives text by path, and None deletes."""
        for name, text in files.items():
            path = self.tree / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_bytes(text.encode())
        self._git("add", ".")
        self._git("commit", "-q", "--allow-empty", "-m", message, year=year)
        self.clone = Clone("made/up", self._git("rev-parse", "HEAD"), self.split, self.tree / ".git")
        return self.clone.commit

    def run(self, step, *arguments, scheduler=None):
        listing = self.folder / "projects.csv"
        listing.write_text(f"repo,commit,split\nmade/up,{self.clone.commit},{self.split}\n")
        options = ["--listing", listing, "--work", self.work, "--git-dir", self.clone.git_dir]
        options += [] if step == "survey" else ["--labels", self.labels]
        options += (
            ["--split", self.split]
            if step == "sample"
            else ["--scheduler", scheduler]
            if scheduler
            else ["--jobs", 1]
        )
        return run_step(step, *arguments, *options)

    def table(self, name):
        with (self.labels / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def _git(self, *arguments, year=2010):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        settings = {"GIT_COMMITTER_DATE": f"{year}-01-01T00:00:00Z", "GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", *identity, *arguments]
        return subprocess.check_output(command, cwd=self.tree, env=os.environ | settings, text=True).strip()


def maybe_unset(variable):
    """Six lines, with an uninitialized-value site on the fifth."""
    return (
        f"int get_{variable}(int flag) {{\n    int {variable};\n"
        f"    if (flag)\n        {variable} = 1;\n    return {variable};\n}}\n"
    )
