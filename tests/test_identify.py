"""`defectbot identify`, and the features behind it."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_texts import CPP, JSON, PYTHON, SHELL, C

from defectbot.identify.excerpts import inner_lines
from defectbot.identify.tokens import hashes


@pytest.mark.parametrize(
    ("content", "language", "extension"),
    [
        (C, "C", "c"),
        (CPP, "C++", "cpp"),
        (PYTHON, "Python", "py"),
        (SHELL, "Shell", "sh"),
        (JSON, "JSON", "json"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_the_content_alone_decides(folder, defectbot, content, language, extension):
    folder.write({"file.rs": content})
    (answer,) = json.loads(defectbot("identify", "--format", "json", "file.rs").out)["files"]
    assert (answer["path"], answer["language"], answer["extensions"][0]) == ("file.rs", language, extension)
    assert 0.5 < answer["confidence"] <= 1


def test_standard_input():
    output = subprocess.check_output(["defectbot", "identify", "-"], input=C, text=True)
    assert output.startswith("-: C (.c, .h), ")


def test_what_has_no_language_says_why_and_a_missing_file_costs_only_itself(folder, defectbot):
    folder.write({"empty": "\n", "paper": b"%PDF-1.7\n" + bytes(range(256)), "wide": C.encode("utf-16")})
    run = defectbot("identify", "empty", "absent", "paper", "wide")
    assert run.out == "empty: empty\npaper: binary, PDF (.pdf)\nwide: binary, or text in UTF-16\n"
    assert (run.status, run.err) == (2, "defectbot: absent: cannot be read: No such file or directory\n")


def test_a_shebang_and_a_modeline_are_not_read():
    assert inner_lines(f"#!/bin/sh\n{PYTHON}# vim: ft=sh\n".encode()) == f"\n{PYTHON}".encode()


def test_a_token_is_a_word_or_one_mark_and_all_other_letters_are_one_symbol():
    def tokens(text):
        return [each for each in hashes(text.encode(), with_layout=False).tolist() if each & 3 == 0]

    assert tokens("a_1+=b") == [*tokens("a_1"), *tokens("+"), *tokens("="), *tokens(" b\n")]
    assert tokens("é") == tokens("語") != tokens("e") != tokens("E")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.binary(max_size=40))
def test_line_ends_never_change_the_features(content):
    content = content.replace(b"\r", b"")
    assert hashes(content).tolist() == hashes(content.replace(b"\n", b"\r\n")).tolist()
