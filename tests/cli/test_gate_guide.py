"""The files and commands of docs/gate.md, as they stand on the page."""

import os
import re
import shutil
import subprocess
import sys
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


def shell(command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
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
def test_the_pytest_example_passes_and_then_sees_drift(pytest_command):
    assert "1 passed" in shell(pytest_command).stdout
    Path("drifted").touch()
    failed = shell(pytest_command)
    assert (failed.returncode, "Criterion missed" in failed.stdout) == (1, True)
