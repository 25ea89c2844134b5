"""What `pip install .` installs."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


def test_the_wheel_holds_the_model_and_every_file_of_the_package(tmp_path):
    # Built from a copy, because setuptools reuses whatever an earlier build left behind.
    source = tmp_path / "source"
    for folder in ("defectbot", "models"):
        shutil.copytree(PROJECT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(PROJECT / file, source)
    expected = {
        path.relative_to(source).as_posix().replace("models/", "defectbot/models/")
        for path in source.glob("*/**/*")
        if path.is_file()
    }

    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", source], cwd=tmp_path, check=True
    )

    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if name.startswith("defectbot/")}
    assert shipped == expected
    assert any(name.startswith("defectbot/models/") and name.endswith(".onnx") for name in shipped)
