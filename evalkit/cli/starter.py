"""A ready workbook for the user's own task, in a folder of its own."""

from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from evalkit.errors import EvalkitError
from evalkit.evidence.notebook.execution import write_notebook
from evalkit.files import write_atomically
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
    "prompt": "Is this review positive or negative? Reply with one word.\n\n{{ input }}",
    "graders": ["label"],
    "models": [{"name": "local", "temperature": 0}],
    "attempts": 1,
}
# Each step is its prose and the cell below it. NAME stands for the task's name.
_STEPS = (
    (
        """# NAME: can a model do this job?

You need about twenty real cases, each with its right answer. The built-in model is free and weak; a hosted one needs \
a key, which step 3 asks for, and the form estimates what a run will cost. \
Run each cell with Shift+Enter.

## 1. Your cases, prompt and models

The form starts with four stand-in cases. Under **Task**, paste yours from a spreadsheet or upload the file: a column \
for the input, one for the right answer, and any others that you want results cut by. Then write the **Prompt**, \
choose the **Grading** and the **Models**, and press **Try one case**. It is saved to `NAME.yaml` as you type.""",
        'import evalkit as ek\n\nform = ek.setup("NAME.yaml")\nform',
    ),
    (
        """## 2. Check the cases

This finds duplicates, blank answers and other faults before you pay for them. To change or add cases here in the \
notebook, run `form.workload.cases.edit()` in a cell.""",
        "form.workload.cases.check(form.workload)",
    ),
    (
        """## 3. Run

Each model in the form is asked every case. Replies are saved as they arrive, so running this again pays only for what \
has changed. Read the range before the score: with few cases it is wide.""",
        """runs = [ek.run(form.workload, model, attempts=form.attempts) for model in form.models]
run = runs[0]
display(*runs)""",
    ),
    (
        """## 4. Read the failures

These are the first model's; `runs[1].review()` shows the second's. If a reply is right and your answer was not, \
press **E** to correct it, then run step 3 again so that every model is held to it. That costs nothing.""",
        "run.review()",
    ),
    (
        """## 5. Compare

With several models in the form, this says whether the gap between them is more than chance.""",
        """if len(runs) == 1:
    print("Add a second model in the form, then run step 3 and this cell again.")
else:
    display(ek.compare(*runs) if len(runs) == 2 else ek.rank(runs))""",
    ),
    (
        """To test a change to the prompt, make it in the form and run step 3 again. Every run is kept, and listed \
here. To compare an earlier one with the latest, copy its id into `ek.compare("ITS-ID", run)`.""",
        "ek.history()",
    ),
    (
        """## 6. Share

This file holds the first model's record, every reply, your corrections and a report.""",
        'print("Saved", run.export("NAME-evidence.zip"))',
    ),
)
_CLOSING = """To hand over the notebook itself, save it, then run `!evalkit share NAME.ipynb` in a new cell. That \
writes `NAME.shared.html` for anyone to read, and `NAME.shared.ipynb`, which `evalkit verify` can check.

The result holds for these cases, this prompt and these settings. Run it again when any of them changes."""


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
