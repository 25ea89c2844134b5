"""The one place where a failure becomes a message and an exit status."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable

from defectbot.core.errors import UsageError
from defectbot.core.installation import installed_version

_COULD_NOT_RUN = 2
# What a shell reports for a process that these signals end.
_INTERRUPTED = 130
_BROKEN_PIPE = 141

_LOGGED_PACKAGES = (
    "defectbot",
    "GitPython",
    "numpy",
    "onnxruntime",
    "PyGithub",
    "PyYAML",
    "tree-sitter",
    "tree-sitter-c",
    "tree-sitter-cpp",
)


def within_boundary(command: Callable[[], int]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A source line may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = command()
        sys.stdout.flush()
        return status
    except UsageError as error:
        _complain(str(error))
        return _COULD_NOT_RUN
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes again on exit, and would print a traceback about it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except Exception as error:
        print(f"defectbot: crashed with {error!r}\n{_log_crash(error)}", file=sys.stderr)
        return _COULD_NOT_RUN


def _complain(message: str) -> None:
    # Late, so that an installation too broken to import its parsers crashes inside the boundary.
    from defectbot.report import inert, printable

    print(inert("defectbot: " + "\n".join(map(printable, message.split("\n")))), file=sys.stderr)


def _log_crash(error: Exception) -> str:
    """Returns what to tell the user about the log."""
    import tempfile
    import traceback

    lines = [
        f"arguments: {sys.argv[1:]}",
        f"Python {sys.version} on {sys.platform}",
        *(f"{package} {installed_version(package)}" for package in _LOGGED_PACKAGES),
        "",
        "".join(traceback.format_exception(error)),
    ]
    try:
        with tempfile.NamedTemporaryFile(prefix="defectbot-crash-", suffix=".log", delete=False) as log:
            log.write("\n".join(lines).encode(errors="backslashreplace"))
    except OSError:
        return "\n".join(lines)
    return f"This is a bug. When you report it, please attach {log.name}"
