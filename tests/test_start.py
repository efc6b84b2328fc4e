import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


@pytest.fixture
def clone(repository, tmp_path):
    for name in ("start.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(repository / name, tmp_path)
    return tmp_path


def test_it_installs_only_when_something_has_changed(clone):
    set_up = runpy.run_path(str(clone / "start.py"))["set_up"]
    installed = []

    def create_environment():
        python = set_up.__globals__["PYTHON"]
        python.parent.mkdir(parents=True, exist_ok=True)
        python.touch()

    set_up.__globals__.update(create_environment=create_environment, install_packages=installed.append)
    for tools in (False, False, True, True, False):
        set_up(tools=tools)
    assert installed == [".", ".[dev]"]

    for name in ("constraints.txt", "pyproject.toml"):
        (clone / name).write_text("# changed", encoding="utf-8")
        set_up(tools=False)
    assert installed == [".", ".[dev]", ".", "."]


def test_a_failed_install_says_what_to_do_and_is_not_remembered(clone):
    (clone / "constraints.txt").write_text("uv==0.0.0\n", encoding="utf-8")
    offline = os.environ | {"PIP_NO_INDEX": "1"}
    result = subprocess.run([sys.executable, "start.py", "demo"], env=offline, capture_output=True, text=True)
    assert result.returncode == 2
    assert "Could not install the packages" in result.stderr
    assert "Traceback" not in result.stderr
    assert not Path(".venv/evalkit-installed").exists()


def test_an_old_python_is_told_so(clone):
    script = "import runpy, sys; sys.version_info = (3, 10, 9); runpy.run_path('start.py')"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, "needs Python 3.11 or newer" in result.stderr) == (2, True)


def test_every_dependency_has_a_pin_that_suits_it(repository):
    project = tomllib.loads((repository / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (repository / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    assert not any(pin.url for pin in pins)
    for wanted in map(Requirement, [*project["dependencies"], *project["optional-dependencies"]["dev"]]):
        versions = [
            spec.version for pin in pins if pin.name == canonicalize_name(wanted.name) for spec in pin.specifier
        ]
        assert versions, f"{wanted.name} is not pinned. Run the command at the top of constraints.txt."
        assert all(version in wanted.specifier for version in versions), wanted
