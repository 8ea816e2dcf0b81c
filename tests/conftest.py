import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory. `here("name.py", text)` writes a file in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    before = set(sys.modules)

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    yield write
    for name in set(sys.modules) - before:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


class Shell:
    """Runs a command as a user would type it, with this environment's `python` and `calib`."""

    def __init__(self, folder):
        self.folder = folder
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
        self.started = []

    def start(self, command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(
            shlex.split(command), cwd=self.folder, env=self.env, start_new_session=True, **pipes | options
        )
        self.started.append(process)
        return process

    def __call__(self, command, status=0, **options):
        process = self.start(command, **options)
        out, err = process.communicate(timeout=600)
        assert process.returncode == status, f"{command}\n{out}\n{err}"
        return subprocess.CompletedProcess(command, process.returncode, out, err)


@pytest.fixture
def shell(tmp_path):
    shell = Shell(tmp_path)
    yield shell
    for process in shell.started:
        process.kill()
        process.communicate()
