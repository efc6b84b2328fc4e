"""Every workbook runs from top to bottom with no key and no click."""

import os
from pathlib import Path

import nbformat
import pytest

from evalkit.cli.bundled import bundled_files, copy_missing
from evalkit.cli.starter import start_workbook
from evalkit.evidence.notebook.execution import execute_notebook, read_notebook

STARTER = "a new task's own"
WORKBOOKS = [*(name.as_posix() for name in bundled_files() if name.suffix == ".ipynb"), STARTER]


@pytest.fixture(params=WORKBOOKS)
def workbook(request, tmp_path):
    copy_missing(bundled_files(), tmp_path)
    return tmp_path / (start_workbook("refunds", tmp_path) if request.param == STARTER else request.param)


def test_every_workbook_in_the_repository_is_tested(repository):
    found = {path.relative_to(repository).as_posix() for path in repository.glob("workbooks/*.ipynb")}
    assert "workbooks/01_first_evaluation.ipynb" in found
    assert found <= set(WORKBOOKS)


def test_it_is_stored_clean_with_short_cells(workbook):
    notebook = read_notebook(workbook)
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    assert "widgets" not in notebook.metadata
    assert notebook.cells[0].source.startswith("# ")
    for cell in notebook.cells:
        if cell.cell_type == "code":
            assert (cell.outputs, cell.execution_count) == ([], None), cell.source
            assert len(cell.source.splitlines()) < 20, cell.source


@pytest.mark.local_model
def test_it_runs_and_its_outputs_can_be_shared(workbook, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")  # Models still download.
    notebook = execute_notebook(workbook)

    nbformat.validate(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("text/html" in output.get("data", {}) for output in outputs)
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    for output in outputs:
        text = output.get("text") or "".join(map(str, output.data.values()))
        assert str(tmp_path) not in text
        assert f"{Path.home()}{os.sep}." not in text
