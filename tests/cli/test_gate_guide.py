"""The files and commands of docs/gate.md, as they stand on the page."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from junitparser import JUnitXml
from ruamel.yaml import YAML

FILES = ("evals/tickets.yaml", "evals/support.py", "evals/checks.py", ".github/workflows/evals.yml", "test_evals.py")
WORKFLOW = Path(FILES[3])


@pytest.fixture
def pytest_command(repository):
    """Also saves the page's files."""
    page = (repository / "docs" / "gate.md").read_text(encoding="utf-8")
    *blocks, command = re.findall(r"^```\w+\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    for file, text in zip(map(Path, FILES), blocks, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    Path("evals/tickets.csv").write_text("input,expected\nI was charged twice,billing\nIt is late,shipping\n", "utf-8")
    # The page's app, behind a service that can change while the code does not.
    with Path("evals/support.py").open("a", encoding="utf-8") as app:
        app.write("\nimport os\nif os.path.exists('drifted'):\n    route = lambda case: 'billing'\n")
    return command


def shell(command, python=sys.executable):
    path = os.pathsep.join([str(Path(python).parent), os.environ["PATH"]])
    return subprocess.run(command, shell=True, env=os.environ | {"PATH": path}, capture_output=True, text=True)


@pytest.mark.usefixtures("pytest_command")
def test_the_workflow_passes_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("Needs actionlint on PATH.")
    checked = shell(f"actionlint {WORKFLOW}")
    assert (checked.returncode, checked.stdout) == (0, "")
    WORKFLOW.write_text(WORKFLOW.read_text(encoding="utf-8").replace("event_name", "event_nam"), encoding="utf-8")
    assert shell(f"actionlint {WORKFLOW}").returncode == 1


@pytest.mark.slow
@pytest.mark.usefixtures("pytest_command")
def test_the_workflows_commands_see_drift():
    steps = YAML().load(WORKFLOW)["jobs"]["evals"]["steps"]
    on_a_change, nightly = (step["run"] for step in steps if step.get("run", "").startswith("evalkit"))

    def outcome(command):
        return shell(command).returncode, JUnitXml.fromfile(steps[-1]["with"]["report_paths"]).failures

    assert outcome(on_a_change) == (0, 0)
    assert {Path(step["with"]["path"]).is_dir() for step in steps if "cache" in step.get("uses", "")} == {True}
    Path("drifted").touch()
    assert [outcome(nightly), outcome(on_a_change)] == [(1, 1), (1, 1)]


@pytest.mark.slow
@pytest.mark.usefixtures("pytest_command")
def test_the_workflow_installs_evalkit_from_a_git_url(repository, tmp_path_factory, monkeypatch):
    """Into a new environment, which borrows this one's libraries so that no registry is needed."""
    pytest.importorskip("ensurepip")
    origin, home = tmp_path_factory.mktemp("origin"), tmp_path_factory.mktemp("venv")
    for folder in ("evalkit", "workbooks", "data"):
        shutil.copytree(repository / folder, origin / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(repository / name, origin)
    for git in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit --no-gpg-sign -m all"):
        subprocess.run(["git", *git.split()], cwd=origin, capture_output=True, check=True)
    [requirement] = re.findall(r"`([\w-]+ @ git\+URL)`", (repository / "docs" / "gate.md").read_text("utf-8"))
    url = origin.as_uri().replace("://", "://localhost", 1)  # The pip of Python 3.11 wants a host.
    Path("requirements.txt").write_text(requirement.replace("URL", url), encoding="utf-8")

    venv.create(home, with_pip=True)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    borrowed = [place for place in sys.path if place.endswith("site-packages")]
    Path(paths["purelib"], "borrowed.pth").write_text("\n".join(borrowed), encoding="utf-8")
    # pip reads the last of these the other way round.
    for option, value in {"NO_INDEX": "1", "NO_DEPS": "1", "IGNORE_INSTALLED": "1", "NO_BUILD_ISOLATION": "0"}.items():
        monkeypatch.setenv(f"PIP_{option}", value)
    install, check, _ = (step["run"] for step in YAML().load(WORKFLOW)["jobs"]["evals"]["steps"] if "run" in step)
    python = Path(paths["scripts"], "python")
    for command in (install, check):
        done = shell(command, python)
        assert done.returncode == 0, done.stderr
    assert "2 of 2 passed" in done.stdout
    assert shell('python -c "import evalkit; print(evalkit.__file__)"', python).stdout.startswith(str(home))


@pytest.mark.slow
def test_the_pytest_example_passes_and_then_sees_drift(pytest_command):
    assert "1 passed" in shell(pytest_command).stdout
    Path("drifted").touch()
    failed = shell(pytest_command)
    assert (failed.returncode, "Criterion missed" in failed.stdout) == (1, True)
