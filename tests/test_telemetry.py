"""onnxruntime reads its telemetry switch once, on import, so each way to that import must set it first."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# Stops at the import, so that a failing test sends nothing either.
WATCH_THE_IMPORT = """
import os, sys

class Watcher:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ["ORT_DISABLE_TELEMETRY"], os.environ["OPENBLAS_NUM_THREADS"])
            sys.exit()

sys.meta_path.insert(0, Watcher())
"""


@pytest.mark.parametrize(
    "program",
    [
        "from training_support import make_site; from defectbot.scoring import score; score([make_site()])",
        "import defectbot.scoring.model",
        "import defectbot.training.sampling",
    ],
)
def test_telemetry_and_threads_are_off_before_onnxruntime_loads(program):
    output = subprocess.check_output(
        [sys.executable, "-c", WATCH_THE_IMPORT + program],
        cwd=Path(__file__).parent,
        env=os.environ | {"ORT_DISABLE_TELEMETRY": "0", "OPENBLAS_NUM_THREADS": "8"},
        text=True,
    )
    assert output == "1 1\n"
