"""Runs Clang's analyser, `gcc -fanalyzer` or cppcheck on a staged file, and reads what it reports."""

from __future__ import annotations

import math
import os
import re
import resource
import signal
import subprocess
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from defectbot.core.tree import C_SUFFIXES, CPP_SUFFIXES
from defectbot.training import names
from defectbot.training.staging import STAND_INS, Staged

TOOLS = ("cppcheck", "clang", "gcc")
CLANG_NODES_A_FUNCTION = 20_000
"""A tenth of its default: many files read briefly give more labels than a few read deeply."""

# A diagnostic is of the first rule whose pattern matches "id: message".
_SIGNATURES = {
    names.RESOURCE_LEAK: r"^resourceLeak|^-Wanalyzer-(file|fd)-leak"
    r"|Stream: Opened (stream|File) never closed",
    names.MEMORY_LEAK: r"^memleak|^leak(ReturnValNotUsed|NoVarFunctionCall)|^-Wanalyzer-malloc-leak"
    r"|Potential (memory )?leak",
    names.DOUBLE_FREE: r"^doubleFree|^-Wanalyzer-(double-(free|fclose)|fd-double-close)"
    r"|(free|delete|release) (already )?released memory",
    names.USE_AFTER_FREE: r"^dealloc(use|ret)|^useClosedFile|^-Wanalyzer-(fd-)?use-after-(free|close)"
    r"|after it is (freed|released)|might be already closed",
    names.NULL_DEREFERENCE: r"^(ctu)?null[Pp]ointer(?!Arithmetic)|^-Wanalyzer-(possible-)?null-"
    r"|^core\.(NullDereference|NonNullParamChecker)|^(core|unix)\.\S+: .*([Nn]ull pointer|pointer is null)",
    names.UNINITIALIZED_VALUE: r"^(uninit(var|data|StructMember|\w*MemberVar)|legacyUninitvar|ctuuninitvar)"
    r"|^-Wanalyzer-use-of-uninit|^core\.uninitialized|^core\.\S+: .*([Uu]ninitialized|garbage)",
    names.DEAD_STORE: r"^(unreadVariable|redundant(Assignment|Initialization)|uselessAssignment)"
    r"|^deadcode\.DeadStores",
}
_NAMED = re.compile(r"'[*&]*([^' ]+)'|: [*&]*(\S+?)\.?$")


class Report(NamedTuple):
    line: int
    rule: str
    variables: tuple[str, ...]
    """What the message names."""


def run_tool(tool: str, staged: Staged, seconds: float) -> list[Report]:
    """What the tool reports within the time. A file that it cannot parse gives nothing."""
    command = _command(tool, staged)
    return parse_reports(_diagnostics(command, staged, seconds), staged.file) if command else []


def parse_reports(output: str, file: str) -> list[Report]:
    reports = []
    pattern = rf"^{re.escape(file)}:(\d+):\d+: warning: (.*?)(?: \[CWE-\d+\])? \[([\w.=+-]+)\]$"
    for line, message, check in re.findall(pattern, output, re.MULTILINE):
        for rule, signature in _SIGNATURES.items():
            if re.search(signature, f"{check}: {message}"):
                named = tuple(quoted or last for quoted, last in _NAMED.findall(message))
                reports.append(Report(int(line), rule, named))
                break
    return reports


def _command(tool: str, staged: Staged) -> list[str] | None:
    is_c = staged.file.endswith(C_SUFFIXES)
    if tool == "cppcheck":
        # Without include folders: it needs no declarations, and headers only slow it or stop its parser.
        return [
            *(tool, "--quiet", "--enable=warning,style", "--library=posix", "--max-configs=1"),
            "--template={file}:{line}:{column}: warning: {message} [{id}]",
            *(f"--language={'c' if is_c else 'c++'}", staged.file),
        ]
    # The system's headers come before a project's replacements for them, and the stand-ins last.
    flags = [flag for folder in staged.include_folders for flag in ("-iquote", folder, "-idirafter", folder)]
    flags += ["-idirafter", STAND_INS, "-D_GNU_SOURCE", "-o", os.devnull]
    if tool == "gcc":
        # Its analyser knows only C, and does not run under -fsyntax-only.
        quiet = ["-fdiagnostics-plain-output", "-fdiagnostics-path-format=none"]
        return [tool, "-fanalyzer", "-S", "-std=gnu11", *quiet, *flags, staged.file] if is_c else None
    if not staged.file.endswith(C_SUFFIXES + CPP_SUFFIXES):
        flags.append("-xc++")
    return [
        *(tool, "--analyze", "--analyzer-output", "text", "-Wno-everything", "-fno-caret-diagnostics"),
        *("-Xclang", "-analyzer-config", "-Xclang", f"max-nodes={CLANG_NODES_A_FUNCTION}"),
        *("-std=gnu11" if is_c else "-std=gnu++17", *flags, staged.file),
    ]


def _diagnostics(command: list[str], staged: Staged, seconds: float) -> str:
    # The limit on processor time ends a tool that outlives an interrupted step.
    limit = math.ceil(seconds) + 1
    with subprocess.Popen(
        command,
        cwd=staged.folder,
        env=os.environ | {"LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_CPU, (limit, limit)),
    ) as process:
        try:
            output = process.communicate(timeout=seconds)[1]
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # A driver leaves the work to a child.
            output = process.communicate()[1]
    return output.decode(errors="replace")
