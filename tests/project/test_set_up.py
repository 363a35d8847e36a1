"""What `make run` installs, and where the containers listen."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

needs_make = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("make"), reason="needs make on Linux"
)


def program(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@needs_make
@pytest.mark.parametrize(("has_gpu", "is_reachable"), [(False, True), (False, False), (True, True)])
def test_cpu_torch_is_taken_where_there_is_no_gpu(tmp_path, has_gpu, is_reachable):
    program(tmp_path / "nvidia-smi", f"exit {int(not has_gpu)}")
    pip = program(tmp_path / "pip", f'echo "$@"; exit {int(not is_reachable)}')
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TORCH_INDEX": ""}
    done = subprocess.run(
        [ROOT / "scripts/get-torch", pip], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0
    assert bool(re.search(r"/whl/cpu torch==[\d.]+$", done.stdout)) != has_gpu
    assert ("out of reach" in done.stderr) != is_reachable


@needs_make
@pytest.mark.parametrize("version", ["3.9.18", "3.15.0", None])
def test_an_unsupported_python_gets_one_line(tmp_path, version):
    for name in ("Makefile", "requirements.txt", "requirements-hf.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    if version:
        program(tmp_path / "python", f"echo Python {version}")
    command = ["make", "--no-print-directory", "run", "PYTHON=./python"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    (line,) = (done.stdout + done.stderr).splitlines()
    assert done.returncode and "3.11 to 3.14" in line and not (tmp_path / ".venv").exists()


def test_containers_listen_on_loopback_unless_they_are_opened():
    assert re.findall(r"docker run .*-p (\S+)", (ROOT / "README.md").read_text("utf-8")) == [
        "127.0.0.1:8501:8501"
    ]
    assert "- ${LISTEN:-127.0.0.1}:${PORT:-8080}:8080" in (ROOT / "compose.yaml").read_text()
