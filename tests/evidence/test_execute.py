import json
import sys
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from evalkit.errors import EvalkitError
from evalkit.evidence.notebook.execution import WIDGET_VIEW, CellFailed, execute_notebook, read_notebook, write_notebook


def written(*sources, kernel="python3"):
    path = Path("inner/test.ipynb")
    cells = [new_markdown_cell(source) if source.startswith("# ") else new_code_cell(source) for source in sources]
    write_notebook(new_notebook(cells=cells, metadata={"kernelspec": {"name": kernel, "display_name": kernel}}), path)
    return path


def test_it_runs_on_this_python_in_its_own_folder_and_reports_progress(tmp_path, monkeypatch):
    foreign = tmp_path / "jupyter/kernels/python3/kernel.json"
    foreign.parent.mkdir(parents=True)
    foreign.write_text(json.dumps({"argv": ["no-such-python"], "display_name": "Theirs", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    path = written(
        "import pathlib, sys; print(sys.executable, pathlib.Path.cwd().name)",
        "# Counting",
        "display(1, display_id=True).update(2)",
        "import ipywidgets; ipywidgets.Button()",
        kernel="conda-base",
    )
    before, steps, activity = path.read_bytes(), [], []

    cells = execute_notebook(path, on_step=steps.append, on_activity=activity.append).cells

    assert cells[0].outputs[0].text == f"{sys.executable} inner\n"
    assert (steps[1:], activity) == (["Cell 2 of 3: Counting", "Cell 3 of 3: Counting"], ["2"])
    assert WIDGET_VIEW not in cells[3].outputs[0].data
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import evalkit as ek; raise ek.EvalkitError('Set a key.')", "Run\nSet a key.$"),
        ("1 / 0", "Run\nZeroDivisionError: division by zero$"),
        ("import os; os._exit(1)", "Run\nPython quit"),
    ],
)
def test_a_failure_names_its_cell_and_keeps_the_earlier_outputs(source, cause):
    with pytest.raises(CellFailed, match=f"inner/test.ipynb stopped. Cell 2 of 3: {cause}") as failure:
        execute_notebook(written("print('first')", "# Run", source, "print('never')"))
    cells = failure.value.notebook.cells
    assert (cells[0].outputs[0].text, cells[3].outputs) == ("first\n", [])


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b'{"nbformat": 4}', b'{"nbformat": 99}', b"\xff\xfe"])
def test_another_kind_of_file_is_refused(content):
    Path("other.ipynb").write_bytes(content)
    with pytest.raises(EvalkitError, match="is not a notebook"):
        read_notebook(Path("other.ipynb"))
