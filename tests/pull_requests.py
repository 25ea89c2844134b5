"""A pull request as a runner sees it: a remote, a checkout of depth 1 of the merge commit, and an event."""

import json

from fake_github import NUMBER, TOKEN, FakeGitHub
from scratch import Folder


class Site:
    def __init__(self, origin, folder, monkeypatch, defectbot):
        self.origin, self.folder = origin, folder
        self.github = FakeGitHub(origin)
        self.waits = []
        self._monkeypatch, self._defectbot = monkeypatch, defectbot
        self._jobs = 0
        origin.git("config", "uploadpack.allowAnySHA1InWant", "true")
        origin.commit({"README": "widget\n"})
        monkeypatch.setattr("defectbot.github.client.SECONDS_BETWEEN_WRITES", None)
        monkeypatch.setattr("defectbot.github.client.sleep", self.waits.append)
        monkeypatch.setattr("defectbot.github.posting.sleep", self.waits.append)
        self.set(
            GITHUB_REPOSITORY="acme/widget",
            GITHUB_SERVER_URL=self.github.url,
            GITHUB_API_URL=f"{self.github.url}/api/v3",
            GITHUB_TOKEN=TOKEN,
            NO_PROXY="127.0.0.1",
        )

    def set(self, **variables):
        for name, value in variables.items():
            self._monkeypatch.setenv(name, str(value))

    def on_main(self, files):
        self.origin.git("switch", "--quiet", "main")
        return self.origin.commit(files)

    def push(self, files, afresh=False):
        """Adds a commit to the pull request, or replaces its commits with one on top of today's main."""
        is_new = afresh or not self.github.head
        self.origin.git("switch", "--quiet", *(["-C", "topic", "main"] if is_new else ["topic"]))
        self.github.head = self.origin.commit(files)
        return self.github.head

    def start_job(self, name="pull_request", event=None):
        self.origin.git("switch", "--quiet", "-C", "merged", "main")
        self.origin.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
        self._jobs += 1
        job = self.folder / f"job-{self._jobs}"
        self.origin.git("clone", "--quiet", "--depth=1", self.origin.root.as_uri(), str(job / "checkout"))
        ends = {"base": {"sha": self.origin.git("rev-parse", "main")}, "head": {"sha": self.github.head}}
        (job / "event").write_text(json.dumps(event or {"pull_request": {"number": NUMBER, **ends}}))
        self.summary, self.outputs, self.checkout = job / "summary", job / "outputs", Folder(job / "checkout")
        self.set(
            GITHUB_EVENT_NAME=name,
            GITHUB_EVENT_PATH=job / "event",
            GITHUB_STEP_SUMMARY=self.summary,
            GITHUB_OUTPUT=self.outputs,
        )
        self._monkeypatch.chdir(self.checkout.root)

    def review(self, *arguments, **job):
        self.start_job(**job)
        return self._defectbot("review", *map(str, arguments))

    @property
    def places(self):
        return [(each["path"], each["line"]) for each in self.github.comments if "path" in each]


def several(count):
    return "".join(
        f"int f{n}(int *p) {{\n    if (!p) return *p;\n    return {n};\n}}\n" for n in range(count)
    )
