"""Runs the action's own shell steps as a runner would. The steps that use other actions are stood in for."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from fake_github import TOKEN
from packaging.requirements import Requirement
from snippets import faulty

ROOT = Path(__file__).parent.parent
ACTION = yaml.safe_load((ROOT / "action/action.yml").read_text())


class Runner:
    def __init__(self, temp, action_path, **inputs):
        self.temp, self.action_path = temp, action_path
        self.context = {"github.token": TOKEN, "steps.python.outputs.python-path": sys.executable}
        for name, declared in ACTION["inputs"].items():
            self.context[f"inputs.{name}"] = inputs.get(
                name.replace("-", "_"), self.expand(declared["default"])
            )

    def expand(self, text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: self.context[match[1]], text)

    def run(self, name):
        (step,) = (each for each in ACTION["runs"]["steps"] if each.get("id") == name)
        outputs = self.temp / f"{name}.outputs"
        outputs.write_text("")
        variables = {
            "RUNNER_TEMP": self.temp,
            "GITHUB_ACTION_PATH": self.action_path,
            "GITHUB_OUTPUT": outputs,
        }
        variables |= {key: self.expand(value) for key, value in step["env"].items()}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        for key, value in re.findall(r"(.*?)=(.*)", outputs.read_text()):
            self.context[f"steps.{name}.outputs.{key}"] = value
        return result


def test_the_steps_install_and_review_without_running_the_pull_requests_code(site, tmp_path):
    source = tmp_path / "source"
    for name in ("action", "defectbot", "models"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    planted = {f"{name}.py": "open('ran', 'w')\n" for name in ("venv", "pip", "defectbot", "json", "yaml")}
    site.push({"a.c": faulty(), **planted})
    site.start_job()
    sarif = "a b;$(touch ran).sarif"
    runner = Runner(tmp_path, source / "action", fail_on="never", device="cpu", sarif_file=sarif)
    for name in ("runtime", "install", "review"):
        result = runner.run(name)
        assert result.returncode == 0, result.stdout + result.stderr
    assert site.places == [("a.c", 2)]
    outputs = {name: runner.expand(output["value"]) for name, output in ACTION["outputs"].items()}
    assert outputs == {"findings": "1", "errors": "1", "warnings": "0", "notes": "0", "skipped": "0"}
    assert site.checkout.git("ls-files", "--others") == sarif


@pytest.mark.parametrize(
    ("device", "smi_status", "runtime"), [("auto", 0, "gpu"), ("auto", 9, "cpu"), ("cpu", 0, "cpu")]
)
def test_the_gpu_runtime_is_chosen_only_where_there_is_a_gpu(
    tmp_path, monkeypatch, device, smi_status, runtime
):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nexit {smi_status}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    runner = Runner(tmp_path, ROOT / "action", device=device)
    runner.run("runtime")
    assert runner.context["steps.runtime.outputs.name"] == runtime


@pytest.mark.parametrize(("runtime", "package"), [("cpu", "onnxruntime"), ("gpu", "onnxruntime-gpu")])
def test_the_pins_meet_the_projects_requirements(runtime, package):
    text = (ROOT / f"action/requirements-{runtime}.txt").read_text()
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", text, re.MULTILINE))
    assert [name for name in pins if name.startswith("onnxruntime")] == [package]
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        wanted = Requirement(line)
        assert pins[wanted.name.lower().replace("onnxruntime", package)] in wanted.specifier
