import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

import evalkit as ek
from evalkit.cli.bundled import bundled_files
from evalkit.evidence.notebook.execution import read_notebook

LEFTOVERS = [
    "workbooks/runs/tickets-1/record.json",
    "workbooks/.ipynb_checkpoints/old.ipynb",
    "workbooks/.env",
    "workbooks/tickets-evidence.zip",
    "data/runs/reviews.jsonl",
]


@pytest.fixture(scope="module")
def installed(repository, tmp_path_factory):
    """A wheel, built from a checkout that has been worked in, and unpacked."""
    checkout, target = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("installed")
    for folder in ("evalkit", "workbooks", "data"):
        shutil.copytree(repository / folder, checkout / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(repository / name, checkout)
    for leftover in LEFTOVERS:
        (checkout / leftover).parent.mkdir(parents=True, exist_ok=True)
        (checkout / leftover).touch()
    assert bundled_files(checkout) == bundled_files(repository)
    [wheel] = WheelBuilder(str(checkout)).build(directory=str(checkout / "dist"), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(target)
    return target


def test_the_wheel_carries_the_workbooks_and_data_and_no_leftovers(installed, repository):
    home = installed / "evalkit/_bundled"
    assert sorted(path.relative_to(home) for path in home.rglob("*") if path.is_file()) == bundled_files(repository)


@pytest.mark.local_model
def test_the_demo_runs_from_a_wheel_in_any_folder(installed, tmp_path):
    env = os.environ | {"PYTHONPATH": str(installed), "JUPYTER_DATA_DIR": str(tmp_path / "jupyter")}
    result = subprocess.run([sys.executable, "-m", "evalkit", "demo"], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

    paths = dict(re.findall(r"^(Record|Executed notebook): +(.+)", result.stdout, re.MULTILINE))
    run = ek.load_run(paths["Record"])
    assert f"{run.score.passed} of 20 passed" in result.stdout
    assert json.loads(Path(paths["Record"]).read_bytes())["model"]["weights"]
    assert set(run.results["outcome"]) <= {"pass", "fail"}
    assert f"{run.score.passed} of 20 passed" in str(read_notebook(Path(paths["Executed notebook"])).cells)
    assert "Cell 1 of" in result.stderr
