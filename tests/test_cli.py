"""Options, output streams and exit statuses."""

import json
import os
import pty
import signal
import subprocess
import sys
import tempfile

import pytest
from snippets import faulty, sound

from defectbot.cli import reporting
from defectbot.rules import RULES


def test_a_clean_commit_prints_nothing(repo, defectbot):
    repo.stage({"a.c": sound()})
    assert defectbot("check") == (0, "", "")


def test_a_refusal_shows_the_place_and_the_ways_past(repo, defectbot):
    repo.stage({"a.c": faulty()})
    status, out, err = defectbot("check")
    assert (status, err) == (1, "")
    assert out.startswith("a.c:2:")
    assert "if (!p) return *p;" in out
    assert "ignore[null-dereference]" in out


def test_json_has_the_keys_of_the_contract(folder, check):
    folder.write({"a.c": faulty()})
    [finding] = json.loads(check("a.c").out)["findings"]
    expected = {
        "rule": "null-dereference",
        "severity": "error",
        "path": "a.c",
        "line": 2,
        "function": "first",
    }
    assert finding.items() >= expected.items()
    assert finding.keys() >= {"confidence", "column", "variable", "message", "fingerprint", "evidence"}


def test_the_configuration_is_read_from_the_root_unless_another_is_named(repo, enter, check):
    repo.stage({".defectbot.yml": "rules: {null-dereference: warning}", "src/a.c": faulty(), "src/b.yml": ""})
    enter(repo.root / "src")
    assert (check().status, len(check().findings)) == (0, 1)
    assert check("--config", "b.yml").status == 1


def test_outside_git_the_configuration_is_in_the_current_folder(folder, check):
    folder.write({".defectbot.yml": "\ufeffrules: {null-dereference: off}", "src/a.c": faulty()})
    assert check("src").findings == []


@pytest.mark.parametrize(
    ("arguments", "files", "complaint"),
    [
        (["check"], {}, "not in a git repository"),
        (["check", "absent.c"], {}, "absent.c: no such file"),
        (["check", "\x1b[2J.c"], {}, r"\x1b[2J.c: no such file"),
        (["check", "--head", "x"], {}, "--head needs --base"),
        (["check", "--base", "x", "."], {}, "either paths or --base"),
        (["check", "--format", "xml"], {}, "invalid choice"),
        (["check", ".", "--config", "absent.yml"], {}, "absent.yml: cannot be read"),
        (["check", "."], {".defectbot.yml": b"\xff"}, ".defectbot.yml: not valid UTF-8"),
        (["check", "."], {".defectbot.yml": "rules:\n  dead-stor: off"}, ".defectbot.yml:2:"),
        (["explain", "dead-stor"], {}, 'try "dead-store"'),
        (["explain", "zzz"], {}, "the rules are"),
        (["chekc"], {}, "invalid choice"),
        ([], {}, "usage: defectbot"),
    ],
)
def test_bad_input_exits_2_with_a_message(folder, defectbot, arguments, files, complaint):
    folder.write(files)
    status, out, err = defectbot(*arguments)
    assert (status, out) == (2, "")
    assert complaint in err


@pytest.mark.parametrize("name", RULES)
def test_each_rule_is_listed_and_explained(defectbot, name):
    assert name in defectbot("explain").out
    assert RULES[name].documentation.strip() in defectbot("explain", name).out


def test_a_crash_leaves_a_log(folder, defectbot, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(reporting, "check", lambda *arguments, **options: 1 / 0)
    status, out, err = defectbot("check", ".")
    [log] = tmp_path.glob("defectbot-crash-*.log")
    assert (status, out) == (2, "")
    assert str(log) in err
    assert "Traceback" not in err
    assert all(part in log.read_text() for part in ("Traceback", "ZeroDivisionError", "tree-sitter 0."))


def test_the_version_is_printed(folder):
    assert folder.attempt(sys.executable, "-m", "defectbot", "--version").stdout.startswith("defectbot 0.")


def test_without_git_paths_can_still_be_checked(repo):
    repo.stage({"a.c": faulty()})
    command = (sys.executable, "-m", "defectbot", "check")
    assert repo.attempt(*command, "a.c", PATH=str(repo.root)).returncode == 1
    staged = repo.attempt(*command, PATH=str(repo.root))
    assert (staged.returncode, staged.stdout) == (2, "defectbot: git is not installed, or not on PATH\n")


def test_a_change_without_sites_loads_no_heavy_library(repo):
    repo.stage({"a.c": sound()})
    imports = repo.attempt(sys.executable, "-X", "importtime", "-m", "defectbot", "hook", "a.c").stdout
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "tree_sitter" in modules
    assert not modules & {"torch", "onnxruntime", "numpy", "yaml"}


@pytest.mark.parametrize(
    ("options", "environment", "coloured"),
    [([], {}, True), ([], {"NO_COLOR": "1"}, False), (["--color", "never"], {}, False)],
)
def test_a_terminal_gets_colour_unless_it_is_declined(folder, options, environment, coloured):
    folder.write({"a.c": faulty()})
    screen, terminal = pty.openpty()
    subprocess.run(
        ["defectbot", "check", "a.c", *options],
        stdout=terminal,
        env=os.environ | {"TERM": "xterm"} | environment,
    )
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured
    os.close(terminal)
    os.close(screen)


def test_a_pipe_gets_colour_only_on_request(folder, defectbot):
    folder.write({"a.c": faulty()})
    assert "\x1b[" not in defectbot("check", "a.c").out
    assert "\x1b[" in defectbot("check", "a.c", "--color", "always").out


def test_an_ascii_terminal_can_show_any_source(folder):
    folder.write({"größe.c": faulty()})
    result = folder.attempt("defectbot", "check", ".", PYTHONIOENCODING="ascii")
    assert result.returncode == 1
    assert result.stdout.startswith(r"gr\xf6\xdfe.c:2:")


def test_a_closed_pipe_ends_quietly(folder):
    folder.write({"a.c": faulty()})
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(["defectbot", "check", "a.c"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_an_interruption_ends_quietly(folder):
    os.mkfifo("slow.yml")
    with subprocess.Popen(
        ["defectbot", "check", ".", "--config", "slow.yml"],
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # Opening a pipe returns once the command has opened it too.
        with open("slow.yml", "w"):
            process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")
