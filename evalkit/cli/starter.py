"""A ready workbook for the user's own task, in a folder of its own."""

from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from evalkit.errors import EvalkitError
from evalkit.evidence.notebook.execution import write_notebook
from evalkit.files import write_atomically
from evalkit.form.prompt_edits import STAND_IN_PROMPT
from evalkit.runs.store import folder_name
from evalkit.workload.editing import update_workload_file

_CASES = """\
input,expected,topic
"The delivery was quick, and everything works.",positive,delivery
The box arrived crushed and nobody answers my emails.,negative,delivery
Best headphones I have owned.,positive,product
It stopped charging after a week.,negative,product
"""
_SETTINGS = {
    "cases": "cases.csv",
    "prompt": STAND_IN_PROMPT,
    "graders": ["label"],
    "models": [{"name": "local", "temperature": 0}],
    "attempts": 1,
}
# Each step is its prose and the cell below it. NAME stands for the task's name.
_STEPS = (
    (
        """# NAME: which prompt and model should do this job?

Choose **Run ▸ Run All Cells** to open the form and the results. That spends nothing, now or later.

1. Under **Task**, replace the four stand-in cases: upload a spreadsheet or paste about twenty real ones, each with \
its expected answer. Hold a few out, to confirm the winner at the end. A log of conversations needs no answers.
2. Write the **Prompt**, and press **Duplicate** to try another beside it.
3. Choose the **Grading** and the **Models**. The built-in model is free and weak; for a hosted one, the form asks for \
its key.
4. Press **Run**. It shows the new calls and their cost before it makes any.""",
        'import evalkit as ek\n\nform = ek.setup("NAME.yaml")\nform',
    ),
    (
        """## Results

The grid fills as replies arrive. Read the verdict, then open the cases where the columns differ. Where every column \
fails, suspect the expected answer: correcting it here costs no call. Then confirm the winner, and export it.""",
        "form.results()",
    ),
)
_CLOSING = """The form is saved in `NAME.yaml` and every reply in `runs/`, so nothing is paid for twice. The result \
holds for these cases, prompts and settings. Press **Run** again when any of them changes."""


def start_workbook(task: str, folder: Path) -> Path:
    """Write whichever of the task's files are missing. Returns the notebook's path within `folder`."""
    task = task.removesuffix(".ipynb")
    if not any(map(str.isalnum, task)):
        raise EvalkitError("Give your task a short name, as in: evalkit lab --new refunds")
    name = folder_name(task)
    notebook = Path(name, f"{name}.ipynb")
    workload_file = folder / notebook.with_suffix(".yaml")
    if not workload_file.exists():
        if not (cases := workload_file.with_name("cases.csv")).exists():
            write_atomically(cases, _CASES.encode("utf-8"))
        update_workload_file(workload_file, {"name": name, **_SETTINGS})
    if not (folder / notebook).exists():
        write_notebook(_notebook(name), folder / notebook)
    return notebook


def _notebook(name: str) -> NotebookNode:
    cells = []
    for prose, code in _STEPS:
        cells += [new_markdown_cell(prose.replace("NAME", name)), new_code_cell(code.replace("NAME", name))]
    cells.append(new_markdown_cell(_CLOSING.replace("NAME", name)))
    kernel = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
    notebook: NotebookNode = new_notebook(cells=cells, metadata={"kernelspec": kernel})
    return notebook
