import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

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


@pytest.mark.slow
def test_a_failed_install_says_what_to_do_and_is_not_remembered(clone):
    (clone / "constraints.txt").write_text("uv==0.0.0\n", encoding="utf-8")
    offline = os.environ | {"PIP_NO_INDEX": "1"}
    result = subprocess.run([sys.executable, "start.py", "demo"], env=offline, capture_output=True, text=True)
    assert result.returncode == 2
    assert "Could not install the packages" in result.stderr
    assert "Traceback" not in result.stderr
    assert not Path(".venv/evalkit-installed").exists()


@pytest.mark.parametrize(
    ("build", "system", "python", "said"),
    [
        ("win-amd64", "", (3, 11), None),
        ("win-arm64", "", (3, 13), r"ARM Windows. Get the 'Windows installer \(64-bit\)'"),
        ("win32", "", (3, 13), "32-bit Windows"),
        ("macosx-10.9-x86_64", "12.7.6", (3, 12), None),
        ("macosx-10.9-x86_64", "10.16", (3, 12), None),
        ("macosx-10.13-universal2", "26", (3, 15), None),
        ("macosx-10.9-x86_64", "11.7", (3, 12), "macOS 11.7. Update to macOS 12"),
        ("linux-aarch64", "2.28", (3, 11), None),
        ("linux-x86_64", "2.17", (3, 11), "glibc 2.28 or newer"),
        ("linux-x86_64", "", (3, 11), "glibc 2.28 or newer"),
        ("linux-armv7l", "2.36", (3, 11), "x86-64 or ARM64"),
        ("linux-x86_64", "2.36", (3, 16), "too new. Install Python 3.15"),
    ],
)
def test_a_computer_with_no_wheels_is_told_so_before_anything_is_made(clone, build, system, python, said):
    start = runpy.run_path(str(clone / "start.py"))["obstacle"].__globals__
    start["sysconfig"] = SimpleNamespace(get_platform=lambda: build)
    start["platform"] = SimpleNamespace(mac_ver=lambda: (system,), libc_ver=lambda: ("glibc" if system else "", system))
    start["sys"] = SimpleNamespace(version_info=(*python, 0))
    if said is None:
        assert start["obstacle"]() is None
    else:
        with pytest.raises(start["SetupError"], match=said):
            start["create_environment"]()
        assert not Path(".venv").exists()


def test_an_old_python_is_told_so(clone):
    script = "import runpy, sys; sys.version_info = (3, 10, 9); runpy.run_path('start.py')"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, "needs Python 3.11 or newer" in result.stderr) == (2, True)


@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_every_dependency_has_a_pin_that_suits_it(repository, system):
    def applying(lines):
        computer = {"sys_platform": system, "platform_machine": "x86_64"}
        return [found for found in map(Requirement, lines) if not found.marker or found.marker.evaluate(computer)]

    project = tomllib.loads((repository / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (repository / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = applying(line for line in lines if not line.startswith("#"))
    assert not any(pin.url for pin in pins)
    for wanted in applying([*project["dependencies"], *project["optional-dependencies"]["dev"]]):
        versions = [
            spec.version for pin in pins if pin.name == canonicalize_name(wanted.name) for spec in pin.specifier
        ]
        assert versions, f"{wanted.name} is not pinned. Run the command at the top of constraints.txt."
        assert all(version in wanted.specifier for version in versions), wanted
